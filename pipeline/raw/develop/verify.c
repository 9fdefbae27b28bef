/* --verify for the camera stages. Each stage's output is tapped from a run that is fused like the
 * real one, so that a fault in a fused kernel shows; its time comes from a run that is not. */
#include <math.h>

#include "base/memory.h"
#include "io/encode/picture_writer.h"
#include "pipeline/compare/figures.h"
#include "pipeline/raw/develop/verify.h"
#include "pipeline/raw/stages/demosaic.h"
#include "pipeline/verify/findings.h"

enum { MOST_BAND_BYTES = 16 << 20 };

typedef struct {
    imf_task *task;
    const imf_raw_frame *frame;
    imf_develop_settings settings;
    imf_findings findings;
    imf_schedule schedule;
} verifier;

typedef struct {
    imf_side_run side;
    imf_developer *developer;
    imf_picture_format format;
    imf_picture band;
} track;

/* Develops the frame on the first `path_count` paths, band by band, and compares the first two. */
typedef struct {
    const imf_stage *tap; /* NULL for the picture itself */
    bool fuse;
    int path_count;
    track tracks[IMF_PATH_COUNT];
    imf_measures differences;
} pass;

static imf_status begin_track(const verifier *self, pass *it, imf_path path, imf_error *error) {
    track *own = &it->tracks[path];
    IMF_TRY(
        imf_side_run_begin(&own->side, self->task->run, &self->settings.placement, path, error));
    own->side.run.fuse = it->fuse;
    imf_develop_settings settings = self->settings;
    settings.placement = own->side.placement;
    settings.memory /= 4;
    settings.last_stage = it->tap;
    settings.output = it->tap ? IMF_F32 : settings.output;
    IMF_TRY(imf_developer_create(&own->developer, &own->side.run, error));
    IMF_TRY(imf_developer_begin(own->developer, &own->side.task, self->frame, &settings,
                                &own->format, error));
    const imf_picture_format *format = &own->format;
    const size_t stride = imf_format_row_bytes(format);
    const size_t rows = IMF_MIN(IMF_MIN(settings.memory, (size_t)MOST_BAND_BYTES) / stride + 1,
                                (size_t)format->height);
    own->band = (imf_picture){imf_host_alloc(rows, stride),
                              format->width,
                              (int)rows,
                              format->channels,
                              format->type,
                              stride};
    return own->band.data ? IMF_OK : IMF_FAIL_MEMORY(error);
}

static imf_status run_pass(const verifier *self, pass *it, imf_error *error) {
    imf_run *run = self->task->run;
    for (int path = 0; path < it->path_count; path++)
        IMF_TRY(begin_track(self, it, (imf_path)path, error));
    const imf_picture *band = &it->tracks[IMF_PATH_CHOSEN].band;
    const int height = it->tracks[IMF_PATH_CHOSEN].format.height;
    for (int row = 0; row < height; row += band->height) {
        IMF_TRY(imf_run_poll(run, error));
        for (track *own = it->tracks; own < it->tracks + it->path_count; own++) {
            own->band.height = IMF_MIN(own->band.height, height - row);
            IMF_TRY(imf_developer_rows(own->developer, row, &own->band, error));
        }
        imf_add_differences(&it->differences, band->data, it->tracks[IMF_PATH_BASELINE].band.data,
                            (size_t)band->width * (size_t)(band->height * band->channels),
                            band->type, run->isa);
    }
    return IMF_OK;
}

static void end_pass(pass *it) {
    for (track *own = it->tracks; own < it->tracks + IMF_PATH_COUNT; own++) {
        imf_developer_destroy(own->developer);
        free(own->band.data);
        imf_side_run_end(&own->side);
    }
}

/* Linear light may lie far above full scale, and its rounding grows with it. */
static double difference_of(const pass *it) {
    const imf_sample_type type = it->tracks[IMF_PATH_CHOSEN].format.type;
    const double full_scale = type == IMF_U8 ? 255 : type == IMF_U16 ? 65535 : 1;
    const imf_measures *found = &it->differences;
    return found->invalid ? INFINITY : found->max_abs / fmax(full_scale, found->b_peak);
}

