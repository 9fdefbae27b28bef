/* `imform bench FILE...`: runs the user's own job under several placements, into a scratch folder.
 */
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "pipeline/bench/bench.h"
#include "pipeline/core/jobs.h"
#include "pipeline/core/json.h"
#include "pipeline/runtime/device.h"

enum { ON_CPU, ON_GPU, ALONE_ON_CPU, ALONE_ON_GPU, SPLIT, TRIAL_COUNT };

typedef struct {
    char device[256];         /* a value for --device; empty if the trial was not run */
    double wall_ms, start_ms; /* The second is what the first run took to load GPU code. */
    imf_rows rows;            /* summed over the files */
} trial;

typedef struct {
    imf_bench *bench;
    imform_job job;
    imform_context context;
    char folder[PATH_MAX - 16];
    trial trials[TRIAL_COUNT];
} file_bench;

static bool goes_on(void *run, double fraction) {
    (void)fraction;
    imf_error unused;
    return imf_run_poll(run, &unused) == IMF_OK;
}

/* The user's options, less those that would write elsewhere or choose a placement. */
static imf_status copy_options(const imform_options *from, imform_options *to, imf_error *error) {
    for (size_t i = 0; i < from->count; i++) {
        const imf_option *option = &from->entries[i];
        const char *name = option->param->name;
        if (option->param->not_in_presets || !imf_option_find(to, name))
            continue;
        for (size_t value = 0; value < option->count; value++)
            IMF_TRY(imf_option_set(to, name, option->texts[value], error));
    }
    return imf_option_set(to, "overwrite", NULL, error);
}

static imf_status run_job(file_bench *self, const imform_options *options, imf_error *error) {
    const imform_paths inputs = self->bench->run->inputs;
    char picture[PATH_MAX];
    snprintf(picture, sizeof picture, "%s/image.png", self->folder);
    const char *outputs[] = {picture};
    const imform_status status =
        self->job == IMFORM_JOB_RAW
            ? imform_raw(&self->context, options, inputs, self->folder)
            : imform_sar(&self->context, options, inputs, (imform_paths){outputs, 1});
    const imf_report *report = &self->context.report;
    for (size_t i = 0; i < report->file_count && status == IMFORM_ERROR_INPUT; i++)
        if (report->files[i]->error)
            return IMF_FAIL(error, IMF_ERROR_INPUT, "%s", report->files[i]->error);
    if (status != IMFORM_OK)
        return IMF_FAIL(error, (imf_status)status, "%s", imf_text_string(&self->context.error));
    return IMF_OK;
}

static int compare_walls(const void *a, const void *b) {
    const double first = ((const trial *)a)->wall_ms, second = ((const trial *)b)->wall_ms;
    return (first > second) - (first < second);
}

/* Files wait for the same start side by side, so the longest wait counts. */
static double longest_gpu_start(const imf_report *report) {
    double ms = 0;
    for (size_t i = 0; i < report->file_count; i++)
        for (size_t row = 0; row < report->files[i]->rows.count; row++)
            if (strcmp(report->files[i]->rows.items[row].name, "gpu-start") == 0)
                ms = IMF_MAX(ms, report->files[i]->rows.items[row].ms);
    return ms;
}

/* Keeps the run with the median time, after one to warm up. */
static imf_status repeat(file_bench *self, const imform_options *options, trial *kept,
                         imf_error *error) {
    const size_t repeats = (size_t)self->bench->repeats;
    trial *runs = calloc(repeats, sizeof *runs);
    imf_status status = runs ? run_job(self, options, error) : IMF_FAIL_MEMORY(error);
    kept->start_ms = longest_gpu_start(&self->context.report);
    for (size_t i = 0; i < repeats && status == IMF_OK; i++) {
        status = run_job(self, options, error);
        if (i == 0) /* What every run takes is in the wall clock already. */
            kept->start_ms = IMF_MAX(kept->start_ms - longest_gpu_start(&self->context.report), 0);
        runs[i].wall_ms = self->context.report.wall_ms;
        if (status == IMF_OK && !imf_report_sum_rows(&self->context.report, &runs[i].rows))
            status = IMF_FAIL_MEMORY(error);
    }
    if (status == IMF_OK) {
        qsort(runs, repeats, sizeof *runs, compare_walls);
        kept->wall_ms = runs[repeats / 2].wall_ms;
        kept->rows = runs[repeats / 2].rows;
        runs[repeats / 2].rows.items = NULL;
    }
    for (size_t i = 0; runs && i < repeats; i++)
        free(runs[i].rows.items);
    free(runs);
    return status;
}

