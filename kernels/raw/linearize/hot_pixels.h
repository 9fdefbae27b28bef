/* Hot pixels. One stands far above every nearby site of its colour while the sites that touch it
 * show nothing: light from a lens, however sharp, spills onto those.
 *
 * The repair fades in rather than switching on, so that rounding cannot make devices disagree. */
#ifndef IMF_KERNELS_RAW_LINEARIZE_HOT_PIXELS_H
#define IMF_KERNELS_RAW_LINEARIZE_HOT_PIXELS_H

#include "kernels/raw/lanes.h"
#include "kernels/raw/linearize/linearize.h"

#define IMF_HOT_RATIO 0.5F  /* of the brightest neighbour, that the excess over it must pass */
#define IMF_HOT_FLOOR 0.02F /* of full scale: above the noise of shadows */
#define IMF_HOT_SPILL 12.0F /* a point of light lifts the adjacent sites by 1/12 of its excess */

/* A quick test, from the four sites at hot_step, that every pixel which needs repair passes. */
IMF_FORMULA vint imf_hot_suspect(vfloat value, vfloat left, vfloat right, vfloat up, vfloat down,
                                 bool near_edge) {
    /* There one site of each pair may be the pixel's own mirror image. */
    const vfloat highest = near_edge ? vf_max(vf_min(left, right), vf_min(up, down))
                                     : vf_max(vf_max(left, right), vf_max(up, down));
    return value >
           vf_fma(1 + IMF_HOT_RATIO, vf_max(highest, vf_splat(0)), vf_splat(0.99F * IMF_HOT_FLOOR));
}

IMF_FORMULA bool imf_hot_near_edge(const imf_raw_samples *samples, imf_rect window, int step) {
    const imf_rect frame = {0, 0, samples->width, samples->height};
    return !imf_rect_contains(frame, imf_rect_grow(window, step));
}

/* Whether the site at (dx, dy) from (x, y) is a copy of it, made by extending the frame. */
IMF_FORMULA bool imf_hot_is_copy(const imf_raw_samples *samples, const imf_linearize_constants *k,
                                 int x, int y, int dx, int dy) {
    return imf_fold(x + dx, samples->width, k->pattern_width) ==
               imf_fold(x, samples->width, k->pattern_width) &&
           imf_fold(y + dy, samples->height, k->pattern_height) ==
               imf_fold(y, samples->height, k->pattern_height);
}

/* The value of the pixel at (x, y), to which `centre` points, repaired as far as it needs. */
IMF_FORMULA float imf_hot_repair(const imf_raw_samples *samples, const imf_linearize_constants *k,
                                 const imf_hot_site *sites, const float *centre, ptrdiff_t stride,
                                 int x, int y) {
    const imf_hot_site *site = &sites[imf_modulo(y, k->pattern_height) * k->pattern_width +
                                      imf_modulo(x, k->pattern_width)];
    const imf_rect pixel = {x, y, 1, 1};
    const int step = k->hot_step;
    const bool near_edge = imf_hot_near_edge(samples, pixel, step);
    float highest = 0, sum = 0, count = 0, rise = 0;
    for (int dy = -2, i = 0; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++, i++) {
            const float other = centre[dy * stride + dx];
            rise += site->rise[i] * other;
            if (!(site->same >> i & 1) || (near_edge && imf_hot_is_copy(samples, k, x, y, dx, dy)))
                continue;
            highest = IMF_MAX(highest, other);
            sum += other;
            count++;
        }
    }
    for (int side = 0; side < 4 && step > 2; side++) {
        const int reach = side & 1 ? step : -step;
        const int dx = side & 2 ? reach : 0, dy = reach - dx;
        if (!near_edge || !imf_hot_is_copy(samples, k, x, y, dx, dy))
            highest = IMF_MAX(highest, centre[dy * stride + dx]);
    }
    const float bar = IMF_HOT_FLOOR + IMF_HOT_RATIO * highest + IMF_HOT_SPILL * IMF_MAX(rise, 0);
    const float over = *centre - highest - bar;
    if (over <= 0 || count == 0)
        return *centre;
    const float share = 4 * over / bar;
    return *centre + IMF_MIN(share, 1) * (sum / count - *centre);
}

#endif
