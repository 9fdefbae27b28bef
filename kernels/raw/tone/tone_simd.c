#include "kernels/raw/tone/formula.h"

IMF_INLINE void map_tones(const imf_raw_call *call, bool look) {
    const imf_tone_constants k = *(const imf_tone_constants *)call->constants;
    const imf_planes in = call->in, out = call->out;
    for (int y = out.rect.y; y < out.rect.y + out.rect.height; y++) {
        const float *source = imf_planes_at(&in, 0, out.rect.x, y);
        float *target = imf_planes_at(&out, 0, out.rect.x, y);
        for (int i = 0; i < out.rect.width; i += IMF_LANES) {
            vfloat rgb[3] = {vf_load(source + i), vf_load(source + in.plane_stride + i),
                             vf_load(source + 2 * in.plane_stride + i)};
            imf_tone_pixel(&k, rgb, look);
            vf_store(target + i, rgb[0]);
            vf_store(target + out.plane_stride + i, rgb[1]);
            vf_store(target + 2 * out.plane_stride + i, rgb[2]);
        }
    }
}

void IMF_SIMD(imf_tone)(const imf_raw_call *call) {
    if (((const imf_tone_constants *)call->constants)->look)
        map_tones(call, true);
    else
        map_tones(call, false);
}
