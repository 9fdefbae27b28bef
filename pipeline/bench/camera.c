/* The camera kernels, from a generated 24-megapixel mosaic in the device's memory to a picture
 * there: hot pixels, demosaic, color, tone and sharpen. The error is the largest difference from
 * the baseline CPU's float picture, of which rounding alone accounts for half a level. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "pipeline/bench/bench.h"
#include "pipeline/core/jobs.h"
#include "pipeline/raw/execute/developer.h"
#include "pipeline/runtime/buffer.h"
#include "pipeline/simulate/camera_scene.h"

typedef struct {
    const char *name, *demosaic;
    imf_sample_type output;
    int orientation;
    const char *preset; /* may be NULL; it comes with the warp of a lens */
} camera_case;

static const camera_case cases[] = {
    {"raw/kernels/fast", "fast", IMF_U8, 1},
    {"raw/kernels/fast-16", "fast", IMF_U16, 1},
    {"raw/kernels/fast-portrait", "fast", IMF_U8, 6},
    {"raw/kernels/balanced", "balanced", IMF_U8, 1},
    {"raw/kernels/balanced-16", "balanced", IMF_U16, 1},
    {"raw/kernels/learned", "learned", IMF_U8, 1},
    {"raw/kernels/best", "best", IMF_U8, 1},
    {"raw/kernels/photo", "best", IMF_U8, 1, "photo"},
};

/* A run of seconds is timed once, and of the network's picture only some bands are checked. */
enum { CHECKED_ROWS = 64, LONG_RUN_MS = 3000, LEARNED_CHECK_STEP = 16 * CHECKED_ROWS };

/* A run of the camera job inside the benchmark's. */
typedef struct {
    imf_bench *bench;
    const camera_case *which;
    imf_raw_frame frame;
    imf_run run;
    imf_task task;
    imf_developer *developer;
    imf_picture picture, exact;
} trial;

static imf_develop_settings settings_for(const trial *now, imf_device device, int threads) {
    imf_develop_settings settings = {now->run.placement, threads, now->run.memory,
                                     now->which->output};
    imf_placement_resolve(&settings.placement, device);
    return settings;
}

static imf_status make_room(imf_picture *picture, const imf_picture_format *format, int rows,
                            imf_error *error) {
    if (picture->data)
        return IMF_OK;
    const size_t stride = (size_t)format->width * format->channels * imf_sample_size(format->type);
    *picture = (imf_picture){
        imf_host_alloc(stride, rows), format->width, rows, format->channels, format->type, stride};
    return picture->data ? IMF_OK : IMF_FAIL_MEMORY(error);
}

/* The time on the rows of the kernels, which are those that count pixels. */
static double kernel_ms(const trial *now) {
    const imf_rows *rows = &now->task.report->rows;
    double ms = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].unit && strcmp(rows->items[i].unit, "pixel") == 0)
            ms += rows->items[i].ms;
    return ms;
}

static imf_status time_kernels(trial *now, const imf_develop_settings *settings, double *ms,
                               imf_error *error) {
    double times[IMF_BENCH_MOST_REPEATS + 1];
    const int repeats = now->bench->repeats;
    for (int i = 0; i <= repeats; i++) {
        imf_picture_format format;
        IMF_TRY(imf_run_progress(now->bench->run, (double)i / (repeats + 1), error));
        IMF_TRY(
            imf_developer_begin(now->developer, &now->task, &now->frame, settings, &format, error));
        IMF_TRY(make_room(&now->picture, &format, format.height, error));
        const double before = kernel_ms(now);
        IMF_TRY(imf_developer_rows(now->developer, 0, &now->picture, error));
        *ms = times[i] = kernel_ms(now) - before;
        if (i == 0 && *ms > LONG_RUN_MS)
            return IMF_OK;
    }
    *ms = imf_bench_median(times + 1, repeats);
    return IMF_OK;
}

static double row_error(const imf_picture *picture, int y, const float *exact) {
    const void *row = imf_picture_row(picture, y);
    double largest = 0;
    for (int i = 0; i < picture->width * picture->channels; i++) {
        const double error = picture->type == IMF_U8
                                 ? ((const uint8_t *)row)[i] - 255.0 * exact[i]
                                 : ((const uint16_t *)row)[i] - 65535.0 * exact[i];
        largest = IMF_MAX(largest, fabs(error));
    }
    return largest;
}

static imf_status find_error(trial *now, double *levels, imf_error *error) {
    imf_develop_settings settings = settings_for(now, IMF_CPU, now->bench->run->threads);
    settings.output = IMF_F32;
    settings.baseline = true;
    imf_picture_format format;
    IMF_TRY(
        imf_developer_begin(now->developer, &now->task, &now->frame, &settings, &format, error));
    IMF_TRY(make_room(&now->exact, &format, CHECKED_ROWS, error));
    const bool learned = strcmp(now->which->demosaic, "learned") == 0;
    const int step = learned ? LEARNED_CHECK_STEP : CHECKED_ROWS;
    for (int first = 0; first < format.height; first += step) {
        now->exact.height = IMF_MIN(CHECKED_ROWS, format.height - first);
        IMF_TRY(imf_developer_rows(now->developer, first, &now->exact, error));
        for (int y = 0; y < now->exact.height; y++)
            *levels =
                fmax(*levels, row_error(&now->picture, first + y, imf_picture_row(&now->exact, y)));
    }
    return IMF_OK;
}

