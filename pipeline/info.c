/* `imform info`: describes each input, as a camera's or as a radar's. */
#include "pipeline/sar/info.h"
#include "io/camera/signature.h"
#include "io/path.h"
#include "pipeline/core/jobs.h"
#include "pipeline/raw/sources/decode.h"
#include "pipeline/sar/setup/setup.h"
#include "pipeline/sar/sources/sources.h"

const imf_job imf_job_info = {
    .name = "info",
    .stages = {&imf_stage_decode, &imf_stage_read},
    .groups = {&imf_params_grid, &imf_params_weighting, &imf_params_cpu},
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

static imf_status describe(imf_task *task, const char *name, imf_text *text, imf_error *error) {
    if (imf_is_radar_input(task->run, name) || is_bare_radar_file(task->run->options, name))
        return imf_radar_describe(task, name, text, error);
    if (imf_path_is_directory(name))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is a directory without radar files; name its files");
    return imf_raw_describe(task, name, text, error);
}

/* A file that fails does not stop the others, but wrong usage does. */
static imf_status describe_input(imf_run *run, const char *name) {
    imf_task task;
    IMF_TRY(imf_task_add(&task, run, name, NULL, &run->error));
    imf_text lines = {0}, *result = imf_run_result(run);
    imf_status status = describe(&task, name, &lines, &run->error);
    if (status == IMF_OK && lines.failed)
        status = IMF_FAIL_MEMORY(&run->error);
    if (status == IMF_OK) {
        imf_text_add(result, "%s", result->length > 0 ? "\n" : "");
        imf_text_add_printable(result, name);
        imf_text_add(result, "\n%s", imf_text_string(&lines));
    }
    imf_text_free(&lines);
    imf_task_finish(&task, status, &run->error);
    return status == IMF_ERROR_INPUT ? IMF_OK : status;
}

imform_status imform_info(imform_context *context, const imform_options *options,
                          imform_paths inputs) {
    imf_run run;
    imf_status status = imf_run_begin(&run, context, &imf_job_info, options, inputs);
    for (size_t i = 0; status == IMF_OK && i < inputs.count; i++) {
        status = describe_input(&run, inputs.items[i]);
        if (status == IMF_OK)
            status = imf_run_progress(&run, (double)(i + 1) / (double)inputs.count, &run.error);
    }
    return imf_run_end(&run, status);
}
