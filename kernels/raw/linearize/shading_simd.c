#include "kernels/raw/linearize/linearize.h"
#include "kernels/raw/linearize/shading_formula.h"

typedef struct {
    imf_shaded_row row;
    int map_count;
    imf_gain_row maps[IMF_GAIN_MAPS_MAX]; /* a map has at most one layer on any row */
} row_shading;

IMF_INLINE vfloat shade(const row_shading *work, int x, vfloat level) {
    vfloat gain = vf_splat(1);
    for (int i = 0; i < work->map_count; i++)
        gain *= imf_gain_at(&work->maps[i], x);
    return imf_shade(&work->row, x, level, gain);
}

void IMF_SIMD(imf_shade_row)(const imf_raw_call *call, const imf_planes *planes, int channel,
                             int y) {
    const imf_linearize_constants *k = call->constants;
    const imf_shading *shading = call->tables[IMF_TABLE_SHADING];
    const int width = call->samples.width;
    const int row = imf_fold(y, call->samples.height, k->pattern_height);
    row_shading work = {imf_shaded_row_of(call, k->pattern_height, channel, row)};
    for (int i = 0; i < shading->layer_count && work.map_count < IMF_GAIN_MAPS_MAX; i++)
        work.map_count += imf_gain_row_of(shading, i, channel, row, &work.maps[work.map_count]);

    const int left = planes->rect.x, right = left + planes->rect.width, end = IMF_MIN(right, width);
    float *values = imf_planes_at(planes, channel, left, y);
    for (int x = left, count; x < right; x += count) {
        /* Beyond the frame's edges it goes pixel by pixel. */
        count = x < 0 || x >= end ? 1 : IMF_MIN(IMF_LANES, end - x);
        const vfloat level = vf_load(values + x - left);
        const vfloat shaded = shade(&work, imf_fold(x, width, k->pattern_width), level);
        vf_store(values + x - left, vf_select(vi_lanes() < count, shaded, level));
    }
}
