#include "tests/faults/small_jobs.h"

#include <glob.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/file_reader.h"
#include "io/path.h"
#include "pipeline/core/context.h"
#include "tests/support/thread_team.h"

static imform_paths paths_of(const char *const *names) {
    imform_paths paths = {names, 0};
    while (names[paths.count])
        paths.count++;
    return paths;
}

static void keep_message(void *user, imform_message_kind kind, const char *text) {
    job_outcome *outcome = user;
    imf_error_set(kind == IMFORM_MESSAGE_WARNING ? &outcome->warning : &outcome->error, "%s", text);
}

static imform_status set_options(imform_options *options, const small_job *job,
                                 const char *device) {
    imform_status status = imform_options_set(options, "threads", "1");
    if (status == IMFORM_OK && device)
        status = imform_options_set(options, "device", device);
    for (const char *const *next = job->settings; *next && status == IMFORM_OK; next += 2)
        status = imform_options_set(options, next[0], next[1]);
    return status;
}

static imform_status call(imform_context *context, const imform_options *options,
                          const small_job *job) {
    bool within;
    switch (job->job) {
    case IMFORM_JOB_RAW:
        return imform_raw(context, options, paths_of(job->inputs), job->outputs[0]);
    case IMFORM_JOB_SAR:
        return imform_sar(context, options, paths_of(job->inputs), paths_of(job->outputs));
    case IMFORM_JOB_COMPARE:
        return imform_compare(context, options, job->inputs[0], job->inputs[1], &within);
    default:
        return imform_simulate(context, options, job->outputs[0]);
    }
}

typedef struct {
    const small_job *job;
    imform_context *context;
    imform_options *options;
    job_outcome outcome;
} caller;

static bool set_up(caller *self, const small_job *job, const char *device) {
    *self = (caller){job,
                     imform_context_create(),
                     imform_options_create(job->job),
                     {IMFORM_ERROR_MEMORY, {"out of memory"}}};
    if (self->context && self->options) {
        self->outcome.status = set_options(self->options, job, device);
        imf_error_set(&self->outcome.error, "%s", imform_options_error(self->options));
    }
    return self->outcome.status == IMFORM_OK;
}

static void run_caller(void *callers, const imform_team *team) {
    caller *self = (caller *)callers + (team ? team->rank : 0);
    imform_context *context = self->context;
    job_outcome *outcome = &self->outcome;
    imform_context_use_team(context, team);
    imform_context_on_message(context, keep_message, outcome);
    outcome->status = call(context, self->options, self->job);
    imf_error_set(&outcome->error, "%s %s", outcome->error.message,
                  imform_context_text(context, IMFORM_TEXT_ERROR));
    imf_error_set(&outcome->result, "%s", imform_context_text(context, IMFORM_TEXT_RESULT));
    const imf_strings *notes = &context->report.notes;
    imf_error_set(&outcome->note, "%s", notes->count ? notes->items[notes->count - 1] : "");
}

static job_outcome run_team(caller *callers, int ranks) {
    if (!thread_team_run(ranks, run_caller, callers))
        return (job_outcome){IMFORM_ERROR_MEMORY, {"no memory for the threads"}};
    for (int rank = 1; rank < ranks; rank++)
        if (callers[rank].outcome.status != callers[0].outcome.status)
            return (job_outcome){IMFORM_ERROR_USAGE, {"the ranks end differently"}};
    return callers[0].outcome;
}

job_outcome small_job_run(const small_job *job, const char *device) {
    caller callers[MOST_THREAD_RANKS];
    int count = 0;
    bool ready = true;
    while (ready && count < IMF_MAX(job->ranks, 1))
        ready = set_up(&callers[count++], job, device);
    if (ready && job->ranks == 0)
        run_caller(callers, NULL);
    const job_outcome outcome =
        ready && job->ranks > 0 ? run_team(callers, count) : callers[count - 1].outcome;
    for (int i = 0; i < count; i++) {
        imform_options_destroy(callers[i].options);
        imform_context_destroy(callers[i].context);
    }
    return outcome;
}

