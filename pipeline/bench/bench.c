#include "pipeline/bench/bench.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "pipeline/core/jobs.h"
#include "pipeline/core/json.h"
#include "pipeline/runtime/device.h"
#include "pipeline/sar/sources/sources.h"

static imf_status (*const suites[])(imf_bench *bench, imf_error *error) = {
    imf_bench_decoding,   imf_bench_camera,    imf_bench_radar,
    imf_bench_factorized, imf_bench_autofocus,
};

static const imf_param bench_params[] = {
    {"case", IMF_PARAM_LIST, "PATTERN",
     .help = "Run only the cases whose names match, such as 'sar/far/*'. May be given again."},
    {"list", IMF_PARAM_FLAG, .help = "Print the names of the cases and stop."},
    {"repeats", IMF_PARAM_INTEGER, "N", "5", .low = 1, .high = IMF_BENCH_MOST_REPEATS,
     .help = "Timed runs of each case, after one to warm up. The median is shown."},
    {"quick", IMF_PARAM_FLAG, .help = "Use small sizes, which show only that the cases work."},
    {"json", IMF_PARAM_FLAG, .help = "Print JSON in place of the table."},
    {"device", IMF_PARAM_TEXT, "SPEC", "auto",
     .help = "What to measure: cpu, gpu, gpu:N, or auto for the CPU and any usable GPU."},
    {0},
};
static const imf_param_group bench_group = {"cases", bench_params};

const imf_job imf_job_bench = {"bench", .groups = {&bench_group, &imf_params_cpu}};

bool imf_bench_wants(imf_bench *bench, const char *name) {
    const imform_paths patterns = imf_option_list(bench->run->options, "case");
    bool wanted = patterns.count == 0;
    for (size_t i = 0; i < patterns.count; i++)
        wanted |= fnmatch(patterns.items[i], name, FNM_LEADING_DIR) == 0;
    bench->matched |= wanted;
    if (!wanted || !imf_option_flag(bench->run->options, "list"))
        return wanted;
    imf_text_add(imf_run_result(bench->run), "%s\n", name);
    return false;
}

static imf_status time_once(const imf_gpu_stream *stream, imf_gpu_event *const events[2],
                            imf_bench_fn *work, void *argument, double *ms, imf_error *error) {
    const double start_ms = imf_now_ms();
    if (stream)
        IMF_TRY(imf_gpu_event_record(stream, events[0], error));
    IMF_TRY(work(argument, error));
    *ms = imf_now_ms() - start_ms;
    if (!stream)
        return IMF_OK;
    IMF_TRY(imf_gpu_event_record(stream, events[1], error));
    IMF_TRY(imf_gpu_finish(stream, error));
    return imf_gpu_event_ms(events[0], events[1], ms, error);
}

