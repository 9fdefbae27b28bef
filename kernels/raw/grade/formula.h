#ifndef IMF_KERNELS_RAW_GRADE_FORMULA_H
#define IMF_KERNELS_RAW_GRADE_FORMULA_H

#include "kernels/raw/grade/grade.h"
#include "kernels/raw/pixel.h"
#include "kernels/raw/places.h"

IMF_FORMULA vfloat imf_highest_of(const vfloat rgb[3]) {
    return vf_max(vf_max(rgb[0], rgb[1]), rgb[2]);
}

IMF_FORMULA vfloat imf_lowest_of(const vfloat rgb[3]) {
    return vf_min(vf_min(rgb[0], rgb[1]), rgb[2]);
}

/* The highest and the lowest colour follow the curve. The third keeps its place between them, and
 * so the hue stays. */
IMF_FORMULA void imf_add_contrast(const imf_grade_constants *k, vfloat rgb[3]) {
    const vfloat high = vf_saturate(imf_highest_of(rgb)), low = vf_saturate(imf_lowest_of(rgb));
    const vfloat rise = k->bend * low * (1 - low) * (low - k->pivot);
    const vfloat chord = (1 + k->pivot) * (high + low) - k->pivot - high * (high + low) - low * low;
    IMF_UNROLL
    for (int c = 0; c < 3; c++)
        rgb[c] += rise + k->bend * chord * (vf_saturate(rgb[c]) - low);
}

/* The grey of the same luminance, for which encoded values count as square roots of light. */
IMF_FORMULA vfloat imf_grey_of(const imf_grade_constants *k, const vfloat rgb[3]) {
    vfloat sum = vf_splat(0);
    IMF_UNROLL
    for (int c = 0; c < 3; c++)
        sum = vf_fma(k->luminance[c], k->encoded ? rgb[c] * rgb[c] : rgb[c], sum);
    return k->encoded ? vf_sqrt(sum) : sum;
}

/* Encoded colours stop where the first reaches 0 or 1, since clipping one would turn the hue. */
IMF_FORMULA void imf_add_saturation(const imf_grade_constants *k, vfloat rgb[3]) {
    const vfloat grey = imf_grey_of(k, rgb), least = vf_splat(1e-6F);
    vfloat factor = vf_splat(k->saturation);
    if (k->encoded && k->saturation > 1) {
        const vfloat down = vf_divide(grey, vf_max(grey - imf_lowest_of(rgb), least));
        const vfloat up = vf_divide(1 - grey, vf_max(imf_highest_of(rgb) - grey, least));
        factor = vf_min(factor, vf_min(down, up));
    }
    IMF_UNROLL
    for (int c = 0; c < 3; c++)
        rgb[c] = vf_mad(factor, rgb[c] - grey, grey);
}

/* Gives the entry below a value, never the last, and returns the share of the next. */
IMF_FORMULA vfloat imf_lookup_place(const imf_lookup_constants *k, int c, vfloat value,
                                    vfloat *entry) {
    const float last = (float)(k->size - 1);
    const vfloat place = imf_within(vf_fma(k->scale[c], value, vf_splat(k->offset[c])), 0, last);
    *entry = vf_min(imf_floor(place), vf_splat(last - 1));
    return place - *entry;
}

IMF_FORMULA void imf_apply_curves(const imf_lookup_constants *k, const float *table,
                                  vfloat rgb[3]) {
    IMF_UNROLL
    for (int c = 0; c < 3; c++) {
        vfloat entry;
        const vfloat share = imf_lookup_place(k, c, rgb[c], &entry);
        const vfloat low = imf_fetch(table + c, 3, vf_splat(0), entry);
        rgb[c] = vf_mad(share, imf_fetch(table + 3 + c, 3, vf_splat(0), entry) - low, low);
    }
}

/* Tetrahedral interpolation. It walks from a cell's first corner to its last, along the axis with
 * the largest share first, so greys meet only the table's greys. */
IMF_FORMULA void imf_apply_cube(const imf_lookup_constants *k, const float *table, vfloat rgb[3]) {
    const float size = (float)k->size, steps[3] = {1, size, size * size};
    vfloat shares[3], first = vf_splat(0);
    IMF_UNROLL
    for (int c = 0; c < 3; c++) {
        vfloat entry;
        shares[c] = imf_lookup_place(k, c, rgb[c], &entry);
        first = vf_fma(steps[c], entry, first);
    }
    const vfloat most = imf_highest_of(shares), least = imf_lowest_of(shares);
    const vfloat middle = shares[0] + shares[1] + shares[2] - most - least;
    vfloat early = vf_splat(steps[2]), late = vf_splat(steps[0]);
    IMF_UNROLL
    for (int c = 1; c < 3; c++) { /* from opposite ends, so that equal shares give different axes */
        early = vf_select(shares[2 - c] == most, vf_splat(steps[2 - c]), early);
        late = vf_select(shares[c] == least, vf_splat(steps[c]), late);
    }
    const vfloat last = first + (steps[0] + steps[1] + steps[2]), none = vf_splat(0);
    IMF_UNROLL
    for (int c = 0; c < 3; c++)
        rgb[c] = (1 - most) * imf_fetch(table + c, 3, none, first) +
                 (most - middle) * imf_fetch(table + c, 3, none, first + early) +
                 (middle - least) * imf_fetch(table + c, 3, none, last - late) +
                 least * imf_fetch(table + c, 3, none, last);
}

/* The whole stage, for the pixels from (x, y) on. */
IMF_FORMULA void imf_grade_pixel(const imf_grade_constants *k, const imf_raw_call *call, int x,
                                 int y) {
    vfloat rgb[3];
    imf_load_pixel(&call->in, x, y, rgb, 3);
    if (k->bend != 0)
        imf_add_contrast(k, rgb);
    if (k->saturation != 1)
        imf_add_saturation(k, rgb);
    IMF_UNROLL
    for (int i = IMF_GRADE_CURVE; i <= IMF_GRADE_SHAPER; i++)
        if (k->lookups[i].size)
            imf_apply_curves(&k->lookups[i], (const float *)call->tables[i], rgb);
    if (k->lookups[IMF_GRADE_CUBE].size)
        imf_apply_cube(&k->lookups[IMF_GRADE_CUBE], (const float *)call->tables[IMF_GRADE_CUBE],
                       rgb);
    IMF_UNROLL
    for (int c = 0; c < 3; c++)
        rgb[c] = k->encoded ? vf_saturate(rgb[c]) : rgb[c];
    imf_store_pixel(&call->out, x, y, rgb, 3);
}

#endif