static job_outcome run_soundly(const small_job *job) {
    const job_outcome outcome = small_job_run(job, job->inputs[0] ? "cpu" : NULL);
    REQUIRE(outcome.status == IMFORM_OK, "%s", outcome.error.message);
    return outcome;
}

job_outcome small_job_prepare(const small_job *job) {
#define SMALL_APERTURE {"scene", "points", "target", "0,0", "pulses", "16", "samples", "16"}
    static const small_job inputs[] = {
        {IMFORM_JOB_SIMULATE_RAW, {0}, {"in/chart.dng"}, {"size", "96x64", "storage", "lossless"}},
        {IMFORM_JOB_SIMULATE_RAW, {0}, {"other.dng"}, {"size", "64x48"}},
        {IMFORM_JOB_RAW, {"in/chart.dng"}, {"chart.png"}},
        {IMFORM_JOB_RAW, {"in/chart.dng"}, {"chart.tif"}},
        {IMFORM_JOB_RAW, {"in/chart.dng"}, {"chart.jpg"}},
        {IMFORM_JOB_SIMULATE_SAR, {0}, {"echoes.cphd"}, SMALL_APERTURE},
        {IMFORM_JOB_SIMULATE_SAR, {0}, {"echoes.npy"}, SMALL_APERTURE},
    };
    assert_int_equal(chdir(scratch_path(".").text), 0);
    for (size_t i = 0; i < IMF_COUNT(inputs); i++)
        run_soundly(&inputs[i]);
    const job_outcome outcome = run_soundly(job);
    assert_int_equal(rename("out", "sound"), 0);
    return outcome;
}

static glob_t files_matching(const char *pattern) {
    glob_t found = {0};
    const int result = glob(pattern, GLOB_BRACE, NULL, &found);
    assert_true(result == 0 || result == GLOB_NOMATCH);
    return found;
}

static uint8_t *contents_of(const char *path, size_t *size) {
    imf_error error;
    imf_file file;
    uint8_t *bytes;
    REQUIRE_OK(imf_file_open(&file, path, &error));
    *size = file.size;
    REQUIRE_OK(imf_file_load(&file, 0, file.size, &bytes, &error));
    imf_file_close(&file);
    return bytes;
}

static void check_output(const char *path, const char *occasion) {
    char sound[256];
    snprintf(sound, sizeof sound, "sound/%s", imf_path_name(path));
    REQUIRE(imf_path_exists(sound), "%s: %s is left over", occasion, path);
    if (strcmp(path, "out/report.json") == 0) {
        json_t *report = json_load_file(path, 0, NULL);
        REQUIRE(json_object_get(report, "files"), "%s: the report is not whole", occasion);
        json_decref(report);
        return;
    }
    size_t size, sound_size;
    uint8_t *bytes = contents_of(path, &size), *sound_bytes = contents_of(sound, &sound_size);
    REQUIRE(size == sound_size && memcmp(bytes, sound_bytes, size) == 0, "%s: %s is wrong",
            occasion, path);
    free(bytes);
    free(sound_bytes);
}

static const char outputs_pattern[] = "out/{*,.[!.]*}"; /* hidden files too */

void small_job_check_outputs(bool complete, const char *occasion) {
    glob_t made = files_matching(outputs_pattern), sound = files_matching("sound/*");
    for (size_t i = 0; i < made.gl_pathc; i++)
        check_output(made.gl_pathv[i], occasion);
    REQUIRE(!complete || made.gl_pathc == sound.gl_pathc, "%s: an output is missing", occasion);
    globfree(&made);
    globfree(&sound);
    small_job_discard_outputs();
}

void small_job_discard_outputs(void) {
    glob_t made = files_matching(outputs_pattern);
    for (size_t i = 0; i < made.gl_pathc; i++)
        assert_int_equal(remove(made.gl_pathv[i]), 0);
    globfree(&made);
}
