/* Finds the filters of pattern.h for a pattern, by kriging: each is the linear estimate with the
 * least expected error under a model of the picture, among those that keep any flat colour. */
#ifndef IMF_KERNELS_RAW_DEMOSAIC_PATTERN_DESIGN_H
#define IMF_KERNELS_RAW_DEMOSAIC_PATTERN_DESIGN_H

#include "kernels/raw/demosaic/pattern/pattern.h"

typedef enum {
    IMF_PATTERN_SEPARATE,   /* each colour from its own sites alone */
    IMF_PATTERN_LINEAR,     /* all colours share their fine detail */
    IMF_PATTERN_HALF,       /* the mean of that over the 2 x 2 sites that start at a site */
    IMF_PATTERN_DIRECTIONAL /* IMF_PATTERN_MODELS sets of filters */
} imf_pattern_method;

/* Fills in a zeroed `sites`. Returns false if some site has no sample of a colour within reach. */
bool imf_pattern_design(const imf_raw_info *info, imf_pattern_method method,
                        imf_pattern_site *sites);

#endif
