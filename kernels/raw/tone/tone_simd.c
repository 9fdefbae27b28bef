#include "kernels/raw/pixel.h"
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
    const imf_tone_constants k = *(const imf_tone_constants *)call->constants;
    const imf_planes in = call->in, out = call->out;
    for (int y = out.rect.y; y < out.rect.y + out.rect.height; y++) {
        for (int x = out.rect.x; x < out.rect.x + out.rect.width; x += IMF_FIXED_LANES) {
            imf_linear_pixels pixels;
            IMF_UNROLL
            for (int part = 0; part < IMF_FIXED_VECTORS; part++) {
                imf_load_pixel(&in, x + part * IMF_LANES, y, pixels.rgb[part], 3);
                pixels.extremes[part] = imf_extremes_of(pixels.rgb[part]);
            }
            const vfixed fade = imf_segments_look(&k, &pixels);
            vfixed rgb[3];
            IMF_UNROLL
            for (int plane = 0; plane < 3; plane++)
                rgb[plane] =
                    imf_segments_at(&k.segments, imf_segments_place(&k.segments, &pixels, plane));
            imf_segments_fade(rgb, fade);
            IMF_UNROLL
            for (int plane = 0; plane < 3; plane++)
                vx_store_floats(imf_planes_at(&out, plane, x, y), rgb[plane]);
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
