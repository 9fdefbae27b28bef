/* The sink for the HTML report's thumbnail. */
#include "pipeline/core/thumbnail.h"

#include <stdlib.h>

#include "pipeline/raw/sinks/sink.h"

static bool wanted(const imf_sink_target *target) {
    const imf_picture_format *format = &target->format;
    return target->bands_on == IMF_CPU &&
           imf_thumbnail_step(target->task, (size_t)format->width, (size_t)format->height) > 0;
}

static imf_status begin(const imf_sink_target *target, void **state, imf_error *error) {
    *state = malloc(sizeof(imf_thumbnail));
    if (!*state)
        return IMF_FAIL_MEMORY(error);
    imf_thumbnail_begin(*state, target->task, &target->format);
    return IMF_OK;
}

static imf_status add(const imf_sink_target *target, void *state, int first_row,
                      const imf_picture *band, imf_error *error) {
    (void)target, (void)first_row, (void)error;
    imf_thumbnail_add(state, band);
    return IMF_OK;
}

static imf_status finish(const imf_sink_target *target, void *state, imf_status status,
                         imf_error *error) {
    (void)target, (void)error;
    if (state)
        imf_thumbnail_free(state);
    free(state);
    return status;
}

const imf_raw_sink imf_sink_thumbnail = {wanted, begin, add, finish};
