#include "kernels/raw/fringes/formula.h"

/* Every lane is worked out as if it were red or blue, and the greens are then kept as they are. */
IMF_INLINE void run_pass(const imf_fringes_constants *k, const imf_raw_call *call, int pass) {
    const imf_planes target = imf_fringes_target(k, call, pass);
    const imf_rect rect = target.rect;
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        const int colour = (y - rect.y) % 2;
        const vint coloured = (vi_lanes() & 1) == colour;
        for (int x = rect.x; x < rect.x + rect.width; x += IMF_LANES)
            vf_store(imf_planes_at(&target, 0, x, y),
                     vf_select(coloured, imf_fringes_pass(k, call, pass, colour, x, y),
                               vf_load(imf_planes_at(&call->in, 0, x, y))));
    }
}

void IMF_SIMD(imf_fringes)(const imf_raw_call *call) {
    const imf_fringes_constants k = *(const imf_fringes_constants *)call->constants;
    const imf_raw_call held = *call;
    run_pass(&k, &held, IMF_FRINGES_GREEN);
    run_pass(&k, &held, IMF_FRINGES_DIFFERENCE);
    run_pass(&k, &held, IMF_FRINGES_RESULT);
}