static imf_status measure(trial *now, imf_device device, int threads, imf_error *error) {
    const imf_develop_settings settings = settings_for(now, device, threads);
    imf_bench_result result = {.name = now->which->name,
                               .device = device,
                               .threads = threads,
                               .amount = (double)now->frame.info.width * now->frame.info.height,
                               .unit = "pixel",
                               .error_unit = "levels"};
    IMF_TRY(time_kernels(now, &settings, &result.ms, error));
    IMF_TRY(find_error(now, &result.error, error));
    imf_bench_add(now->bench, &result);
    return IMF_OK;
}

/* From pinned samples, whose upload does not hold the host up. The kernels are then queued by the
 * time it ends, and their time includes no wait for their launch. */
static imf_status measure_gpu(trial *now, imf_error *error) {
    imf_picture *samples = &now->frame.samples;
    void *plain = samples->data;
    imf_buffer pinned = {0};
    IMF_TRY(imf_buffer_fit(&pinned, IMF_PINNED, samples->stride * samples->height, error));
    samples->data = memcpy(pinned.data, plain, samples->stride * samples->height);
    const imf_status status = measure(now, IMF_GPU, 1, error);
    samples->data = plain;
    imf_buffer_free(&pinned);
    return status;
}

static imf_status measure_devices(trial *now, imf_error *error) {
    const imf_bench *bench = now->bench;
    now->run.isa = bench->run->isa;
    now->run.placement.gpu_index = bench->run->placement.gpu_index;
    IMF_TRY(imf_task_add(&now->task, &now->run, now->which->name, NULL, error));
    IMF_TRY(imf_developer_create(&now->developer, &now->run, error));
    if (bench->uses_cpu)
        IMF_TRY(measure(now, IMF_CPU, 1, error));
    if (bench->uses_cpu && bench->run->threads > 1)
        IMF_TRY(measure(now, IMF_CPU, bench->run->threads, error));
    return bench->stream ? measure_gpu(now, error) : IMF_OK;
}

static imf_status run_trial(trial *now, imform_context *context, const imform_options *options,
                            imf_error *error) {
    imf_status status = imf_run_begin(&now->run, context, &imf_job_raw, options, (imform_paths){0});
    if (status == IMF_OK)
        status = measure_devices(now, &now->run.error);
    imf_developer_destroy(now->developer);
    free(now->picture.data);
    free(now->exact.data);
    status = (imf_status)imf_run_end(&now->run, status);
    return status == IMF_OK ? IMF_OK : IMF_FAIL(error, status, "%s", now->run.error.message);
}

static imf_status set_options(const camera_case *which, imform_options *options, imf_error *error) {
    IMF_TRY(imf_option_set(options, "demosaic", which->demosaic, error));
    if (!which->preset)
        return IMF_OK;
    IMF_TRY(imf_option_set(options, "distortion", "-0.08,0.02", error));
    IMF_TRY(imf_option_set(options, "distortion-focal", "4000", error));
    return imform_options_load(options, which->preset) == IMFORM_OK ? IMF_OK
                                                                    : IMF_FAIL_MEMORY(error);
}

static imf_status run_case(imf_bench *bench, const camera_case *which, const imf_raw_frame *frame,
                           imf_error *error) {
    imform_context *context = imform_context_create();
    imform_options *options = imform_options_create(IMFORM_JOB_RAW);
    trial now = {.bench = bench, .which = which, .frame = *frame};
    now.frame.info.orientation = which->orientation;
    imf_status status =
        context && options ? set_options(which, options, error) : IMF_FAIL_MEMORY(error);
    if (status == IMF_OK)
        status = run_trial(&now, context, options, error);
    imform_options_destroy(options);
    imform_context_destroy(context);
    return status;
}

imf_status imf_bench_camera(imf_bench *bench, imf_error *error) {
    const imf_scene scene = {bench->quick ? 600 : 6000, bench->quick ? 400 : 4000, .seed = 1,
                             .noise = 1};
    imf_raw_frame frame = {0};
    imf_status status = IMF_OK;
    for (size_t i = 0; i < IMF_COUNT(cases) && status == IMF_OK; i++) {
        if (!imf_bench_wants(bench, cases[i].name))
            continue;
        if (!frame.samples.data)
            status = imf_scene_render(&scene, bench->run->threads, &frame, error);
        if (status == IMF_OK)
            status = run_case(bench, &cases[i], &frame, error);
    }
    free(frame.samples.data);
    return status;
}
