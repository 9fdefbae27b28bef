/* The rims of clipped areas. White balance leaves red and blue there far above green, and at a
 * sharp edge demosaicing carries that purple into the shadow, where nothing marks it as clipped. So
 * the sites of a white highlight that border on shadow are cut off where the first colour clips. */
#ifndef IMF_KERNELS_RAW_LINEARIZE_RIMS_H
#define IMF_KERNELS_RAW_LINEARIZE_RIMS_H

#include "kernels/raw/linearize/hot_pixels.h"

#define IMF_RIM_LEVEL 1.02F /* clear of the first clipping level, whatever the rounding */
#define IMF_RIM_SHADOW 0.8F /* below this a site two away makes an edge */

/* A quick test, from the four sites two away, that every pixel on a rim passes. */
IMF_FORMULA vint imf_rim_suspect(vfloat value, vfloat left, vfloat right, vfloat up, vfloat down) {
    const vfloat lowest = vf_min(vf_min(left, right), vf_min(up, down));
    return (value > IMF_RIM_LEVEL) & (lowest < IMF_RIM_SHADOW);
}

/* The least of the other colours, each at its brightest in the 3 x 3 sites around `centre`. */
IMF_FORMULA float imf_rim_whiteness(const imf_hot_site *site, const float *centre,
                                    ptrdiff_t stride) {
    float least = 1;
    for (int colour = 0; colour < 3 && site->others[colour]; colour++) {
        float brightest = 0;
        IMF_UNROLL
        for (int i = 0; i < 9; i++)
            if (site->others[colour] >> i & 1)
                brightest = IMF_MAX(brightest, centre[(i / 3 - 1) * stride + (i % 3 - 1)]);
        least = IMF_MIN(least, brightest);
    }
    return least;
}

/* The value of a suspect of either kind at (x, y), to which `centre` points. */
IMF_FORMULA float imf_repair_site(const imf_raw_samples *samples, const imf_linearize_constants *k,
                                  const imf_hot_site *sites, const float *centre, ptrdiff_t stride,
                                  int x, int y) {
    const imf_hot_site *site = &sites[imf_modulo(y, k->pattern_height) * k->pattern_width +
                                      imf_modulo(x, k->pattern_width)];
    const float value =
        k->keeps_hot ? *centre : imf_hot_repair(samples, k, site, centre, stride, x, y);
    if (value <= IMF_RIM_LEVEL)
        return value;
    const float across = IMF_MIN(centre[-2], centre[2]);
    const float along = IMF_MIN(centre[-2 * stride], centre[2 * stride]);
    const float edge = (IMF_RIM_SHADOW - IMF_MIN(across, along)) * (1 / 0.3F);
    const float white = (imf_rim_whiteness(site, centre, stride) - 0.8F) * (1 / 0.15F);
    return value - IMF_CLAMP(edge, 0, 1) * IMF_CLAMP(white, 0, 1) * (value - IMF_RIM_LEVEL);
}

#endif
