/* Rows pass through every step as they arrive, so each intermediate is a ring of a few rows that
 * stays in cache. A row holds its even columns and then its odd ones: a vector then has sites of
 * one colour, and the steps that concern only red and blue sites cost half. */
#include "kernels/raw/demosaic/gbtf.h"
#include "kernels/raw/demosaic/gbtf_formula.h"
#include "kernels/raw/shuffle.h"

/* A ring: its first row in the scratch, and its length, a power of two. */
typedef struct {
    int first, length;
} ring;

/* Row 0 and the last are spare, because the sites beside a row's ends are read. */
static const ring MOSAIC = {1, 16}, ROW_DIFFERENCE = {17, 4}, COLUMN_DIFFERENCE = {21, 8},
                  ROW_GRADIENT = {29, 4}, COLUMN_GRADIENT = {33, 8}, ROW_WEIGHT = {41, 4},
                  COLUMN_WEIGHT = {45, 8}, FINAL = {53, 8}, OPPOSITE = {61, 4};

/* The pair of columns at which loops start, and which is aligned in the scratch. So is the first
 * pair of the output, 8 further on. */
enum { FIRST = IMF_GBTF_HALO / 2 - 8 };

/* One row of the input window, counted from its top. */
typedef struct {
    float *scratch;
    ptrdiff_t stride;
    int pairs; /* of columns */
    int y;
    int chroma; /* y & 1: the column of each pair that is red or blue; known when compiling */
} row;

/* The sites `dx` columns right of the red or blue sites of row `r`, and `dy` rows below. */
IMF_INLINE float *sites(row r, ring which, int dx, int dy) {
    const int column = r.chroma + dx;
    return r.scratch + (which.first + ((r.y + dy) & (which.length - 1))) * r.stride +
           (column & 1) * (r.stride / 2) + (column >> 1) - FIRST;
}

IMF_INLINE vfloat at(row r, ring which, int i, int dx, int dy) {
    return vf_load(sites(r, which, dx, dy) + i);
}

/* The sum of the sites at (dx, 0) + (step_x, step_y) and (dx, 0) - (step_x, step_y). */
IMF_INLINE vfloat both(row r, ring which, int i, int dx, int step_x, int step_y) {
    return at(r, which, i, dx - step_x, -step_y) + at(r, which, i, dx + step_x, step_y);
}

/* The green site that shares a pair of columns with each red or blue one. */
IMF_INLINE int green_dx(row r) {
    return 1 - 2 * r.chroma;
}

IMF_INLINE void split(row r, const float *in) {
    for (int aligned = FIRST; aligned < r.pairs; aligned += IMF_LANES) {
        const int i = IMF_MAX(aligned, 0);
        vfloat even, odd;
        vf_load_split(in + 2 * i, &even, &odd);
        vf_store(sites(r, MOSAIC, -r.chroma, 0) + i, even);
        vf_store(sites(r, MOSAIC, 1 - r.chroma, 0) + i, odd);
    }
}

/* (ax, ay) is the axis: (1, 0) or (0, 1). */
IMF_INLINE void find_differences(row r, ring out, int ax, int ay) {
    for (int i = FIRST; i < r.pairs; i += IMF_LANES) {
        vfloat found[2];
        IMF_UNROLL
        for (int green = 0; green < 2; green++) {
            const int dx = green * green_dx(r);
            found[green] =
                imf_gbtf_difference(at(r, MOSAIC, i, dx, 0), both(r, MOSAIC, i, dx, ax, ay),
                                    both(r, MOSAIC, i, dx, 2 * ax, 2 * ay), green);
        }
        vf_store(sites(r, out, 0, 0) + i, found[0]);
        vf_store(sites(r, out, green_dx(r), 0) + i, found[1]);
    }
}

IMF_INLINE vfloat gradient_at(row r, ring differences, int i, int dx, int ax, int ay) {
    return vf_abs(at(r, differences, i, dx - ax, -ay) - at(r, differences, i, dx + ax, ay));
}

IMF_INLINE void find_gradients(row r, ring differences, ring out, int ax, int ay) {
    for (int i = FIRST; i < r.pairs; i += IMF_LANES) {
        const vfloat at_chroma = gradient_at(r, differences, i, 0, ax, ay);
        const vfloat at_green = gradient_at(r, differences, i, green_dx(r), ax, ay);
        vf_store(sites(r, out, 0, 0) + i, at_chroma);
        vf_store(sites(r, out, green_dx(r), 0) + i, at_green);
    }
}

IMF_INLINE void find_weights(row r, ring gradients, ring out, int ax, int ay) {
    for (int i = FIRST; i < r.pairs - 3; i += IMF_LANES) {
        vfloat across[5];
        IMF_UNROLL
        for (int along = -2; along <= 2; along++) {
            const int dx = along * ax, dy = along * ay;
            across[along + 2] = at(r, gradients, i, dx - ay, dy - ax) +
                                at(r, gradients, i, dx, dy) + at(r, gradients, i, dx + ay, dy + ax);
        }
        const vfloat sum = (across[0] + across[1]) + (across[2] + across[3]) + across[4];
        vf_store(sites(r, out, 0, 0) + i, imf_gbtf_weight(sum));
    }
}

