/* What every output is checked for before any work, so that writing it destroys no other file. */
#include "pipeline/core/outputs.h"

#include <string.h>

#include "io/file_reader.h"
#include "io/file_writer.h"
#include "io/path.h"
#include "pipeline/core/idle_options.h"

static bool is_input(const imf_run *run, const char *path) {
    for (size_t i = 0; i < run->inputs.count; i++)
        if (imf_path_same_file(path, run->inputs.items[i]))
            return true;
    return imf_options_read_file(run->options, path);
}

static imf_status fail_named_twice(const char *path, const char *other, imf_error *error) {
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "%s: is named twice as an output (also by %s%s); give each its own name", path,
                    other ? "--" : "-o", other ? other : "");
}

imf_status imf_check_written_once(const imform_options *options, const char *path,
                                  imf_error *error) {
    for (size_t i = 0; i < options->count; i++) {
        const imf_option *option = &options->entries[i];
        for (size_t j = 0; option->param->names_output && j < option->count; j++)
            if (option->texts[j] != path && imf_path_same_place(path, option->texts[j]))
                return fail_named_twice(path, option->param->name, error);
    }
    return IMF_OK;
}

/* What holds for every output, whatever --overwrite says. */
static imf_status check_place(const imf_run *run, const char *path, imf_error *error) {
    if (imf_path_exists(path) && is_input(run, path))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: is an input, and is never replaced; choose another name", path);
    if (imf_about(path, imf_writer_check_kind(path, error), error) != IMF_OK)
        return IMF_ERROR_USAGE;
    return imf_check_written_once(run->options, path, error);
}

imf_status imf_run_check_output(const imf_run *run, const char *path, imf_error *error) {
    IMF_TRY(check_place(run, path, error));
    if (!imf_option_flag(run->options, "explain"))
        imf_writer_sweep_beside(path);
    if (imf_path_exists(path) && !imf_option_flag(run->options, "overwrite"))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: is already there; use --overwrite, or choose another name", path);
    return IMF_OK;
}

imf_status imf_run_check_output_list(imf_run *run, imform_paths outputs, imf_error *error) {
    for (size_t i = 0; i < outputs.count; i++)
        for (size_t j = 0; j < i; j++)
            if (imf_path_same_place(outputs.items[i], outputs.items[j]))
                return fail_named_twice(outputs.items[i], NULL, error);
    imf_warn_of_options_idle_for(run, outputs);
    return IMF_OK;
}

/* Judges by the start of the file. An empty one, as mktemp leaves, holds nothing to lose. */
static bool holds_report(const char *path) {
    char start[1024] = "";
    imf_file file;
    imf_error ignored;
    const bool readable =
        imf_file_open(&file, path, &ignored) == IMF_OK &&
        imf_file_read(&file, 0, start, IMF_MIN(file.size, sizeof start - 1), &ignored) == IMF_OK;
    const bool empty = readable && file.size == 0;
    imf_file_close(&file);
    int json_head = 0;
    (void)sscanf(start, " { \"version\" : %*[0-9] , \"wall_ms\"%n", &json_head);
    return empty || json_head > 0 || strstr(start, "<title>imform report</title>");
}

imf_status imf_run_check_report(const imf_run *run, const char *path, imf_error *error) {
    IMF_TRY(check_place(run, path, error));
    if (imf_path_exists(path) && !holds_report(path))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: is already there and is not a report; choose another name", path);
    return IMF_OK;
}
