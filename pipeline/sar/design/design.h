/* The `prepare` step of compress and backproject: of the ways to reach an accuracy, the one that a
 * sample of tiles and pulses shows to be fastest. The choice does not depend on the thread count.
 */
#ifndef IMF_PIPELINE_SAR_DESIGN_DESIGN_H
#define IMF_PIPELINE_SAR_DESIGN_DESIGN_H

#include "kernels/sar/compress/compress.h"
#include "pipeline/sar/design/error_budget.h"
#include "pipeline/sar/design/step.h"
#include "pipeline/sar/design/tiling.h"

typedef struct {
    double accuracy_db;
    /* A bit for each imf_range_model and imf_lookup that must not be chosen. */
    unsigned barred_models, barred_lookups;
    imf_device compress_device, backproject_device;
    int threads;
    imf_sample_steps sample_steps;
    imf_isa isa;        /* steers only the choice */
    bool without_tiles; /* for a caller that brings its own, or wants only the prediction */
} imf_design_request;

/* What a sample of pairs of tiles and pulses predicts. Times are for one pulse, on one core or a
 * whole GPU. */
typedef struct {
    double backprojection_ns, compression_ns;
    double exact_share; /* of the pairs, those that need float64 */
} imf_prediction;

/* Its pointers lead to host memory. */
typedef struct imf_design {
    imf_design_request request;
    const imf_echoes *echoes;
    bool compresses; /* false for ready profiles */
    imf_range_compression compression;
    imf_backprojection backprojection;
    imf_tiling tiling;
    double margin_db; /* beyond the accuracy asked for */
    imf_error_budget budget;
    double scale; /* 1 over the sum of the weights; under a beam limit, the window's alone */
    imf_prediction survey;
    float *gains;
    uint32_t *order;
    imf_tile *tiles;
} imf_design;

/* imf_design_free must follow, even if this fails. */
imf_status imf_design_create(imf_design *design, const imf_design_request *request,
                             const imf_echoes *echoes, const imf_grid *grid, imf_error *error);
void imf_design_free(imf_design *design);

void imf_design_describe(const imf_design *design, imf_text *text);
/* Only the upsampling and the interpolation. */
void imf_design_describe_profiles(const imf_design *design, imf_text *text);

/* Pulses from `first` on, with their profiles at `profiles`. */
imf_pulse_block imf_block_of(const imf_echoes *echoes, size_t first, size_t count,
                             const imf_complex *profiles);

#endif
