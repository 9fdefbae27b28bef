#include "kernels/raw/demosaic/half/half.h"
#include "kernels/raw/shuffle.h"

void IMF_SIMD(imf_demosaic_half)(const imf_raw_call *call) {
    const imf_half_constants k = *(const imf_half_constants *)call->constants;
    const imf_planes in = call->in, out = call->out;
    for (int y = 0; y < out.rect.height; y++) {
        const float *red_row = in.data + (2 * y + k.red_y) * in.stride;
        const float *blue_row = in.data + (2 * y + 1 - k.red_y) * in.stride;
        float *target = out.data + y * out.stride;
        for (int i = 0; i < out.rect.width; i += IMF_LANES) {
            vfloat red_even, red_odd, blue_even, blue_odd;
            vf_load_split(red_row + 2 * i, &red_even, &red_odd);
            vf_load_split(blue_row + 2 * i, &blue_even, &blue_odd);
            vf_store(target + i, k.red_x ? red_odd : red_even);
            vf_store(target + out.plane_stride + i,
                     0.5F * (k.red_x ? red_even + blue_odd : red_odd + blue_even));
            vf_store(target + 2 * out.plane_stride + i, k.red_x ? blue_even : blue_odd);
        }
    }
}