static int compare_times(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

double imf_bench_median(double *times, int count) {
    qsort(times, (size_t)count, sizeof *times, compare_times);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

imf_status imf_bench_time(imf_bench *bench, const imf_gpu_stream *stream, imf_bench_fn *work,
                          void *argument, double *ms, imf_error *error) {
    double times[IMF_BENCH_MOST_REPEATS + 1] = {0};
    imf_gpu_event *events[2] = {NULL, NULL};
    imf_status status = IMF_OK;
    for (int i = 0; i < 2 && stream && status == IMF_OK; i++)
        status = imf_gpu_event_create(&events[i], error);
    for (int i = 0; i <= bench->repeats && status == IMF_OK; i++) {
        status = imf_run_progress(bench->run, (double)i / (bench->repeats + 1), error);
        if (status == IMF_OK)
            status = time_once(stream, events, work, argument, &times[i], error);
    }
    imf_gpu_event_destroy(events[0]);
    imf_gpu_event_destroy(events[1]);
    *ms = imf_bench_median(times + 1, bench->repeats);
    return status;
}

static void add_line(imf_text *text, const imf_bench_result *result, double rate) {
    char device[32] = "gpu", error[32] = "";
    if (result->device == IMF_CPU)
        snprintf(device, sizeof device, "cpu x%d", result->threads);
    if (result->error_unit)
        snprintf(error, sizeof error, "%.4g %s", result->error, result->error_unit);
    imf_text_add(text, "%-32s %-7s %10.3f %17s %13s", result->name, device, result->ms,
                 imf_phrase_rate(rate, result->unit).text, error);
    if (result->versus)
        imf_text_add(text, "  %.3gx %s", result->ratio, result->versus);
    imf_text_add(text, "\n");
}

void imf_bench_add(imf_bench *bench, const imf_bench_result *result) {
    const double rate = result->amount / result->ms * 1e3;
    json_t *entry = json_pack("{s:s, s:s, s:o, s:o, s:s}", "name", result->name, "device",
                              imf_device_name(result->device), "ms", imf_json_number(result->ms),
                              "per_second", imf_json_number(rate), "unit", result->unit);
    if (result->device == IMF_CPU)
        imf_json_set(&entry, "threads", json_integer(result->threads));
    if (result->error_unit) {
        imf_json_set(&entry, "error", imf_json_number(result->error));
        imf_json_set(&entry, "error_unit", json_string(result->error_unit));
    }
    if (result->versus) {
        imf_json_set(&entry, "ratio", imf_json_number(result->ratio));
        imf_json_set(&entry, "versus", json_string(result->versus));
    }
    imf_json_append(&bench->results, entry);
    if (!imf_option_flag(bench->run->options, "json"))
        add_line(imf_run_result(bench->run), result, rate);
}

static imf_status open_devices(imf_bench *bench, imf_gpu_stream *stream, imf_error *error) {
    const imf_device asked = bench->run->placement.general;
    const imf_gpu *gpu;
    bench->uses_cpu = asked != IMF_GPU;
    if (asked == IMF_CPU)
        return IMF_OK;
    imf_status status = imf_run_gpu(bench->run, NULL, &gpu, error);
    if (status == IMF_OK)
        status = imf_gpu_stream_create(stream, gpu, error);
    if (status == IMF_OK)
        bench->stream = stream;
    else if (asked == IMF_AUTO)
        imf_run_warn(bench->run, "measuring the CPU alone: %s", error->message);
    return asked == IMF_AUTO ? IMF_OK : status;
}

static imf_status run_suites(imf_bench *bench, imf_error *error) {
    for (size_t i = 0; i < IMF_COUNT(suites); i++)
        IMF_TRY(suites[i](bench, error));
    if (bench->matched)
        return IMF_OK;
    imf_text_free(imf_run_result(bench->run));
    return IMF_FAIL(error, IMF_ERROR_USAGE, "no case matches --case; --list shows their names");
}

static imf_status measure(imf_bench *bench, imf_error *error) {
    imf_text *text = imf_run_result(bench->run);
    const bool as_json = imf_option_flag(bench->run->options, "json");
    const char *isa = imf_isa_name(bench->run->isa);
    const char *gpu = bench->stream ? bench->stream->gpu->name : NULL;
    char processor[128];
    imf_host_processor_name(processor, sizeof processor);
    if (!as_json)
        imf_text_add(text, "%s (%s)%s%s; medians of %d runs\n%-32s %-7s %10s %17s %13s\n",
                     processor, isa, gpu ? ", " : "", gpu ? gpu : "", bench->repeats, "case",
                     "device", "ms", "rate", "error");
    IMF_TRY(run_suites(bench, error));
    if (as_json)
        imf_json_write(text,
                       json_pack("{s:i, s:o, s:s, s:o, s:i, s:O}", "version", 1, "cpu",
                                 imf_json_text(processor), "isa", isa, "gpu", imf_json_text(gpu),
                                 "repeats", bench->repeats, "cases", bench->results));
    return IMF_OK;
}

static imform_job job_of_inputs(const imf_run *run) {
    const imf_job *job = run->options->job;
    const bool radar =
        job == &imf_job_bench ? imf_is_radar_input(run, run->inputs.items[0]) : job == &imf_job_sar;
    return radar ? IMFORM_JOB_SAR : IMFORM_JOB_RAW;
}

static imf_status run_bench(imf_run *run, imf_error *error) {
    const bool of_files = run->inputs.count > 0;
    const int repeats = (int)imf_option_integer(run->options, "repeats");
    if (!of_files && run->options->job != &imf_job_bench)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "name the files to measure");
    imf_bench bench = {.run = run,
                       .quick = imf_option_flag(run->options, "quick"),
                       .repeats = repeats > 0 ? repeats : 3};
    if (imf_option_flag(run->options, "list"))
        return run_suites(&bench, error);
    IMF_TRY(imf_task_add(&bench.task, run, of_files ? run->inputs.items[0] : "bench", NULL, error));
    imf_gpu_stream stream = {0};
    bench.results = json_array();
    imf_status status = open_devices(&bench, &stream, error);
    if (status == IMF_OK)
        status =
            of_files ? imf_bench_files(&bench, job_of_inputs(run), error) : measure(&bench, error);
    imf_gpu_stream_destroy(&stream);
    json_decref(bench.results);
    imf_task_finish(&bench.task, status, error);
    return status == IMF_ERROR_INPUT ? IMF_OK : status; /* the failed entry makes the run fail */
}

imform_status imform_bench(imform_context *context, const imform_options *options,
                           imform_paths inputs) {
    imf_run run;
    const bool of_a_job = options && (options->job == &imf_job_raw || options->job == &imf_job_sar);
    imf_status status =
        imf_run_begin(&run, context, of_a_job ? options->job : &imf_job_bench, options, inputs);
    if (status == IMF_OK)
        status = run_bench(&run, &run.error);
    return imf_run_end(&run, status);
}
