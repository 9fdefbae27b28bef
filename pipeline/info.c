/* `imform info`: describes each input, as a camera's or as a radar's. */
#include "pipeline/sar/info.h"

#include <stdlib.h>

#include "io/camera/signature.h"
#include "io/path.h"
#include "pipeline/core/jobs.h"
#include "pipeline/core/json.h"
#include "pipeline/core/view.h"
#include "pipeline/raw/sources/decode.h"
#include "pipeline/raw/sources/describe.h"
#include "pipeline/sar/setup/setup.h"
#include "pipeline/sar/sources/sources.h"

enum { INFO_VERSION = 1 };

static const imf_param params[] = {
    {"json", IMF_PARAM_FLAG, .help = "Print JSON, with a camera's levels, matrices and gains."},
    {0},
};
static const imf_param_group printing = {"printing", params};

const imf_job imf_job_info = {
    .name = "info",
    .stages = {&imf_stage_decode, &imf_stage_read},
    .groups = {&imf_params_grid, &imf_params_weighting, &printing, &imf_params_cpu},
};

static bool any_given(const imform_options *options, const imf_param *table) {
    for (; table->name; table++)
        if (imf_option_given(options, table->name))
            return true;
    return false;
}

/* A file with no known header is what its extension or the options say that it is. */
static bool is_bare_radar_file(const imform_options *options, const char *name) {
    static const char extensions[] = "dzt|dt1|rd3|rd7|iq|cf32|cs16|cs8|sc16|sigmf-data";
    const bool hinted =
        imf_path_has_extension(name, extensions) || any_given(options, imf_stage_read.params);
    if (!hinted || any_given(options, imf_stage_decode.params))
        return false;
    imf_file file;
    imf_error ignored;
    const bool bare = imf_file_open(&file, name, &ignored) == IMF_OK &&
                      imf_signature_of(&file) == IMF_SIGNATURE_NONE;
    imf_file_close(&file);
    return bare;
}

/* Radar data has its lines as they are, each under its label. */
static json_t *radar_facts(const char *lines) {
    json_t *description = json_object();
    char label[32] = "";
    size_t column = strspn(lines, " "); /* at which values start; the first label is one word */
    column += strcspn(lines + column, " ");
    column += strspn(lines + column, " ");
    for (size_t length; *lines; lines += length + (lines[length] == '\n')) {
        length = strcspn(lines, "\n");
        const size_t start = IMF_MIN(strspn(lines, " "), length), end = IMF_MIN(column, length);
        size_t last = end;
        while (last > start && lines[last - 1] == ' ')
            last--;
        if (last > start)
            snprintf(label, sizeof label, "%.*s", (int)(last - start), lines + start);
        const char *before = json_string_value(json_object_get(description, label));
        imf_json_set(&description, label,
                     json_sprintf("%s%s%.*s", before ? before : "", before ? "\n" : "",
                                  (int)(length - end), lines + end));
    }
    return json_pack("{s:s, s:o}", "kind", "radar", "description", description);
}

static imf_status describe(imf_task *task, imf_raw_description *found, imf_error *error) {
    const char *name = task->report->input;
    if (imf_is_radar_input(task->run, name) || is_bare_radar_file(task->run->options, name)) {
        IMF_TRY(imf_radar_describe(task, name, &found->lines, error));
        if (imf_option_flag(task->run->options, "json"))
            found->facts = radar_facts(imf_text_string(&found->lines));
        return IMF_OK;
    }
    if (imf_path_is_directory(name))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is a directory without radar files; name its files");
    return imf_raw_describe(task, NULL, found, error);
}

/* Of a task that is finished. */
static json_t *entry_json(const imf_file_report *file, json_t *facts) {
    const bool failed = file->status != IMF_FILE_OK;
    json_t *entry =
        json_pack("{s:o, s:s, s:o}", "input", imf_json_text(file->input), "status",
                  failed ? "failed" : "ok", "warnings",
                  imf_json_texts((const char *const *)file->warnings.items, file->warnings.count));
    if (failed)
        imf_json_set(&entry, "error", imf_json_text(file->error));
    if (failed || json_object_update(entry, facts) == 0)
        return entry;
    json_decref(entry);
    return NULL;
}

static void release(imf_raw_description *found) {
    imf_text_free(&found->lines);
    json_decref(found->facts);
    free(found->samples.data);
}

