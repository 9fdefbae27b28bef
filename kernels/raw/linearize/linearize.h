/* From samples to white-balanced floats, in which black is 0, with hot and dead pixels repaired. */
#ifndef IMF_KERNELS_RAW_LINEARIZE_LINEARIZE_H
#define IMF_KERNELS_RAW_LINEARIZE_LINEARIZE_H

#include "kernels/raw/linearize/shading.h"

typedef struct {
    int pattern_width, pattern_height, black_width, black_height;
    uint8_t pattern[IMF_PATTERN_MAX][IMF_PATTERN_MAX];
    float black[IMF_PATTERN_MAX][IMF_PATTERN_MAX][3];
    float white;
    float gains[4];
    float clip;  /* the highest value that comes out */
    bool shaded; /* see shading.h */

    /* One channel of 16-bit samples whose levels repeat every 2 x 2: the fast case. */
    bool quad;
    float quad_black[2][2], quad_scale[2][2];

    /* The distance at which a site's colour repeats along both axes, at least 2, or 0 if neither
     * hot pixels nor rims are repaired. Table 0 holds an imf_hot_site for each site of the pattern,
     * row by row. */
    int hot_step;
    bool keeps_hot; /* only rims are */
} imf_linearize_constants;

/* The 5 x 5 sites around one site, row by row. */
typedef struct {
    uint32_t same; /* a bit for each of the others that has its colour */
    /* A filter: how far the four adjacent sites stand above the outermost sites of their colours */
    float rise[25];
    uint16_t
        others[3]; /* for each other colour among the inner 3 x 3, a bit for its sites; then 0 */
} imf_hot_site;

/* Whether some site is its own mirror image two away on both sides. */
IMF_INLINE bool imf_is_narrow(int width, int height) {
    return width < 4 || height < 4;
}

/* The position inside 0..size-1 that stands in for `position`, and has the same colour: its mirror
 * image if that keeps the pattern, else the nearest repeat. */
IMF_INLINE int imf_fold(int position, int size, int period) {
    if (position >= 0 && position < size)
        return position;
    if (period > 2)
        return position < 0 ? imf_modulo(position, period)
                            : size - period + imf_modulo(position - size, period);
    const int mirrored = position < 0 ? -position : 2 * size - 2 - position;
    if (mirrored >= 0 && mirrored < size)
        return mirrored;
    const int cycle = IMF_MAX(2 * size - 2, 1), phase = imf_modulo(position, cycle);
    return phase < size ? phase : cycle - phase;
}

/* The black level and the factor for one channel at a position inside the frame. */
IMF_INLINE void imf_linearize_levels(const imf_linearize_constants *k, int channel, int x, int y,
                                     float *black, float *scale) {
    const int colour = k->pattern[y % k->pattern_height][x % k->pattern_width] + channel;
    *black = k->black[y % k->black_height][x % k->black_width][channel];
    *scale = k->gains[colour] / (k->white - *black);
}

IMF_BEGIN_C
/* Both need one plane of scratch to repair hot pixels and rims. */
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_linearize);
IMF_RAW_GPU_KERNEL(imf_linearize_gpu);
IMF_END_C

#endif
