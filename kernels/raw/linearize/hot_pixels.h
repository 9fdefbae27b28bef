/* Hot and dead pixels. One stands far above, or far below, every nearby site of its colour while
 * the sites that touch it show nothing: through a lens, however sharp, light and shade spill onto
 * those.
 *
 * The repair fades in rather than switching on, so that rounding cannot make devices disagree. */
#ifndef IMF_KERNELS_RAW_LINEARIZE_HOT_PIXELS_H
#define IMF_KERNELS_RAW_LINEARIZE_HOT_PIXELS_H

#include "kernels/raw/lanes.h"
#include "kernels/raw/linearize/linearize.h"

#define IMF_HOT_RATIO 0.5F  /* of the brightest neighbour, that the excess over it must pass */
#define IMF_HOT_FLOOR 0.02F /* of full scale: above the noise of shadows */
#define IMF_HOT_SPILL 12.0F /* a point of light lifts the adjacent sites by 1/12 of its excess */

/* The same for a dead pixel, whose ratio is of the darkest neighbour. What lies below black does
 * not count, so the floor can be lower. It can lack no more than its neighbours' level, so noise
 * and texture weigh more, and a dark speck is one that dims the adjacent sites by 1/4 of its depth.
 */
#define IMF_DEAD_FLOOR 0.008F
#define IMF_DEAD_SPILL 4.0F

/* A quick test, from the four sites at hot_step, that every pixel which needs repair passes. */
IMF_FORMULA vint imf_hot_suspect(vfloat value, vfloat left, vfloat right, vfloat up, vfloat down,
                                 bool near_edge) {
    /* There one site of each pair may be the pixel's own mirror image. */
    const vfloat highest = near_edge ? vf_max(vf_min(left, right), vf_min(up, down))
                                     : vf_max(vf_max(left, right), vf_max(up, down));
    const vfloat lowest = near_edge ? vf_min(vf_max(left, right), vf_max(up, down))
                                    : vf_min(vf_min(left, right), vf_min(up, down));
    return (value > vf_fma(1 + IMF_HOT_RATIO, highest, vf_splat(0.99F * IMF_HOT_FLOOR))) |
           (vf_max(value, vf_splat(0)) <
            vf_fma(1 - IMF_HOT_RATIO, lowest, vf_splat(-0.99F * IMF_DEAD_FLOOR)));
}

IMF_FORMULA bool imf_hot_near_edge(const imf_raw_samples *samples, imf_rect window, int step) {
    const imf_rect frame = {0, 0, samples->width, samples->height};
    return !imf_rect_contains(frame, imf_rect_grow(window, step));
}

/* Beyond the frame a long pattern repeats, so near an edge the quick test may see only the pixel's
 * own copies, as it may in a narrow frame. Every pixel there is a suspect. */
IMF_FORMULA bool imf_hot_among_copies(const imf_raw_samples *samples, imf_rect window, int step) {
    return (step > 2 || imf_is_narrow(samples->width, samples->height)) &&
           imf_hot_near_edge(samples, window, step);
}

/* Whether a position `offset` away along one axis shows the same site, in the frame's extension. */
IMF_FORMULA bool imf_hot_is_copy(int position, int offset, int size, int period) {
    return imf_fold(position + offset, size, period) == imf_fold(position, size, period);
}

/* A bit for each of the 5 x 5 sites around (x, y) that is a copy of it. */
IMF_FORMULA uint32_t imf_hot_copies(const imf_raw_samples *samples,
                                    const imf_linearize_constants *k, int x, int y) {
    uint32_t columns = 1 << 2, rows = 1 << 10;
    IMF_NO_UNROLL
    for (int i = 0; i < 5; i++) {
        columns |= (uint32_t)imf_hot_is_copy(x, i - 2, samples->width, k->pattern_width) << i;
        rows |= (uint32_t)imf_hot_is_copy(y, i - 2, samples->height, k->pattern_height) << 5 * i;
    }
    return columns * rows;
}

/* The levels between which a pixel's neighbours lie. */
typedef struct {
    float lowest, highest;
} imf_hot_range;

IMF_FORMULA void imf_hot_widen(imf_hot_range *range, float value) {
    range->lowest = IMF_MIN(range->lowest, value);
    range->highest = IMF_MAX(range->highest, value);
}

/* In a long pattern, takes in the four sites that the quick test looks at. */
IMF_FORMULA void imf_hot_add_repeats(const imf_raw_samples *samples,
                                     const imf_linearize_constants *k, const float *centre,
                                     ptrdiff_t stride, int x, int y, imf_hot_range *range) {
    IMF_NO_UNROLL
    for (int offset = -k->hot_step; offset <= k->hot_step; offset += 2 * k->hot_step) {
        if (!imf_hot_is_copy(x, offset, samples->width, k->pattern_width))
            imf_hot_widen(range, centre[offset]);
        if (!imf_hot_is_copy(y, offset, samples->height, k->pattern_height))
            imf_hot_widen(range, centre[offset * stride]);
    }
}

/* How much of the way to its neighbours' mean a pixel goes; at most 0 if it needs no repair. `rise`
 * is that of imf_hot_site. */
IMF_FORMULA float imf_hot_share(float value, imf_hot_range range, float rise) {
    const bool hot = value > range.highest;
    const float excess = hot ? value - range.highest : range.lowest - IMF_MAX(value, 0);
    if (excess <= 0)
        return 0;
    const float bar =
        hot ? IMF_HOT_FLOOR + IMF_HOT_RATIO * range.highest + IMF_HOT_SPILL * IMF_MAX(rise, 0)
            : IMF_DEAD_FLOOR + IMF_HOT_RATIO * range.lowest + IMF_DEAD_SPILL * IMF_MAX(-rise, 0);
    return 4 * (excess - bar) / bar;
}

/* The value of the pixel at (x, y), to which `centre` points, repaired as far as it needs. */
IMF_FORMULA float imf_hot_repair(const imf_raw_samples *samples, const imf_linearize_constants *k,
                                 const imf_hot_site *site, const float *centre, ptrdiff_t stride,
                                 int x, int y) {
    const imf_rect pixel = {x, y, 1, 1};
    uint32_t same = site->same;
    if (imf_hot_near_edge(samples, pixel, 2))
        same &= ~imf_hot_copies(samples, k, x, y);
    imf_hot_range range = {1e30F, 0};
    if (k->hot_step > 2)
        imf_hot_add_repeats(samples, k, centre, stride, x, y, &range);
    float sum = 0, count = 0, rise = 0;
    IMF_UNROLL
    for (int i = 0; i < 25; i++) {
        const float other = centre[(i / 5 - 2) * stride + (i % 5 - 2)];
        rise += site->rise[i] * other;
        if (same >> i & 1) {
            imf_hot_widen(&range, other);
            sum += other;
            count++;
        }
    }
    const float share = count > 0 ? imf_hot_share(*centre, range, rise) : 0;
    if (share <= 0)
        return *centre;
    return *centre + IMF_MIN(share, 1) * (sum / count - *centre);
}

#endif
