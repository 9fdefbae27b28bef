#include "pipeline/sar/sinks/sink.h"

#include "io/path.h"

static const imf_radar_sink *const sinks[] = {&imf_radar_sink_png, &imf_radar_sink_geotiff,
                                              &imf_radar_sink_npy, &imf_radar_sink_sicd};

const imf_radar_sink *imf_radar_sink_of(const char *path) {
    for (size_t i = 0; i < IMF_COUNT(sinks); i++)
        if (imf_path_has_extension(path, sinks[i]->extensions))
            return sinks[i];
    return NULL;
}

static imf_status fail_unknown(const char *path, imf_error *error) {
    imf_error_set(error, "%s: an output's name must end in", path);
    for (size_t i = 0; i < IMF_COUNT(sinks); i++) {
        const char *names = sinks[i]->extensions;
        imf_error_set(error, "%s%s .%.*s", error->message,
                      i == 0                     ? ""
                      : i + 1 < IMF_COUNT(sinks) ? ","
                                                 : " or",
                      (int)strcspn(names, "|"), names);
    }
    return IMF_ERROR_USAGE;
}

imf_status imf_check_radar_outputs(const imf_run *run, imform_paths outputs, imf_error *error) {
    for (size_t i = 0; i < outputs.count; i++) {
        const char *path = outputs.items[i];
        const imf_radar_sink *sink = imf_radar_sink_of(path);
        if (!sink)
            return fail_unknown(path, error);
        IMF_TRY(imf_run_check_output(run, path, error));
        if (sink->check)
            IMF_TRY(sink->check(run, path, error));
    }
    return IMF_OK;
}

imf_product_kind imf_takes_complex_values(const imform_options *options) {
    (void)options;
    return IMF_COMPLEX_VALUES;
}

imf_status imf_check_is_picture(const imf_run *run, const char *path, imf_error *error) {
    if (imf_option_given(run->options, "voxels"))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: a list of voxels is no picture; write it to .npy", path);
    return IMF_OK;
}
