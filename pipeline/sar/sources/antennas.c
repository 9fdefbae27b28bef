/* --antennas: several channels at every position, whose pulses follow one another. */
#include "pipeline/sar/sources/points.h"
#include "pipeline/sar/sources/sources.h"

/* The channels may be one or more axes before the samples', as in [position, tx, rx, sample], or
 * may be merged with the positions. Two axes before them make a planar scan. */
static imf_status fit_shape(imf_collection *c, imf_error *error) {
    const imf_array *array = &c->parts[0].array;
    int outer = array->rank - 1;
    size_t inner = 1;
    while (outer > 0 && inner < c->channels)
        inner *= array->shape[--outer];
    const bool split = inner == c->channels && outer <= 2;
    const bool merged = array->rank < 3 || (array->rank == 3 && array->shape[0] != c->channels &&
                                            array->shape[1] % c->channels == 0);
    if (c->echoes.pulse_count % c->channels != 0 || !(split || merged))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has %zu channels, but the samples are %s with %zu pulses; each position "
                        "must have one pulse for each channel, as in [position, channel, sample]",
                        c->channels, c->format, c->echoes.pulse_count);
    if (split) {
        const size_t columns = outer == 2 ? array->shape[1] * c->channels : 0;
        c->scan_columns = columns && c->echoes.pulse_count % columns == 0 ? columns : 0;
        c->scan_rows = c->scan_columns ? c->echoes.pulse_count / columns : 0;
    }
    return IMF_OK;
}

static imf_status load_offsets(imf_collection *c, imf_task *task, const char *name,
                               imf_points offsets[2], imf_error *error) {
    const imf_warnings warnings = imf_task_warnings(task);
    imf_point_request request = {IMF_TRANSMITTER, imf_position_unit(task->run->options),
                                 .warnings = &warnings, .may_be_pair = true};
    IMF_TRY(imf_points_load(task->run->options, name, &request, &offsets[0], error));
    request.antenna = IMF_RECEIVER;
    IMF_TRY(imf_points_load(task->run->options, name, &request, &offsets[1], error));
    if (offsets[0].on_earth)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "holds latitudes; give offsets as x, y, z");
    c->channels = IMF_MAX(offsets[0].count, 1);
    return fit_shape(c, error);
}

imf_status imf_load_antennas(imf_collection *c, imf_task *task, imf_error *error) {
    const char *name = imf_option_text(task->run->options, "antennas");
    if (!name)
        return IMF_OK;
    imf_points offsets[2] = {0};
    const imf_status status = load_offsets(c, task, name, offsets, error);
    for (size_t p = 0; status == IMF_OK && p < c->echoes.pulse_count; p++) {
        imf_vector_store(c->pulses[p].tx, offsets[IMF_TRANSMITTER].at[p % c->channels]);
        imf_vector_store(c->pulses[p].rx, offsets[IMF_RECEIVER].at[p % c->channels]);
    }
    imf_points_free(&offsets[0]);
    imf_points_free(&offsets[1]);
    return imf_about(name, status, error);
}
