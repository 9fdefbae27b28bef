/* Pictures of a measured pair, in 8-bit RGB. One of their pixels stands for `step` by `step`. */
#ifndef IMF_KERNELS_COMPARE_DRAW_H
#define IMF_KERNELS_COMPARE_DRAW_H

#include "kernels/compare/measure.h"

typedef struct {
    const imf_pair *pair;
    const imf_measures *tiles;
    imf_measures total;
    bool is_picture;
    size_t step;
    imf_isa isa;
    int threads;
} imf_drawing;

/* Black where the sides agree; blue, red and yellow up to the largest difference; white where a
 * pixel is invalid. A reduced map shows each block's worst pixel, so that none gets lost. */
void imf_draw_difference(const imf_drawing *drawing, size_t first_row, const imf_picture *band);
/* A side as it looks, or for data its magnitude over the 50 dB under B's peak. */
void imf_draw_side(const imf_drawing *drawing, const imf_side *side, const imf_picture *picture);

#endif