static imf_status run_trial(file_bench *self, int which, const char *device, imf_error *error) {
    trial *kept = &self->trials[which];
    snprintf(kept->device, sizeof kept->device, "%s", device);
    imform_options *options = imform_options_create(self->job);
    imf_status status =
        options ? copy_options(self->bench->run->options, options, error) : IMF_FAIL_MEMORY(error);
    if (status == IMF_OK)
        status = imf_option_set(options, "device", device, error);
    if (status == IMF_OK && (which == ALONE_ON_CPU || which == ALONE_ON_GPU))
        status = imf_option_set(options, "no-fuse", NULL, error);
    if (status == IMF_OK)
        status = repeat(self, options, kept, error);
    imform_options_destroy(options);
    return status == IMF_OK ? imf_run_progress(self->bench->run, (which + 1.0) / TRIAL_COUNT, error)
                            : status;
}

/* The time of a trial's rows of one name, or a negative number if it has none. */
static double row_ms(const trial *measured, const char *name) {
    double ms = -1;
    for (size_t i = 0; i < measured->rows.count; i++)
        if (strcmp(measured->rows.items[i].name, name) == 0)
            ms = IMF_MAX(ms, 0) + measured->rows.items[i].ms;
    return ms;
}

/* Tries the GPU for just those stages that it wins even if it has to fetch and return their data.
 */
static imf_status try_split(file_bench *self, const char *gpu, imf_error *error) {
    const trial *on_cpu = &self->trials[ALONE_ON_CPU], *on_gpu = &self->trials[ALONE_ON_GPU];
    const double copies_ms = row_ms(on_gpu, "upload") + row_ms(on_gpu, "download");
    char device[256] = "cpu";
    int moved = 0, left = 0;
    for (const imf_stage *const *stage = imf_job_of(self->job)->stages; *stage; stage++) {
        const char *name = (*stage)->name;
        if ((*stage)->host_only || (*stage)->by_format || row_ms(on_gpu, name) < 0)
            continue;
        const bool wins = row_ms(on_gpu, name) + copies_ms < row_ms(on_cpu, name);
        if (wins)
            snprintf(device + strlen(device), sizeof device - strlen(device), ",%s=%s", name, gpu);
        moved += wins;
        left += !wins;
    }
    return moved && left ? run_trial(self, SPLIT, device, error) : IMF_OK;
}

static imf_status run_trials(file_bench *self, imf_error *error) {
    const imf_gpu_stream *stream = self->bench->stream;
    IMF_TRY(run_trial(self, ON_CPU, "cpu", error));
    IMF_TRY(run_trial(self, ALONE_ON_CPU, "cpu", error));
    if (!stream)
        return IMF_OK;
    char gpu[16] = "gpu";
    if (stream->gpu->index != 0)
        snprintf(gpu, sizeof gpu, "gpu:%d", stream->gpu->index);
    IMF_TRY(run_trial(self, ON_GPU, gpu, error));
    IMF_TRY(run_trial(self, ALONE_ON_GPU, gpu, error));
    return try_split(self, gpu, error);
}

static void add_cell(imf_text *text, double ms) {
    if (ms < 0)
        imf_text_add(text, " %12s", "-");
    else
        imf_text_add(text, " %12.2f", ms);
}

