#include "pipeline/sar/info.h"

#include "io/radar/grid_record.h"
#include "pipeline/sar/setup/setup.h"
#include "pipeline/sar/sources/sources.h"

static bool options_describe_samples(const imform_options *options) {
    static const char *const names[] = {"freq",      "fmcw",   "range-step", "traces",
                                        "positions", "scan-x", "scan-y"};
    bool any = false;
    for (size_t i = 0; i < IMF_COUNT(names); i++)
        any |= imf_option_given(options, names[i]);
    return any;
}

static imf_status list_arrays(const imform_options *options, const imf_named_file *named,
                              imf_text *text, imf_error *error) {
    imf_mat_variable only;
    if (named->mat.count > 0 && !named->variable) {
        for (size_t i = 0; i < named->mat.count; i++) {
            imf_text_add(text, "  %-13s", "variable");
            imf_text_add_printable(text, named->mat.items[i].name);
            imf_text_add(text, ": %s\n", imf_array_describe(&named->mat.items[i].array).text);
        }
    } else {
        IMF_TRY(named->contents == IMF_HOLDS_UNKNOWN
                    ? imf_find_samples(options, named, &only, error)
                    : imf_named_file_array(named, true, &only, error));
        imf_text_add(text, "  %-13s%s\n", "array", imf_array_describe(&only.array).text);
    }
    if (imf_has_grid_record(named->path)) {
        imf_text_add(text, "  %-13sformed by imform; its grid is in ", "image");
        imf_text_add_printable(text, imf_grid_record_name(named->path).text);
        imf_text_add(text, "\n");
        return IMF_OK;
    }
    imf_text_add(
        text,
        "  To read radar samples, add --freq, --fmcw, --traces or --range-step, and --positions "
        "or --scan-x.\n");
    return IMF_OK;
}

/* Sets `*listed` if the first file holds plain arrays, which say nothing of a radar. */
static imf_status try_arrays(const imf_run *run, imform_paths input, bool *listed, imf_text *text,
                             imf_error *error) {
    imf_strings files;
    imf_file spill = {0};
    imf_named_file named = {0};
    imf_status status = imf_radar_files_list(run, input, &files, error);
    if (status == IMF_OK)
        status = imf_named_file_open(&named, run->options, files.items[0], &spill, error);
    *listed = status == IMF_OK && imf_radar_source_of(&named)->described_by_options;
    if (*listed)
        status = list_arrays(run->options, &named, text, error);
    imf_named_file_close(&named);
    imf_file_close(&spill);
    imf_strings_free(&files);
    return status;
}

imf_status imf_radar_describe(imf_task *task, const char *name, imf_text *text, imf_error *error) {
    const imform_paths input = {&name, 1};
    bool listed = false;
    if (!options_describe_samples(task->run->options))
        IMF_TRY(try_arrays(task->run, input, &listed, text, error));
    if (listed)
        return IMF_OK;
    imf_radar_setup setup;
    const imf_status status = imf_radar_setup_open(&setup, task, input, false, error);
    if (status == IMF_OK)
        imf_radar_setup_describe(&setup, task->run->options, text);
    imf_radar_setup_close(&setup);
    return status;
}
