/* Dark frames and flat fields: decoded once a run, and checked against each frame. */
#include <math.h>

#include "base/memory.h"
#include "pipeline/raw/sources/decode.h"
#include "pipeline/raw/stages/analysis.h"
#include "pipeline/raw/stages/shading.h"

static const char *const OPTIONS[] = {"dark-frame", "flat-field"};
static const float MOST_FLAT_GAIN = 16;

/* One allocation, which the run frees. A failure is kept too, so that it is found only once. */
typedef struct {
    imf_status status;
    imf_error error;
    imf_raw_info info;
    float values[];
} calibration;

static size_t plane_size(const imf_raw_info *info) {
    return (size_t)info->width * info->height;
}

static size_t table_bytes(const imf_raw_info *info) {
    return (plane_size(info) * imf_raw_channels(info) + IMF_ROW_SLACK) * sizeof(float);
}

static float *row_of(calibration *self, int channel, int y) {
    return self->values + channel * plane_size(&self->info) + (size_t)y * self->info.width;
}

static void take_levels(calibration *self, const imf_raw_frame *frame, int threads) {
    const int channels = imf_raw_channels(&frame->info), height = frame->info.height;
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < height; y++) {
        for (int channel = 0; channel < channels; channel++) {
            float *row = row_of(self, channel, y);
            for (int x = 0; x < frame->info.width; x++) {
                const double level = imf_raw_level(frame, x, y, channel);
                row[x] = level > -1 ? (float)IMF_MIN(level, 1) : -1;
            }
        }
    }
    memset(row_of(self, channels, 0), 0, IMF_ROW_SLACK * sizeof(float));
}

/* Of the middle quarter of each side. */
typedef struct {
    double means[4];
    double clipped; /* the share of samples, in the colour that has most */
} centre;

static centre centre_of(calibration *self) {
    const imf_raw_info *info = &self->info;
    const int width = IMF_MIN(IMF_MAX(info->width / 4, info->pattern_width), info->width);
    const int height = IMF_MIN(IMF_MAX(info->height / 4, info->pattern_height), info->height);
    const int left = (info->width - width) / 2, top = (info->height - height) / 2;
    double counts[4] = {0}, clipped[4] = {0};
    centre found = {0};
    for (int channel = 0; channel < imf_raw_channels(info); channel++) {
        for (int y = top; y < top + height; y++) {
            for (int x = left; x < left + width; x++) {
                const int colour = imf_raw_colour_at(info, x, y, channel);
                const float level = row_of(self, channel, y)[x];
                found.means[colour] += level;
                clipped[colour] += level >= 1;
                counts[colour]++;
            }
        }
    }
    for (int colour = 0; colour < info->colours; colour++) {
        found.means[colour] /= fmax(counts[colour], 1);
        found.clipped = fmax(found.clipped, clipped[colour] / fmax(counts[colour], 1));
    }
    return found;
}

/* Each colour's gain is 1 in the middle, so the colour and strength of the light do not matter. */
static imf_status turn_into_gains(calibration *self, int threads, imf_error *error) {
    const imf_raw_info *info = &self->info;
    const centre middle = centre_of(self);
    if (middle.clipped > 0.01)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "is clipped; expose it to about half of white");
    for (int colour = 0; colour < info->colours; colour++)
        if (middle.means[colour] < 0.005)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "is nearly black; expose it to about half of white");
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < info->height; y++) {
        for (int channel = 0; channel < imf_raw_channels(info); channel++) {
            float *row = row_of(self, channel, y);
            for (int x = 0; x < info->width; x++) {
                const float mean = (float)middle.means[imf_raw_colour_at(info, x, y, channel)];
                row[x] = mean / IMF_MAX(row[x], mean / MOST_FLAT_GAIN);
            }
        }
    }
    return IMF_OK;
}

/* `*loaded` stays NULL if memory runs out, and may be set after other failures. */
static imf_status read_levels(imf_decoder *decoder, imf_raw_frame *frame, int threads,
                              calibration **loaded, imf_error *error) {
    frame->samples = imf_raw_samples_at(&frame->info, NULL);
    frame->samples.data = imf_host_alloc(frame->samples.stride, frame->info.height);
    if (!frame->samples.data)
        return IMF_FAIL_MEMORY(error);
    const imf_status status = imf_decoder_read(decoder, threads, frame, error);
    if (status == IMF_OK)
        *loaded = imf_host_alloc(sizeof **loaded + table_bytes(&frame->info), 1);
    if (*loaded) {
        (*loaded)->info = frame->info;
        take_levels(*loaded, frame, threads);
    }
    free(frame->samples.data);
    return status == IMF_OK && !*loaded ? IMF_FAIL_MEMORY(error) : status;
}

