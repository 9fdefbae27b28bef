#include "kernels/raw/local/formula.h"

void IMF_SIMD(imf_local)(const imf_raw_call *call) {
    const imf_local_constants k = *(const imf_local_constants *)call->constants;
    const imf_raw_call held = *call;
    const imf_rect rect = held.out.rect;
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x += IMF_LANES)
            imf_local_pixel(&k, &held, x, y);
}
