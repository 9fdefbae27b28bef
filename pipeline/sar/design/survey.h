/* Predicts the time of a design from a sample of its pairs of tiles and pulses. */
#ifndef IMF_PIPELINE_SAR_DESIGN_SURVEY_H
#define IMF_PIPELINE_SAR_DESIGN_SURVEY_H

#include "pipeline/sar/design/design.h"

enum { IMF_SAMPLED_TILES = 32 };

typedef struct {
    imf_tile tiles[IMF_SAMPLED_TILES];
    int count;
} imf_tile_sample;

imf_tile_sample imf_sample_tiles(const imf_tiling *tiling, const imf_backprojection *constants);

/* Nanoseconds a pulse, for both stages. Only the order of two designs matters. */
double imf_survey(const imf_design *design, const imf_tile_sample *sample, double *exact_share);

/* Nanoseconds for one point and pulse in the usual case: one AVX2 core, or a whole GPU. */
double imf_usual_point_ns(imf_device device);

#endif
