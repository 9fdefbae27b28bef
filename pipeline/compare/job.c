/* imform compare: its options, and the run over one pair of files or two directories. */
#include <stdlib.h>

#include "io/path.h"
#include "pipeline/compare/comparison.h"
#include "pipeline/compare/pairing.h"
#include "pipeline/core/jobs.h"
#include "pipeline/core/json.h"
#include "pipeline/runtime/device.h"

static const imf_param decode_params[] = {
    {"recursive", IMF_PARAM_FLAG, .help = "Compare the subdirectories of two directories too."},
    {0},
};

static const imf_param measure_params[] = {
    {"metrics", IMF_PARAM_CHOICE, "basic|all", "all",
     .help = "basic leaves out SSIM and CIEDE2000, which take most of the measuring time."},
    {"max-abs", IMF_PARAM_REAL, "N", .low = 0, .high = 1e300,
     .help = "The largest difference allowed, in B's units. With no tolerance given, it is that "
             "between devices: 1 level of 8 bits for pictures, an error of -39 dB for other data."},
    {"min-psnr", IMF_PARAM_REAL, "DB", .low = -1000, .high = 1000,
     .help = "The lowest PSNR allowed."},
    {"max-error-db", IMF_PARAM_REAL, "DB", .low = -1000, .high = 1000,
     .help = "The largest error allowed, as the difference's energy over B's; such as -60."},
    {"json", IMF_PARAM_FLAG, .help = "Print the figures as JSON."},
    {0},
};

static const imf_param draw_params[] = {
    {"diff", IMF_PARAM_TEXT, "FILE.png", .not_in_presets = true, .names_output = true,
     .help = "Draw where they differ. For directories, name a directory: it gets a map of each "
             "pair that differs."},
    {0},
};

static const imf_stage decode_stage = {"decode", "files", "samples", decode_params, true};
const imf_stage imf_stage_measure = {"measure", "samples", "figures", measure_params};
static const imf_stage draw_stage = {"draw", "figures", "map", draw_params, true};
static const imf_stage encode_stage = {"encode", "map", "file", NULL, true};

const imf_job imf_job_compare = {
    "compare",
    {&decode_stage, &imf_stage_measure, &draw_stage, &encode_stage},
    {&imf_params_device, &imf_params_cpu, &imf_params_overwrite, &imf_params_report},
};

typedef struct {
    imf_run *run;
    bool directories;
    const imf_file_pair *pairs;
    size_t count;
    imf_task *tasks;
    imf_figures *figures;
    _Atomic size_t next, finished;
    _Atomic imf_status stop; /* a failure that ends the run; its message is the run's */
} batch;

static imf_status name_map(const batch *all, const imf_file_pair *pair, imf_text *path,
                           imf_error *error) {
    const char *target = imf_option_text(all->run->options, "diff");
    if (!target)
        return IMF_OK;
    if (all->directories)
        imf_text_add(path, "%s/%s.diff.png", target, pair->name);
    else
        imf_text_add(path, "%s", target);
    if (path->failed)
        return IMF_FAIL_MEMORY(error);
    if (imf_path_same_file(path->data, pair->a) || imf_path_same_file(path->data, pair->b))
        return IMF_FAIL(error, IMF_ERROR_INPUT, "%s: is an input; choose another --diff",
                        path->data);
    return IMF_OK;
}

static void stop_run(batch *all, imf_status status, const imf_error *error) {
    pthread_mutex_lock(&all->run->lock);
    if (all->stop == IMF_OK) {
        all->stop = status;
        all->run->error = *error;
    }
    pthread_mutex_unlock(&all->run->lock);
}

/* Returns the memory that the pair took. */
static size_t compare_pair(batch *all, size_t index, int threads) {
    const imf_file_pair *pair = &all->pairs[index];
    imf_figures *figures = &all->figures[index];
    imf_task *task = &all->tasks[index];
    imf_text map = {0};
    imf_error error;
    size_t bytes = 0;
    imf_status status = IMF_OK;
    if (pair->a && pair->b) {
        status = name_map(all, pair, &map, &error);
        const imf_comparison_settings settings = {threads, all->count, map.data, !all->directories};
        if (status == IMF_OK)
            status = imf_comparison_run(task, &settings, figures, &bytes, &error);
    } else {
        snprintf(figures->verdict, sizeof figures->verdict, "missing from %s", pair->a ? "B" : "A");
    }
    imf_text_free(&map);
    if (status == IMF_OK) {
        imf_task_detail(task, "comparison", imf_figures_json(figures));
    } else {
        *figures = imf_figures_unmeasured(pair->a, pair->b);
        snprintf(figures->verdict, sizeof figures->verdict, "failed: %s", error.message);
    }
    imf_task_finish(task, status, &error);
    if (status == IMF_OK || status == IMF_ERROR_INPUT || status == IMF_ERROR_MEMORY)
        status = imf_run_progress(all->run, (double)++all->finished / (double)all->count, &error);
    if (status != IMF_OK)
        stop_run(all, status, &error);
    return bytes;
}

