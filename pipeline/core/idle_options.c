#include "pipeline/core/idle_options.h"

#include <string.h>

#include "io/path.h"
#include "pipeline/core/jobs.h"

/* `names` has bars between, as in "axes|color-map". */
static void warn_if_given(imf_run *run, const char *names, const char *reason) {
    while (*names) {
        char name[48];
        const size_t length = strcspn(names, "|");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        names += length + (names[length] == '|');
        const imf_option *option = imf_option_find(run->options, name);
        if (option && option->count > 0 && !option->from_preset &&
            (option->param->type != IMF_PARAM_FLAG || option->number != 0))
            imf_run_warn(run, "--%s has no effect %s", name, reason);
    }
}

static bool is(const imform_options *options, const char *name, const char *value) {
    const char *text = imf_option_text(options, name);
    return text && strcmp(text, value) == 0;
}

static void warn_for_camera(imf_run *run) {
    const imform_options *options = run->options;
    if (!imf_option_given(options, "size"))
        warn_if_given(run, "packing|stride|offset", "without --size");
    if (imf_option_given(options, "sharpen") ? imf_option_real(options, "sharpen") == 0
                                             : imf_option_flag(options, "neutral"))
        warn_if_given(run, "sharpen-radius|sharpen-threshold", "without a --sharpen above 0");
    if (!imf_option_given(options, "resize"))
        warn_if_given(run, "no-enlarge", "without --resize");
    if (is(options, "color", "camera"))
        warn_if_given(run, "matrix", "with --color camera");
    if (imf_option_given(options, "filter") && imf_option_real(options, "sharpen") > 0)
        warn_if_given(run, "sharpen|sharpen-radius|sharpen-threshold", "with --filter");
    if (imf_option_given(options, "wb-area"))
        warn_if_given(run, "wb", "with --wb-area");
    if (!imf_option_given(options, "distortion"))
        warn_if_given(run, "distortion-focal", "without --distortion");
    if (imf_option_given(options, "lens-corrections") &&
        (is(options, "lens-corrections", "file") || is(options, "lens-corrections", "none")))
        warn_if_given(run, "lens", "without --lens-corrections database");
}

static void warn_for_radar(imf_run *run) {
    const imform_options *options = run->options;
    if (!is(options, "window", "kaiser"))
        warn_if_given(run, "kaiser-beta", "without --window kaiser");
    if (!imf_option_given(options, "dem"))
        warn_if_given(run, "dem-offset", "without --dem");
    if (!imf_option_given(options, "scan-x") || !imf_option_given(options, "scan-y"))
        warn_if_given(run, "serpentine", "without both --scan-x and --scan-y");
    if (!imf_option_given(options, "chirp") && /* with which it may place an orbit's origin */
        (imf_option_given(options, "voxels") ||
         (imf_option_given(options, "x") && imf_option_given(options, "y"))))
        warn_if_given(run, "look", "unless the grid is automatic");
}

void imf_warn_of_idle_options(imf_run *run) {
    if (run->options->job == &imf_job_raw)
        warn_for_camera(run);
    if (run->options->job == &imf_job_sar)
        warn_for_radar(run);
    if (imf_option_flag(run->options, "list"))
        warn_if_given(run, "json", "with --list");
}

static bool all_end_in(imform_paths paths, const char *extensions) {
    for (size_t i = 0; i < paths.count; i++)
        if (!imf_path_has_extension(paths.items[i], extensions))
            return false;
    return true;
}

void imf_warn_of_options_idle_for(imf_run *run, imform_paths outputs) {
    if (outputs.count == 0)
        return;
    if (all_end_in(outputs, "npy|png"))
        warn_if_given(run, "complex", "without a .tif output");
    if (all_end_in(outputs, "npy|tif|tiff"))
        warn_if_given(run, "axes|depth-down", "without a .png output");
    if (!all_end_in(imf_option_list(run->options, "report"), "json"))
        return; /* the page's thumbnail is a picture too */
    if (all_end_in(outputs, "npy|tif|tiff"))
        warn_if_given(run, "color-map|dynamic-range|white-db|scale|range-gain",
                      "without a .png output");
    if (all_end_in(outputs, "npy"))
        warn_if_given(run, "looks", "on a .npy output, which keeps every pixel");
}
