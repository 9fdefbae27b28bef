#include "kernels/raw/linearize/levels.h"
#include "kernels/raw/linearize/rims.h"
#include "kernels/raw/linearize/sample_test.h"
#include "kernels/raw/shuffle.h"

/* A run of samples inside the frame. */
typedef struct {
    const void *samples;
    int x, y, count;
} span;

IMF_INLINE vfloat alternate(const float pair[2], int x) {
    return vf_select(((vi_lanes() + x) & 1) != 0, vf_splat(pair[1]), vf_splat(pair[0]));
}

/* The span has at least IMF_LANES samples, and nothing past its end is read. */
static void scale_quad_span(const imf_linearize_constants *k, span run, size_t stride, float *out) {
    const uint16_t *samples = run.samples;
    const float *blacks = k->quad_black[run.y & 1], *scales = k->quad_scale[run.y & 1];
    const vfloat black = alternate(blacks, run.x), scale = alternate(scales, run.x);
    const float clip = k->clip;
    const int last = run.count - IMF_LANES;
    for (int i = 0; i < last; i += IMF_LANES) {
        /* A tile's rows are too short for the processor to see the pattern. */
        __builtin_prefetch((const char *)(samples + i) + stride);
        vf_store(out + i, imf_level_lanes(vf_load_u16(samples + i), black, scale, clip));
    }
    vf_store(out + last,
             imf_level_lanes(vf_load_u16(samples + last), alternate(blacks, run.x + last),
                             alternate(scales, run.x + last), clip));
}

static void scale_any_span(const imf_raw_samples *samples, const imf_linearize_constants *k,
                           span run, int channel, float *out) {
    const int period = k->pattern_width * k->black_width;
    for (int first = 0; first < IMF_MIN(period, run.count); first++) {
        float black, scale;
        imf_linearize_levels(k, channel, run.x + first, run.y, &black, &scale);
        for (int i = first; i < run.count; i += period) {
            const float sample =
                imf_sample_value(run.samples, samples->type, i * samples->channels + channel);
            out[i] = imf_level(sample, black, scale, k->clip);
        }
    }
}

static void scale_row(const imf_raw_samples *samples, const imf_linearize_constants *k,
                      const imf_planes *planes, int channel, int y) {
    const int left = planes->rect.x, right = left + planes->rect.width;
    const int begin = IMF_CLAMP(0, left, right), end = IMF_CLAMP(samples->width, left, right);
    float *out = imf_planes_at(planes, channel, left, y);
    for (int x = left; x < begin; x++)
        out[x - left] = imf_level_at(samples, k, channel, x, y);
    for (int x = end; x < right; x++)
        out[x - left] = imf_level_at(samples, k, channel, x, y);
    if (begin >= end)
        return;
    const int row = imf_fold(y, samples->height, k->pattern_height);
    const span run = {imf_sample_address(samples, begin, row), begin, row, end - begin};
    const size_t ahead = row + 4 < samples->rect.y + samples->rect.height ? 4 : 0;
    if (k->quad && run.count >= IMF_LANES)
        scale_quad_span(k, run, ahead * samples->stride, out + (begin - left));
    else
        scale_any_span(samples, k, run, channel, out + (begin - left));
}

static void level_row(const imf_raw_call *call, const imf_planes *planes, int channel, int y) {
    const imf_linearize_constants *k = call->constants;
    scale_row(&call->samples, k, planes, channel, y);
    if (k->shaded)
        IMF_SIMD(imf_shade_row)(call, planes, channel, y);
}

/* Looks closely at the suspects in the vector that starts at (x, y). */
__attribute__((noinline)) static void repair_suspects(const imf_raw_call *call, vint suspects,
                                                      int x, int y) {
    const imf_planes *scaled = &call->scratch;
    const int count = IMF_MIN(IMF_LANES, call->out.rect.x + call->out.rect.width - x);
    for (int lane = 0; lane < count; lane++)
        if (suspects[lane])
            *imf_planes_at(&call->out, 0, x + lane, y) =
                imf_repair_site(&call->samples, call->constants, call->tables[0],
                                imf_planes_at(scaled, 0, x + lane, y), scaled->stride, x + lane, y);
}