static int timed_paths(const verifier *self) {
    return self->findings.best_cpu == IMF_PATH_BEST_CPU ? 3 : 2;
}

static void take_times(const pass *it, const char *name, imf_finding *row) {
    for (int path = 0; path < it->path_count; path++)
        row->ms[path] = imf_task_ms(&it->tracks[path].side.task, name);
}

/* Also finds the stages that have work to do. */
static imf_status time_stages(verifier *self, imf_error *error) {
    pass it = {.path_count = timed_paths(self)};
    const imf_status status = run_pass(self, &it, error);
    if (status == IMF_OK)
        self->schedule = *imf_developer_schedule(it.tracks[IMF_PATH_CHOSEN].developer);
    for (int i = 0; i < self->schedule.stage_count; i++) {
        const imf_stage *stage = self->schedule.stages[i];
        take_times(&it, stage->name,
                   imf_findings_add(&self->findings, stage, &self->settings.placement));
    }
    end_pass(&it);
    return status;
}

/* A NULL `tap` checks and times the picture as it is written. */
static imf_status check(const verifier *self, const imf_stage *tap, imf_finding *row,
                        imf_error *error) {
    pass it = {tap, self->task->run->fuse, tap ? 2 : timed_paths(self)};
    const imf_status status = run_pass(self, &it, error);
    row->difference = difference_of(&it);
    if (status == IMF_OK && !tap)
        take_times(&it, NULL, row);
    end_pass(&it);
    return status;
}

/* The decoder has made its own check, while it had the file open. */
static void put_decoding_first(imf_findings *findings, const imf_decode_check *found) {
    if (!found)
        return;
    memmove(findings->rows + 1, findings->rows, findings->count++ * sizeof *findings->rows);
    findings->rows[0] = (imf_finding){imf_stage_decode.name,
                                      imf_device_name(found->device),
                                      {[IMF_PATH_CHOSEN] = found->chosen_ms,
                                       [IMF_PATH_BASELINE] = found->baseline_ms,
                                       [IMF_PATH_BEST_CPU] = found->best_cpu_ms},
                                      found->difference / (double)UINT16_MAX};
}

/* On a GPU the network rounds to 16-bit floats, and all later stages carry that difference. */
static void allow_for_network(verifier *self) {
    enum { FACTOR = 5 };
    if (!imf_demosaic_is_learned(self->task->run->options, &self->frame->info) ||
        imf_placement_of(&self->settings.placement, &imf_stage_demosaic.stage) != IMF_GPU)
        return;
    imf_finding *rows = self->findings.rows;
    for (int i = self->findings.count - 1; i >= 0; i--) {
        rows[i].tolerance *= FACTOR;
        if (strcmp(rows[i].name, imf_stage_demosaic.stage.name) == 0)
            break;
    }
}

imf_status imf_verify_raw(imf_task *task, const imf_decoder *decoder, const imf_raw_frame *frame,
                          const imf_develop_settings *settings, imf_error *error) {
    if (!imf_option_flag(task->run->options, "verify"))
        return IMF_OK;
    IMF_RANGE("verify");
    const double start_ms = imf_now_ms();
    verifier self = {task, frame, *settings};
    imf_findings *findings = &self.findings;
    findings->best_cpu = imf_best_cpu_path(task->run, &settings->placement);
    findings->legend = "A difference is the largest in any sample, over full scale. Stages are "
                       "timed alone;\n\"picture\" is all but decode as planned, with copies.";
    IMF_TRY(time_stages(&self, error));
    for (int i = 0; i < self.schedule.stage_count; i++)
        IMF_TRY(check(&self, self.schedule.stages[i], &findings->rows[i], error));
    imf_finding *whole = &findings->rows[findings->count];
    *whole = (imf_finding){"picture", imf_findings_devices(findings),
                           .tolerance = IMF_PICTURE_TOLERANCE_LEVELS / 255.0};
    findings->count++;
    IMF_TRY(check(&self, NULL, whole, error));
    allow_for_network(&self);
    put_decoding_first(findings, imf_decoder_check(decoder));
    imf_task_record_cpu(task, (imf_work){.name = "verify"}, start_ms);
    return imf_findings_publish(findings, task, error);
}
