#include "kernels/raw/tone/formula.h"
#include "kernels/raw/tone/segments.h"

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

#ifdef IMF_HAS_FIXED
static void map_by_segments(const imf_raw_call *call) {
    const imf_segment_constants k = ((const imf_tone_constants *)call->constants)->segments;
    const imf_rect rect = call->out.rect;
    for (int row = 0; row < 3 * rect.height; row++) {
        const float *source = imf_planes_at(&call->in, row % 3, rect.x, rect.y + row / 3);
        float *target = imf_planes_at(&call->out, row % 3, rect.x, rect.y + row / 3);
        for (int i = 0; i < rect.width; i += IMF_FIXED_LANES) {
            vint places[IMF_FIXED_VECTORS];
            for (int part = 0; part < IMF_FIXED_VECTORS; part++)
                places[part] = imf_segments_place(&k, vf_load(source + i + part * IMF_LANES));
            vx_store_floats(target + i, imf_segments_at(&k, vx_narrow(places)));
        }
    }
}
#endif

void IMF_SIMD(imf_tone)(const imf_raw_call *call) {
    const imf_tone_constants *k = call->constants;
#ifdef IMF_HAS_FIXED
    if (k->segments.usable) {
        map_by_segments(call);
        return;
    }
#endif
    if (k->look)
        map_tones(call, true);
    else
        map_tones(call, false);
}