typedef struct {
    imf_run *run;
    const char *option;
} warned_option;

static void warn_of_option(void *owner, const char *message) {
    const warned_option *about = owner;
    imf_run_warn(about->run, "--%s %s: %s", about->option,
                 imf_option_text(about->run->options, about->option), message);
}

/* NULL if memory runs out. */
static calibration *load(const imf_raw_setup *setup, imf_calibration_kind kind) {
    const double start_ms = imf_now_ms();
    warned_option about = {setup->task->run, OPTIONS[kind]};
    const imf_warnings warnings = {warn_of_option, &about};
    const int threads = IMF_MAX(setup->threads, 1);
    calibration *loaded = NULL;
    imf_decoder *decoder;
    imf_raw_frame frame = {0};
    imf_error error = {{0}};
    imf_status status =
        imf_decoder_open(&decoder, about.run, imf_option_text(setup->options, about.option),
                         &warnings, &frame.info, &error);
    if (status == IMF_OK)
        status = read_levels(decoder, &frame, threads, &loaded, &error);
    imf_decoder_close(decoder);
    if (loaded && kind == IMF_FLAT_FIELD)
        status = turn_into_gains(loaded, threads, &error);
    if (!loaded && status != IMF_ERROR_MEMORY)
        loaded = calloc(1, sizeof *loaded);
    if (loaded) {
        loaded->status = status;
        loaded->error = error;
    }
    const imf_work work = {"decode", (double)plane_size(&frame.info), "pixel"};
    imf_task_record_cpu(setup->task, work, start_ms);
    return loaded;
}

static imf_status check_match(const imf_raw_info *given, const imf_raw_info *frame,
                              imf_error *error) {
    if (given->width != frame->width || given->height != frame->height)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has %d x %d samples, but this file has %d x %d; take it with the same "
                        "camera and settings",
                        given->width, given->height, frame->width, frame->height);
    bool same = given->kind == frame->kind;
    for (int i = 0; i < 24 * 24 && same; i++)
        same = imf_raw_colour_at(given, i % 24, i / 24, 0) ==
               imf_raw_colour_at(frame, i % 24, i / 24, 0);
    return same ? IMF_OK
                : IMF_FAIL(error, IMF_ERROR_INPUT,
                           "has another pattern of colour filters than this file; take it with "
                           "the same camera and settings");
}

/* 0 stands for a setting that is not recorded. Cameras step by a third of a stop. */
static bool differ(double a, double b) {
    return a > 0 && b > 0 && fabs(log2(a / b)) > 0.2;
}

static void warn_of_other_settings(const imf_raw_setup *setup, const imf_capture *dark) {
    const imf_capture *own = &setup->frame->info.capture;
    if (differ(own->exposure_s, dark->exposure_s) || differ(own->iso, dark->iso))
        imf_warn(&setup->warnings,
                 "it was taken with %g s at ISO %g, but the --dark-frame with %g s at ISO %g, and "
                 "that is not scaled; take one with the same settings",
                 own->exposure_s, own->iso, dark->exposure_s, dark->iso);
}

imf_status imf_calibration_table(const imf_raw_setup *setup, imf_calibration_kind kind,
                                 imf_raw_table *table, float *scale, imf_error *error) {
    const char *path = imf_option_text(setup->options, OPTIONS[kind]);
    if (!path)
        return IMF_OK;
    imf_run_store *store = setup->task->run->store;
    pthread_mutex_lock(&store->lock);
    if (!store->items[kind])
        store->items[kind] = load(setup, kind);
    const calibration *loaded = store->items[kind];
    pthread_mutex_unlock(&store->lock);
    if (!loaded)
        return IMF_FAIL_MEMORY(error);
    const imf_raw_info *own = &setup->frame->info, *info = &loaded->info;
    *error = loaded->error;
    const imf_status status =
        loaded->status == IMF_OK ? check_match(info, own, error) : loaded->status;
    if (status != IMF_OK)
        return IMF_FAIL(error, status, "--%s %s: %s", OPTIONS[kind], path, error->message);
    if (kind == IMF_DARK_FRAME)
        warn_of_other_settings(setup, &info->capture);
    *table = (imf_raw_table){loaded->values, table_bytes(info)};
    *scale = (info->white - info->black[0][0][0]) / (own->white - own->black[0][0][0]);
    return IMF_OK;
}