IMF_INLINE void repair_row(const imf_raw_call *call, int y, int step, bool near_edge) {
    const imf_rect rect = call->out.rect;
    const float *in = imf_planes_at(&call->scratch, 0, rect.x, y);
    const float *up = in - step * call->scratch.stride, *down = in + step * call->scratch.stride;
    const ptrdiff_t two_rows = 2 * call->scratch.stride;
    float *out = imf_planes_at(&call->out, 0, rect.x, y);
    for (int i = 0; i < rect.width; i += IMF_LANES) {
        const imf_rect lanes = {rect.x + i, y, IMF_LANES, 1};
        const bool at_edge = near_edge && imf_hot_near_edge(&call->samples, lanes, step);
        const vfloat value = vf_load(in + i);
        vint suspects = imf_hot_suspect(value, vf_load(in + i - step), vf_load(in + i + step),
                                        vf_load(up + i), vf_load(down + i), at_edge);
        if (__builtin_expect(vi_any(value > IMF_RIM_LEVEL), 0))
            suspects |= imf_rim_suspect(value, vf_load(in + i - 2), vf_load(in + i + 2),
                                        vf_load(in + i - two_rows), vf_load(in + i + two_rows));
        if (at_edge && imf_hot_among_copies(&call->samples, lanes, step))
            suspects = vi_splat(-1);
        vf_store(out + i, value);
        if (__builtin_expect(vi_any(suspects), 0))
            repair_suspects(call, suspects, rect.x + i, y);
    }
}

#ifdef IMF_HAS_SAMPLE_TEST

__attribute__((noinline)) static void repair_from_samples(const imf_raw_call *call,
                                                          uint32_t suspects, int first_x, int y) {
    const imf_linearize_constants *k = call->constants;
    for (; suspects; suspects &= suspects - 1) {
        const int x = first_x + __builtin_ctz(suspects) / 2;
        float around[25];
        for (int row = 0; row < 5; row++) {
            const uint16_t *samples = imf_sample_address(&call->samples, x - 2, y + row - 2);
            const float *black = k->quad_black[(y + row) & 1],
                        *scale = k->quad_scale[(y + row) & 1];
            for (int i = 0; i < 5; i++) {
                const float value = ((float)samples[i] - black[(x + i) & 1]) * scale[(x + i) & 1];
                around[5 * row + i] = IMF_MIN(value, k->clip);
            }
        }
        *imf_planes_at(&call->out, 0, x, y) =
            imf_repair_site(&call->samples, k, call->tables[0], around + 12, 5, x, y);
    }
}

static void linearize_interior(const imf_raw_call *call) {
    const imf_linearize_constants *k = call->constants;
    const imf_rect rect = call->out.rect, held = call->samples.rect;
    const ptrdiff_t stride = (ptrdiff_t)(call->samples.stride / sizeof(uint16_t));
    const imf_sample_bar bars[2] = {imf_sample_bar_at(k, rect.x, 0),
                                    imf_sample_bar_at(k, rect.x, 1)};
    const float clip = k->clip;
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        const uint16_t *samples = imf_sample_address(&call->samples, rect.x, y);
        const uint16_t *ahead = samples + IMF_MIN(6, held.y + held.height - 1 - y) * stride;
        const vfloat black = alternate(k->quad_black[y & 1], rect.x);
        const vfloat scale = alternate(k->quad_scale[y & 1], rect.x);
        float *out = imf_planes_at(&call->out, 0, rect.x, y);
        for (int i = 0; i < rect.width; i += IMF_TESTED_SAMPLES) {
            __builtin_prefetch(ahead + i);
            for (int j = 0; j < IMF_TESTED_SAMPLES; j += IMF_LANES)
                vf_store(out + i + j,
                         imf_level_lanes(vf_load_u16(samples + i + j), black, scale, clip));
            const uint32_t suspects = imf_sample_suspects(samples + i, stride, bars[y & 1]);
            if (__builtin_expect(suspects != 0, 0))
                repair_from_samples(call, suspects, rect.x + i, y);
        }
    }
}

#endif

void IMF_SIMD(imf_linearize)(const imf_raw_call *call) {
    const imf_linearize_constants *k = call->constants;
    const imf_rect rect = call->out.rect;
    const int step = k->hot_step;
    if (!step) {
        for (int y = rect.y; y < rect.y + rect.height; y++)
            for (int channel = 0; channel < call->out.count; channel++)
                level_row(call, &call->out, channel, y);
        return;
    }
#ifdef IMF_HAS_SAMPLE_TEST
    const imf_rect read = {rect.x, rect.y, IMF_ROUND_UP(rect.width, IMF_TESTED_SAMPLES),
                           rect.height};
    if (k->quad && !k->shaded && imf_rect_contains(call->samples.rect, imf_rect_grow(read, step))) {
        linearize_interior(call);
        return;
    }
#endif
    const bool near_edge = imf_hot_near_edge(&call->samples, rect, step);
    for (int y = rect.y - 2 * step; y < rect.y + rect.height; y++) {
        level_row(call, &call->scratch, 0, y + step);
        if (y >= rect.y && near_edge)
            repair_row(call, y, step, true);
        else if (y >= rect.y)
            repair_row(call, y, step, false);
    }
}
