#include "kernels/raw/gain/formula.h"

IMF_INLINE void apply(const imf_raw_call *call, int count) {
    const imf_gain_constants k = *(const imf_gain_constants *)call->constants;
    const imf_raw_call held = *call;
    const imf_rect rect = held.out.rect;
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x += IMF_LANES)
            imf_gain_pixel(&k, &held, x, y, count);
}

void IMF_SIMD(imf_gain)(const imf_raw_call *call) {
    if (call->in.count == 3)
        apply(call, 3);
    else if (call->in.count == 4)
        apply(call, 4);
    else
        apply(call, 1);
}