IMF_INLINE imf_gbtf_side side_at(row r, ring differences, ring weights, int i, int dx, int dy) {
    return (imf_gbtf_side){at(r, weights, i, 2 * dx, 2 * dy), at(r, differences, i, dx, dy),
                           at(r, differences, i, 2 * dx, 2 * dy)};
}

IMF_INLINE imf_gbtf_axis axis_at(row r, ring differences, ring weights, int i, int ax, int ay) {
    return imf_gbtf_along(at(r, differences, i, 0, 0),
                          side_at(r, differences, weights, i, -ax, -ay),
                          side_at(r, differences, weights, i, ax, ay));
}

IMF_INLINE void find_final(row r) {
    for (int i = FIRST; i < r.pairs - 4; i += IMF_LANES)
        vf_store(sites(r, FINAL, 0, 0) + i,
                 imf_gbtf_blend(axis_at(r, ROW_DIFFERENCE, ROW_WEIGHT, i, 1, 0),
                                axis_at(r, COLUMN_DIFFERENCE, COLUMN_WEIGHT, i, 0, 1)));
}

IMF_INLINE void find_opposite(row r) {
    for (int i = FIRST; i < r.pairs - 5; i += IMF_LANES) {
        const vfloat near = both(r, FINAL, i, -1, 0, 1) + both(r, FINAL, i, 1, 0, 1);
        const vfloat far = (both(r, FINAL, i, -3, 0, 1) + both(r, FINAL, i, 3, 0, 1)) +
                           (both(r, FINAL, i, -1, 0, 3) + both(r, FINAL, i, 1, 0, 3));
        vf_store(sites(r, OPPOSITE, 0, 0) + i, imf_gbtf_opposite(near, far));
    }
}

IMF_INLINE void store_pairs(row r, float *out, vfloat at_chroma, vfloat at_green) {
    vf_store_merged(out, r.chroma ? at_green : at_chroma, r.chroma ? at_chroma : at_green);
}

IMF_INLINE void write_row(row r, const imf_planes *out) {
    const int y = out->rect.y + r.y - IMF_GBTF_HALO, margin = IMF_GBTF_HALO / 2, dx = green_dx(r);
    float *own = imf_planes_at(out, 2 * r.chroma, out->rect.x, y);
    float *green = imf_planes_at(out, 1, out->rect.x, y);
    float *other = imf_planes_at(out, 2 - 2 * r.chroma, out->rect.x, y);
    for (int i = margin; i < r.pairs - margin; i += IMF_LANES) {
        const vfloat chroma_site = at(r, MOSAIC, i, 0, 0), green_site = at(r, MOSAIC, i, dx, 0);
        const vfloat found = chroma_site + at(r, FINAL, i, 0, 0);
        const vfloat opposite = found - at(r, OPPOSITE, i, 0, 0);
        const vfloat own_sum = both(r, FINAL, i, dx, 1, 0) + both(r, OPPOSITE, i, dx, 0, 1);
        const vfloat other_sum = both(r, OPPOSITE, i, dx, 1, 0) + both(r, FINAL, i, dx, 0, 1);
        const int x = 2 * (i - margin);
        store_pairs(r, own + x, chroma_site, imf_gbtf_at_green(green_site, own_sum));
        store_pairs(r, green + x, found, green_site);
        store_pairs(r, other + x, opposite, imf_gbtf_at_green(green_site, other_sum));
    }
}

IMF_INLINE row above(row r, int rows) {
    r.y -= rows;
    r.chroma ^= rows & 1;
    return r;
}

/* Takes in one row, and moves each step on by a row once all that it reads is there. */
IMF_INLINE void advance(const imf_raw_call *call, row r) {
    split(r, imf_planes_at(&call->in, 0, call->in.rect.x, call->in.rect.y + r.y));
    if (r.y >= 5)
        find_differences(above(r, 2), COLUMN_DIFFERENCE, 0, 1);
    if (r.y >= 7)
        find_gradients(above(r, 3), COLUMN_DIFFERENCE, COLUMN_GRADIENT, 0, 1);
    if (r.y >= 11)
        find_weights(above(r, 5), COLUMN_GRADIENT, COLUMN_WEIGHT, 0, 1);
    if (r.y >= 13) {
        find_differences(above(r, 6), ROW_DIFFERENCE, 1, 0);
        find_gradients(above(r, 6), ROW_DIFFERENCE, ROW_GRADIENT, 1, 0);
    }
    if (r.y >= 15) {
        find_weights(above(r, 7), ROW_GRADIENT, ROW_WEIGHT, 1, 0);
        find_final(above(r, 7));
    }
    if (r.y >= 21)
        find_opposite(above(r, 10));
    if (r.y >= 23)
        write_row(above(r, 11), &call->out);
}

void IMF_SIMD(imf_demosaic_gbtf)(const imf_raw_call *call) {
    const imf_planes *scratch = &call->scratch;
    const int pairs = call->in.rect.width / 2;
    for (int y = 1; y < call->in.rect.height - 1; y += 2) {
        advance(call, (row){scratch->data, scratch->stride, pairs, y, 1});
        advance(call, (row){scratch->data, scratch->stride, pairs, y + 1, 0});
    }
}
