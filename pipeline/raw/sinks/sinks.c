#include "pipeline/raw/sinks/sink.h"

const imf_raw_sink *const imf_raw_sinks[IMF_MOST_SINKS] = {
    &imf_sink_png, &imf_sink_tiff,  &imf_sink_jpeg,
    &imf_sink_rgb, &imf_sink_array, &imf_sink_thumbnail,
};

static imf_status begin(imf_sinks *sinks, imf_error *error) {
    const imf_sink_target *target = &sinks->target;
    for (const imf_raw_sink *const *next = imf_raw_sinks; *next; next++) {
        const imf_raw_sink *sink = *next;
        if (sink->wanted ? !sink->wanted(target) : sink != target->file_sink)
            continue;
        const int index = sinks->count++;
        sinks->begun[index] = sink;
        if (sink->begin)
            IMF_TRY(sink->begin(target, &sinks->states[index], error));
    }
    return IMF_OK;
}

imf_status imf_sinks_add(imf_sinks *sinks, int first_row, const imf_picture *band,
                         imf_error *error) {
    if (first_row == 0)
        IMF_TRY(begin(sinks, error));
    for (int i = 0; i < sinks->count; i++)
        IMF_TRY(sinks->begun[i]->add(&sinks->target, sinks->states[i], first_row, band, error));
    return IMF_OK;
}

imf_status imf_sinks_finish(imf_sinks *sinks, imf_status status, imf_error *error) {
    for (int i = 0; i < sinks->count; i++)
        if (sinks->begun[i]->finish)
            status = sinks->begun[i]->finish(&sinks->target, sinks->states[i], status, error);
    return status;
}
