/* From a camera's colour data and the user's options to white-balance gains and one matrix. */
#ifndef IMF_PIPELINE_RAW_SOURCES_COLOUR_MODEL_H
#define IMF_PIPELINE_RAW_SOURCES_COLOUR_MODEL_H

#include "base/raw_frame.h"
#include "io/colour_space.h"
#include "pipeline/core/options.h"

/* --wb, --color and the user's own matrix. */
extern const imf_param_group imf_params_colour;

typedef struct {
    double gains[4]; /* one a camera colour, on samples that run from 0 to 1 */
    /* Balanced camera colours to the space's linear RGB. Each row sums to 1: grey stays grey. */
    double matrix[3][4];
    imf_colour_space space;
    double to_prophoto[3][4]; /* the same into ProPhoto RGB, if the frame has a gain table */
} imf_colour_solution;

/* Reads the frame's samples only for --wb auto and --wb-area, and then those of its crop, which the
 * caller has narrowed to that area. */
imf_status imf_colour_solve(const imform_options *options, const imf_raw_frame *frame,
                            const imf_warnings *warnings, imf_colour_solution *solution,
                            imf_error *error);

#endif