/* Many pairs go side by side, a thread each, as far as the first one's size says that they fit. */
static imf_status compare_all(batch *all) {
    const size_t threads = (size_t)all->run->threads;
    size_t bytes = 0;
    while (bytes == 0 && all->next < all->count && all->stop == IMF_OK)
        bytes = compare_pair(all, all->next++, (int)threads);
    const size_t fitting = all->run->memory / 4 / IMF_MAX(bytes, 1);
    const size_t workers = IMF_MIN(IMF_MIN(threads, fitting), all->count - all->next);
    if (workers * 2 <= threads || workers == 1) {
        while (all->next < all->count && all->stop == IMF_OK)
            compare_pair(all, all->next++, (int)threads);
        return all->stop;
    }
#pragma omp parallel num_threads((int)workers)
    for (size_t i = all->next++; i < all->count && all->stop == IMF_OK; i = all->next++)
        compare_pair(all, i, 1);
    return all->stop;
}

static void write_result(const batch *all) {
    imf_text *text = imf_run_result(all->run);
    const bool as_json = imf_option_flag(all->run->options, "json");
    if (all->directories && as_json)
        imf_json_write(text, imf_figures_list_json(all->figures, all->count));
    else if (all->directories)
        imf_figures_list_write(all->figures, all->count, text);
    else if (all->tasks[0].report->status != IMF_FILE_OK)
        return;
    else if (as_json)
        imf_json_write(text, imf_figures_json(all->figures));
    else
        imf_figures_write(all->figures, text);
}

static imf_status add_tasks(batch *all, imf_error *error) {
    all->tasks = calloc(all->count, sizeof *all->tasks);
    all->figures = calloc(all->count, sizeof *all->figures);
    if (!all->tasks || !all->figures)
        return IMF_FAIL_MEMORY(error);
    for (size_t i = 0; i < all->count; i++) {
        const imf_file_pair *pair = &all->pairs[i];
        all->figures[i] = imf_figures_unmeasured(pair->a, pair->b);
        IMF_TRY(imf_task_add(&all->tasks[i], all->run, pair->a ? pair->a : pair->b, NULL, error));
    }
    return IMF_OK;
}

static imf_status run_batch(batch *all, bool *within) {
    imf_run *run = all->run;
    imf_status status = add_tasks(all, &run->error);
    if (status == IMF_OK && imf_placement_uses(&run->placement, IMF_GPU))
        imf_run_start_gpu(run);
    if (status == IMF_OK)
        status = compare_all(all);
    if (status == IMF_OK) {
        write_result(all);
        *within = true;
        for (size_t i = 0; i < all->count; i++)
            *within &= all->figures[i].within;
    }
    free(all->tasks);
    free(all->figures);
    return status;
}

static imf_status compare_files(imf_run *run, const char *a, const char *b, bool *within) {
    const char *map = imf_option_text(run->options, "diff");
    if (map && !imf_path_has_extension(map, "png"))
        return IMF_FAIL(&run->error, IMF_ERROR_USAGE, "--diff %s: the name must end in .png", map);
    if (map)
        IMF_TRY(imf_run_check_output(run, map, &run->error));
    batch all = {.run = run, .pairs = &(imf_file_pair){a, b}, .count = 1};
    return run_batch(&all, within);
}

static imf_status compare_directories(imf_run *run, const char *a, const char *b, bool *within) {
    const char *maps = imf_option_text(run->options, "diff");
    if (maps && (!maps[0] || imf_path_has_extension(maps, "png") || imf_path_same_file(maps, a) ||
                 imf_path_same_file(maps, b)))
        return IMF_FAIL(&run->error, IMF_ERROR_USAGE,
                        "--diff %s: for two directories, name a third directory", maps);
    imf_pairing pairing;
    imf_status status =
        imf_pairing_make(&pairing, a, b, imf_option_flag(run->options, "recursive"), &run->error);
    batch all = {.run = run, .directories = true, .pairs = pairing.pairs, .count = pairing.count};
    if (status == IMF_OK && pairing.passed_over.count > 0)
        imf_run_warn(run,
                     "not compared: %s, and %zu more; only pictures and .npy files are read, and "
                     "subdirectories only with --recursive",
                     pairing.passed_over.items[0], pairing.passed_over.count - 1);
    if (status == IMF_OK)
        status = run_batch(&all, within);
    imf_pairing_free(&pairing);
    return status;
}

static imf_status compare(imf_run *run, const char *a, const char *b, bool *within) {
    const bool a_is_directory = imf_path_is_directory(a), b_is_directory = imf_path_is_directory(b);
    if (a_is_directory == b_is_directory)
        return (a_is_directory ? compare_directories : compare_files)(run, a, b, within);
    const char *other = a_is_directory ? b : a;
    return IMF_FAIL(&run->error, IMF_ERROR_USAGE, "%s: %s; give two files or two directories",
                    other, imf_path_exists(other) ? "is not a directory" : "does not exist");
}

imform_status imform_compare(imform_context *context, const imform_options *options, const char *a,
                             const char *b, bool *within) {
    const char *const inputs[] = {a, b};
    imf_run run;
    *within = false;
    imf_status status =
        imf_run_begin(&run, context, &imf_job_compare, options, (imform_paths){inputs, 2});
    if (status == IMF_OK)
        status = compare(&run, a, b, within);
    return imf_run_end(&run, status);
}
