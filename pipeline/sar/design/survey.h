/* Predicts the time of a design from a sample of its pairs of tiles and pulses. */
#ifndef IMF_PIPELINE_SAR_DESIGN_SURVEY_H
#define IMF_PIPELINE_SAR_DESIGN_SURVEY_H

#include "kernels/sar/backproject/chart.h"
#include "pipeline/sar/design/design.h"

enum { IMF_SAMPLED_TILES = 32, IMF_SAMPLED_PAIRS = 4 * IMF_SAMPLED_TILES };

typedef struct {
    imf_tile tiles[IMF_SAMPLED_TILES];
    imf_chart charts[IMF_SAMPLED_TILES];
    int count, pairs;
    /* Pair n is of tile n % count and this pulse, which sees it if any that was tried does. */
    size_t pulses[IMF_SAMPLED_PAIRS];
    double seen_share; /* of all pairs */
} imf_tile_sample;

/* Needs only what follows from the data in design->backprojection. */
imf_tile_sample imf_sample_tiles(const imf_tiling *tiling, const imf_design *design);

imf_prediction imf_survey(const imf_design *design, const imf_tile_sample *sample);

/* Nanoseconds for one point and pulse in the usual case: one AVX2 core, or a whole GPU. */
double imf_usual_point_ns(imf_device device);

#endif
