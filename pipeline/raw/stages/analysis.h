/* Figures taken from a sample of a frame before its stages run. They read a fixed grid of the
 * default crop, so they are quick, and the same on every device. */
#ifndef IMF_PIPELINE_RAW_STAGES_ANALYSIS_H
#define IMF_PIPELINE_RAW_STAGES_ANALYSIS_H

#include "base/raw_frame.h"
#include "pipeline/core/options.h"

/* Whether any stage is prepared from the samples themselves, and so anew for each frame. */
bool imf_options_analyse_frames(const imform_options *options);

/* Of balanced light, in which 1 is the lowest clipping level. */
typedef struct {
    double typical; /* the geometric mean */
    double bright;  /* what one part in 100 exceeds */
} imf_brightness;

imf_brightness imf_measure_brightness(const imf_raw_frame *frame, const double gains[4]);

/* A sample, with black at 0 and white at 1. */
static inline double imf_raw_level(const imf_raw_frame *frame, int x, int y, int channel) {
    const void *row = imf_picture_row(&frame->samples, y);
    const int i = x * frame->samples.channels + channel;
    const double sample = frame->samples.type == IMF_F32 ? ((const float *)row)[i]
                                                         : (float)((const uint16_t *)row)[i];
    const double black = imf_raw_black_at(&frame->info, x, y, channel);
    return (sample - black) / (frame->info.white - black);
}

#endif
