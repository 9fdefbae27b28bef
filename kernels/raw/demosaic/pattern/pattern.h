/* A demosaic for any repeating pattern: X-Trans, and mosaics of four colours.
 *
 * Every site of the pattern has its own linear filters (design.h), one for each missing colour.
 * The directional method has a set of them for each of several models of the picture, such as "an
 * edge runs along the rows". It blends their results by how well each model predicts the samples
 * nearby from their neighbours. */
#ifndef IMF_KERNELS_RAW_DEMOSAIC_PATTERN_PATTERN_H
#define IMF_KERNELS_RAW_DEMOSAIC_PATTERN_PATTERN_H

#include "kernels/raw/kernel.h"

enum {
    IMF_PATTERN_REACH = 3, /* of a filter */
    IMF_PATTERN_TAPS = 37,
    IMF_PATTERN_MODELS = 6,
    IMF_PATTERN_DIRECTIONAL_HALO = IMF_PATTERN_REACH + 2
};

/* Whether a filter has a tap at this offset. Taps are counted row by row. */
IMF_INLINE bool imf_pattern_has_tap(int dx, int dy) {
    return dx * dx + dy * dy <= 10;
}

typedef struct __attribute__((aligned(16))) {
    float taps[IMF_PATTERN_TAPS][IMF_PATTERN_MODELS];
} imf_pattern_filters;

/* Table 0 holds one for each site of the pattern, row by row. */
typedef struct {
    imf_pattern_filters colours[4];
    imf_pattern_filters misfit; /* the site's own sample, less the model's prediction of it */
    int kept;                   /* the colour that is the site's own sample, or -1 */
} imf_pattern_site;

typedef struct {
    int pattern_width, pattern_height;
    int models; /* 1 or IMF_PATTERN_MODELS */
    int step;   /* 1, or 2 for a picture of half the size */
    int period; /* the least common multiple of `pattern_width` and `step` */
    int halo;
} imf_pattern_constants;

IMF_BEGIN_C
/* They need a plane of scratch, and if they blend models, another for each. */
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_demosaic_pattern);
IMF_RAW_GPU_KERNEL(imf_demosaic_pattern_gpu);
IMF_END_C

#endif