static json_t *describe_stages(const file_bench *self, imf_text *text) {
    const trial *on_cpu = &self->trials[ALONE_ON_CPU], *on_gpu = &self->trials[ALONE_ON_GPU];
    const imf_rows *rows = on_gpu->device[0] ? &on_gpu->rows : &on_cpu->rows;
    json_t *stages = json_array();
    imf_text_add(text, "%-40s %12s %12s\n", "stage, run alone", "cpu ms", "gpu ms");
    for (size_t i = 0; i < rows->count; i++) {
        const char *name = rows->items[i].name;
        const double cpu_ms = row_ms(on_cpu, name);
        const double gpu_ms = rows->items[i].device == IMF_GPU ? rows->items[i].ms : -1;
        imf_text_add(text, "%-40s", name);
        add_cell(text, cpu_ms);
        add_cell(text, gpu_ms);
        imf_text_add(text, "\n");
        imf_json_append(&stages, json_pack("{s:s, s:o, s:o}", "name", name, "cpu_ms",
                                           cpu_ms < 0 ? json_null() : json_real(cpu_ms), "gpu_ms",
                                           gpu_ms < 0 ? json_null() : json_real(gpu_ms)));
    }
    return stages;
}

static json_t *describe_placements(const file_bench *self, imf_text *text, const char **fastest) {
    static const int placements[] = {ON_CPU, ON_GPU, SPLIT};
    const imf_gpu_start *start = &self->bench->run->gpu_start;
    json_t *list = json_array();
    double least_ms = 0;
    imf_text_add(text, "\n%-40s %12s %12s\n", "whole job, with copies, for --device", "warm ms",
                 "with start");
    for (size_t i = 0; i < IMF_COUNT(placements); i++) {
        const trial *measured = &self->trials[placements[i]];
        if (!measured->device[0])
            continue;
        const double cold_ms = measured->wall_ms + measured->start_ms +
                               (placements[i] == ON_CPU ? 0 : start->end_ms - start->start_ms);
        imf_text_add(text, "%-40s %12.2f %12.2f\n", measured->device, measured->wall_ms, cold_ms);
        imf_json_append(&list, json_pack("{s:s, s:f, s:f}", "device", measured->device, "ms",
                                         measured->wall_ms, "with_start_ms", cold_ms));
        if (i == 0 || cold_ms < least_ms) {
            least_ms = cold_ms;
            *fastest = measured->device;
        }
    }
    imf_text_add(text, "\nfastest for these files: --device %s\n", *fastest);
    return list;
}

static void describe(const file_bench *self) {
    imf_text *text = imf_run_result(self->bench->run);
    const char *fastest = "cpu";
    json_t *stages = describe_stages(self, text);
    json_t *placements = describe_placements(self, text, &fastest);
    json_t *answer = json_pack("{s:i, s:o, s:o, s:s}", "version", 1, "stages", stages, "placements",
                               placements, "fastest", fastest);
    if (imf_option_flag(self->bench->run->options, "json")) {
        imf_text_free(text);
        imf_json_write(text, answer);
    } else {
        json_decref(answer);
    }
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

imf_status imf_bench_files(imf_bench *bench, imform_job job, imf_error *error) {
    file_bench self = {bench,
                       job,
                       {.on_progress = goes_on,
                        .progress_user = bench->run,
                        .workers = bench->run->context->workers}};
    const char *temporary = getenv("TMPDIR");
    snprintf(self.folder, sizeof self.folder, "%s/imform-bench-XXXXXX",
             temporary ? temporary : "/tmp");
    if (!mkdtemp(self.folder))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "%s cannot be created; set TMPDIR to a folder that you can write to",
                        self.folder);
    const imf_status status = run_trials(&self, error);
    if (status == IMF_OK)
        describe(&self);
    for (int i = 0; i < TRIAL_COUNT; i++)
        free(self.trials[i].rows.items);
    imf_context_clear(&self.context);
    nftw(self.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return status;
}
