/* Positions here lie inside the frame. */
#ifndef IMF_KERNELS_RAW_LINEARIZE_SHADING_FORMULA_H
#define IMF_KERNELS_RAW_LINEARIZE_SHADING_FORMULA_H

#include "kernels/raw/linearize/vignette.h"

IMF_FORMULA const float *imf_shading_row(const imf_shading *shading, int row) {
    return (const float *)(shading + 1) + (size_t)row * shading->stride;
}

typedef struct {
    const float *above, *below;
    float share; /* of `below` */
} imf_gain_row;

/* Returns false if the layer leaves this row alone. */
IMF_FORMULA bool imf_gain_row_of(const imf_shading *shading, int index, int channel, int y,
                                 imf_gain_row *found) {
    const imf_gain_layer *layer = &shading->layers[index];
    if (layer->channel != channel || y < layer->first_y || y >= layer->end_y ||
        (y - layer->first_y) % layer->step_y != 0)
        return false;
    const float place = layer->origin + (float)y * layer->spacing;
    const float held = IMF_CLAMP(place, 0.0F, (float)(layer->rows - 1));
    const int row = (int)held;
    found->above = imf_shading_row(shading, layer->first_row + row);
    found->below = imf_shading_row(shading, layer->first_row + IMF_MIN(row + 1, layer->rows - 1));
    found->share = held - (float)row;
    return true;
}

IMF_FORMULA vfloat imf_gain_at(const imf_gain_row *row, int x) {
    const vfloat above = vf_load(row->above + x);
    return vf_fma(row->share, vf_load(row->below + x) - above, above);
}

typedef struct {
    const float *ceiling, *dark, *flat;
    float dark_scale, clip;
    const imf_radial_gain *radial; /* NULL without one */
    int y;
} imf_shaded_row;

IMF_FORMULA imf_shaded_row imf_shaded_row_of(const imf_raw_call *call, int pattern_height,
                                             int channel, int y) {
    const imf_shading *shading = (const imf_shading *)call->tables[IMF_TABLE_SHADING];
    const float *dark = (const float *)call->tables[IMF_TABLE_DARK];
    const float *flat = (const float *)call->tables[IMF_TABLE_FLAT];
    const size_t at = ((size_t)channel * call->samples.height + y) * call->samples.width;
    const imf_shaded_row row = {
        imf_shading_row(shading, channel * pattern_height + y % pattern_height),
        dark ? dark + at : NULL,
        flat ? flat + at : NULL,
        shading->dark_scale,
        shading->clip,
        shading->radial.present ? &shading->radial : NULL,
        y};
    return row;
}

/* `gain` is that of the gain maps. A clipped sample stays clipped, or highlights would get a tint.
 * The test for one allows for rounding, and a 16-bit sample just below white still fails it. */
IMF_FORMULA vfloat imf_shade(const imf_shaded_row *row, int x, vfloat level, vfloat gain) {
    const vfloat ceiling = vf_load(row->ceiling + x);
    vfloat value = level;
    if (row->dark)
        value = vf_mad(-row->dark_scale * ceiling, vf_load(row->dark + x), value);
    if (row->flat)
        gain *= vf_load(row->flat + x);
    if (row->radial)
        gain *= imf_radial_gain_at(row->radial, x, row->y);
    value *= gain;
    value = vf_select(level >= 0.999996F * ceiling, vf_max(value, ceiling), value);
    return vf_min(vf_max(value, vf_splat(-1e4F)), vf_splat(row->clip));
}

#endif
