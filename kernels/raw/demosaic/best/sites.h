/* Where the passes of best.h keep their results. A "slot" has a value for each pair of columns, and
 * takes half of a row of scratch. Most hold values of the red and blue sites alone. */
#ifndef IMF_KERNELS_RAW_DEMOSAIC_BEST_SITES_H
#define IMF_KERNELS_RAW_DEMOSAIC_BEST_SITES_H

#include "kernels/raw/demosaic/best/best.h"
#include "kernels/raw/demosaic/scratch_lanes.h"

/* In the order of the passes that write them. Later ones take over slots that are done with. A
 * "difference" is green minus the site's own colour. */
enum {
    MOSAIC = 0, /* this and the next two have a second slot, for the green sites */
    ROW_CHANGE = 10,
    COLUMN_CHANGE = 12,

    ROW_WEIGHT = 2,
    COLUMN_WEIGHT,

    ROW_SHARE,         /* of the four directions' weights */
    SMOOTH_DIFFERENCE, /* the estimate for places of little colour */
    PLAIN_OFFSET,      /* from that to the one which green alone gives */
    OWN_DETAIL,        /* which is added to the latter, times the slope */
    GREEN_PRODUCT,     /* summed nearby, their ratio is the slope of green over the own colour */
    GREEN_NORM,

    COLOUR_ENERGY,
    DETAIL_ENERGY,

    DIFFERENCE,
    COLOURFULNESS,

    GREEN = 5,
    OWN_PRODUCT, /* likewise for the own colour over green */
    OWN_NORM,

    OWN_SLOPE,
    VIVIDNESS, /* 0 to 1 */

    OPPOSITE, /* blue at a red site, or red at a blue one */
    OPPOSITE_SLOPE
};

/* A site; on the CPU, a run of sites two columns apart. */
typedef struct {
    float *scratch;
    ptrdiff_t stride, plane_stride;
    int pair, y;
    int column; /* counted from the pair's first; this and `green` are known when compiling */
    int green;
} site;

/* The red or blue site of a pair. `odd` is y & 1. */
IMF_FORMULA site chroma_site(const imf_planes *scratch, int pair, int y, int odd) {
    const site s = {scratch->data, scratch->stride, scratch->plane_stride, pair, y, odd, 0};
    return s;
}

IMF_FORMULA site moved(site s, int dx, int dy) {
    s.column += dx;
    s.y += dy;
    s.green ^= (dx + dy) & 1;
    return s;
}

/* The green site in the same pair as a red or blue one. */
IMF_FORMULA site partner(site s) {
    return moved(s, 1 - 2 * s.column, 0);
}

IMF_FORMULA float *address_of(site s, int slot) {
#ifdef __CUDACC__
    const int row = s.y;
#else
    const int row = s.y & (IMF_BEST_CPU_SCRATCH_ROWS - 1);
#endif
    slot += s.green;
    return s.scratch + (slot / 2 * s.plane_stride + slot % 2 * (s.stride / 2) + row * s.stride) +
           s.pair + (s.column >> 1);
}

IMF_FORMULA vfloat at(site s, int slot, int dx, int dy) {
    return imf_scratch_load(address_of(moved(s, dx, dy), slot));
}

IMF_FORMULA vfloat here(site s, int slot) {
    return at(s, slot, 0, 0);
}

/* The sum at (dx, dy) and (-dx, -dy). */
IMF_FORMULA vfloat both(site s, int slot, int dx, int dy) {
    return at(s, slot, -dx, -dy) + at(s, slot, dx, dy);
}

/* How far the site stands above those two. */
IMF_FORMULA vfloat detail(site s, int slot, int dx, int dy) {
    return here(s, slot) - 0.5F * both(s, slot, dx, dy);
}

IMF_FORMULA vfloat rise(site s, int slot, int dx, int dy) {
    return at(s, slot, dx, dy) - at(s, slot, -dx, -dy);
}

/* The sum over the 3 x 3 sites of the same colour. */
IMF_FORMULA vfloat nearby(site s, int slot) {
    vfloat rows[3];
    IMF_UNROLL
    for (int i = 0; i < 3; i++)
        rows[i] = at(s, slot, 0, 2 * i - 2) + both(moved(s, 0, 2 * i - 2), slot, 2, 0);
    return rows[0] + rows[1] + rows[2];
}

#endif