/* Adds to `entries`, or if that is NULL to the text. A file that fails does not stop the others,
 * but wrong usage does. */
static imf_status describe_input(imf_run *run, const char *name, json_t **entries) {
    imf_task task;
    IMF_TRY(imf_task_add(&task, run, name, NULL, &run->error));
    imf_raw_description found = {0};
    imf_status status = describe(&task, &found, &run->error);
    if (status == IMF_OK && found.lines.failed)
        status = IMF_FAIL_MEMORY(&run->error);
    if (status == IMF_OK && !entries) {
        imf_text *result = imf_run_result(run);
        imf_text_add(result, "%s", result->length > 0 ? "\n" : "");
        imf_text_add_printable(result, name);
        imf_text_add(result, "\n%s", imf_text_string(&found.lines));
    }
    imf_task_finish(&task, status, &run->error);
    if (entries)
        imf_json_append(entries, entry_json(task.report, found.facts));
    release(&found);
    return status == IMF_ERROR_INPUT ? IMF_OK : status;
}

/* Takes over `value`. */
static imf_status answer_with(imf_run *run, json_t *value) {
    imf_text *result = imf_run_result(run);
    imf_json_write(result, value);
    return result->failed ? IMF_FAIL_MEMORY(&run->error) : IMF_OK;
}

imform_status imform_info(imform_context *context, const imform_options *options,
                          imform_paths inputs) {
    imf_run run;
    imf_status status = imf_run_begin(&run, context, &imf_job_info, options, inputs);
    const bool as_json = status == IMF_OK && imf_option_flag(options, "json");
    json_t *entries = as_json ? json_array() : NULL;
    for (size_t i = 0; status == IMF_OK && i < inputs.count; i++) {
        status = describe_input(&run, inputs.items[i], as_json ? &entries : NULL);
        if (status == IMF_OK)
            status = imf_run_progress(&run, (double)(i + 1) / (double)inputs.count, &run.error);
    }
    if (status == IMF_OK && as_json)
        status =
            answer_with(&run, json_pack("{s:i, s:O}", "version", INFO_VERSION, "files", entries));
    json_decref(entries);
    return imf_run_end(&run, status);
}

/* ---- A camera file's samples ---- */

static imf_status check_reading(imform_input input, imf_error *error) {
    if (input.files.count != (input.array ? 0 : 1))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "give one file, or an array of its bytes");
    if (!input.array)
        return IMF_OK;
    IMF_TRY(imf_view_check(input.array, error));
    if (imf_view_on_gpu(input.array) || !imf_view_is_packed(input.array))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "give a file's bytes packed, and on the host");
    return IMF_OK;
}

static imform_array array_over(const imf_picture *samples) {
    const bool colour = samples->channels > 1;
    return (imform_array){samples->data,
                          samples->type == IMF_F32 ? IMFORM_FLOAT32 : IMFORM_UINT16,
                          2 + colour,
                          {samples->height, samples->width, colour ? samples->channels : 0}};
}

static imf_status read_raw(imf_run *run, imform_input input, imform_array *samples) {
    IMF_TRY(check_reading(input, &run->error));
    imf_task task;
    IMF_TRY(imf_task_add(&task, run, input.array ? "<bytes>" : input.files.items[0], NULL,
                         &run->error));
    imf_raw_description found = {0};
    imf_status status = imf_raw_describe(&task, input.array, &found, &run->error);
    imf_task_finish(&task, status, &run->error);
    if (status == IMF_OK)
        status = answer_with(run, entry_json(task.report, found.facts));
    if (status == IMF_OK) {
        *samples = array_over(&found.samples);
        found.samples.data = NULL;
    }
    release(&found);
    return status == IMF_ERROR_INPUT ? IMF_OK : status; /* the failed entry makes the run fail */
}

imform_status imform_read_raw(imform_context *context, const imform_options *options,
                              imform_input input, imform_array *samples) {
    imf_run run;
    *samples = (imform_array){0};
    imf_status status = imf_run_begin(&run, context, &imf_job_info, options, input.files);
    if (status == IMF_OK)
        status = read_raw(&run, input, samples);
    const imform_status outcome = imf_run_end(&run, status);
    if (outcome != IMFORM_OK)
        imform_array_free(samples);
    return outcome;
}
