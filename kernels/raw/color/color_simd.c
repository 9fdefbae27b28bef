#include "kernels/raw/color/formula.h"

IMF_INLINE void convert(const imf_raw_call *call, int count) {
    const imf_color_constants k = *(const imf_color_constants *)call->constants;
    const imf_planes in = call->in, out = call->out;
    for (int y = out.rect.y; y < out.rect.y + out.rect.height; y++) {
        const float *source = imf_planes_at(&in, 0, out.rect.x, y);
        float *target = imf_planes_at(&out, 0, out.rect.x, y);
        for (int i = 0; i < out.rect.width; i += IMF_LANES) {
            vfloat pixel[4];
            IMF_UNROLL
            for (int plane = 0; plane < count; plane++)
                pixel[plane] = vf_load(source + plane * in.plane_stride + i);
            imf_color_pixel(&k, pixel, count);
            IMF_UNROLL
            for (int plane = 0; plane < 3; plane++)
                vf_store(target + plane * out.plane_stride + i, pixel[plane]);
        }
    }
}

void IMF_SIMD(imf_color)(const imf_raw_call *call) {
    if (call->in.count == 3)
        convert(call, 3);
    else if (call->in.count == 4)
        convert(call, 4);
    else
        convert(call, 1);
}
