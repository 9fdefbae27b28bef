/* The formulas with which both devices cut a chip. */
#ifndef IMF_KERNELS_SAR_AUTOFOCUS_CUT_H
#define IMF_KERNELS_SAR_AUTOFOCUS_CUT_H

#include "kernels/sar/autofocus/chips.h"
#include "kernels/sar/backproject/exact.h"

/* Gives the position and the gain of a chip, and returns the profile's bin under its first tap. */
IMF_INLINE int imf_place_chip(const imf_backprojection *constants, const imf_pulse_block *block,
                              const imf_chip_cutting *cutting, size_t pulse, int point,
                              float *position, float *gain) {
    const imf_look look = imf_look_of(constants, block, pulse);
    const double *at = cutting->points[point];
    const imf_place place = imf_place_exactly(constants, &look, at[0], at[1], at[2],
                                              constants->periodic, true, look.coupled);
    const imf_apertures *apertures = &constants->apertures;
    const bool seen = imf_weigh_exactly(apertures, &look, imf_times_at(apertures, at), at) != 0;
    *position = IMF_CHIP_CENTRE + place.fraction;
    *gain = seen && place.first_tap >= 0 && look.pulse.weight != 0 ? cutting->gain : 0;
    return place.first_tap + imf_taps_before(constants->lookup) - IMF_CHIP_CENTRE;
}

IMF_INLINE imf_complex imf_chip_tap(const imf_backprojection *constants, const imf_complex *profile,
                                    int bin, float gain) {
    imf_complex tap = {0, 0};
    bin = constants->periodic ? bin & (constants->bins - 1) : bin;
    if (gain != 0 && bin >= 0 && bin < constants->bins) {
        tap.re = profile[bin].re * gain;
        tap.im = profile[bin].im * gain;
    }
    return tap;
}

#endif
