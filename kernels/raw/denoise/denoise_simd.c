#include "kernels/raw/denoise/formula.h"

IMF_INLINE void denoise(const imf_raw_call *call, int count) {
    const imf_denoise_constants k = *(const imf_denoise_constants *)call->constants;
    for (int level = 0; level < IMF_DENOISE_LEVELS; level++) {
        const imf_denoise_pass pass = imf_denoise_pass_of(call, level);
        const imf_rect rect = pass.coarse.rect, out = pass.out.rect;
        for (int y = rect.y; y < rect.y + rect.height; y++) {
            for (int x = rect.x; x < rect.x + rect.width; x += IMF_LANES)
                imf_denoise_smooth(&k, &pass, x, y, count);
            if (y < out.y || y >= out.y + out.height)
                continue;
            for (int x = out.x; x < out.x + out.width; x += IMF_LANES)
                imf_denoise_shrink(&k, &pass, x, y, count);
        }
    }
}

void IMF_SIMD(imf_denoise)(const imf_raw_call *call) {
    if (call->in.count == 3)
        denoise(call, 3);
    else if (call->in.count == 4)
        denoise(call, 4);
    else
        denoise(call, 1);
}
