/* Scaling samples. Values below black stay negative, so that noise still averages to zero. */
#ifndef IMF_KERNELS_RAW_LINEARIZE_LEVELS_H
#define IMF_KERNELS_RAW_LINEARIZE_LEVELS_H

#include "kernels/raw/lanes.h"
#include "kernels/raw/linearize/linearize.h"

IMF_FORMULA vfloat imf_level_lanes(vfloat sample, vfloat black, vfloat scale, float clip) {
    return vf_min((sample - black) * scale, vf_splat(clip));
}

/* Also for float samples, which may hold anything: NaN is taken as black. */
IMF_FORMULA float imf_level(float sample, float black, float scale, float clip) {
    const float value = (sample - black) * scale;
    return __builtin_isnan(value) ? 0 : IMF_CLAMP(value, -1e4F, clip);
}

IMF_FORMULA const void *imf_sample_address(const imf_raw_samples *samples, int x, int y) {
    return (const char *)samples->data + (size_t)(y - samples->rect.y) * samples->stride +
           (size_t)(x - samples->rect.x) * samples->channels * imf_sample_size(samples->type);
}

IMF_FORMULA float imf_sample_value(const void *samples, imf_sample_type type, int index) {
    return type == IMF_F32 ? ((const float *)samples)[index]
                           : (float)((const uint16_t *)samples)[index];
}

/* The value at any position. One whose sample the device does not hold gets some other's. */
IMF_FORMULA float imf_level_at(const imf_raw_samples *samples, const imf_linearize_constants *k,
                               int channel, int x, int y) {
    const imf_rect held = samples->rect;
    x = imf_fold(x, samples->width, k->pattern_width);
    y = imf_fold(y, samples->height, k->pattern_height);
    x = IMF_CLAMP(x, held.x, held.x + held.width - 1);
    y = IMF_CLAMP(y, held.y, held.y + held.height - 1);
    const float sample =
        imf_sample_value(imf_sample_address(samples, x, y), samples->type, channel);
    if (k->quad)
        return imf_level(sample, k->quad_black[y & 1][x & 1], k->quad_scale[y & 1][x & 1], k->clip);
    float black, scale;
    imf_linearize_levels(k, channel, x, y, &black, &scale);
    return imf_level(sample, black, scale, k->clip);
}

#endif
