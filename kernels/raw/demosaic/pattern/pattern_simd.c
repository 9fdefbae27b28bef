#include "kernels/raw/demosaic/pattern/formula.h"

static void sort_row(const imf_raw_call *call, const imf_pattern_constants *k, int y) {
    const int period = k->period, width = call->in.rect.width, length = IMF_DIV_UP(width, period);
    const float *in = call->in.data + y * call->in.stride;
    for (int phase = 0; phase < period; phase++) {
        float *sorted = call->scratch.data + y * call->scratch.stride + phase * length;
        for (int x = phase; x < width; x += period)
            *sorted++ = in[x];
    }
}

/* A run's last vector spills onto the phases after it, so these go in order. */
static void find_misfits(const imf_raw_call *call, const imf_pattern_constants *k, int y) {
    for (int phase = 0; phase < k->period; phase++) {
        const imf_pattern_run run = imf_pattern_run_of(call, k, phase, y, IMF_PATTERN_REACH);
        for (int i = 0; i < run.count; i += IMF_LANES)
            imf_pattern_find_misfits(&run, i);
    }
}

IMF_INLINE void spread(float *out, vfloat values, int count, int pitch) {
    float lanes[IMF_LANES];
    vf_store(lanes, values);
    for (int lane = 0; lane < count; lane++)
        out[lane * pitch] = lanes[lane];
}

IMF_INLINE void write_row(const imf_raw_call *call, const imf_pattern_constants *k, int y,
                          int models) {
    const int pitch = k->period / k->step;
    for (int phase = k->halo % k->step; phase < k->period; phase += k->step) {
        const imf_pattern_run run = imf_pattern_run_of(call, k, phase, y, k->halo);
        float *out = imf_pattern_output(call, k, &run);
        for (int i = 0; i < run.count; i += IMF_LANES) {
            vfloat weights[IMF_PATTERN_MODELS] = {0};
            if (models > 1)
                imf_pattern_weights(&run, i, weights);
            for (int colour = 0; colour < call->out.count; colour++)
                spread(out + colour * call->out.plane_stride + i * pitch,
                       imf_pattern_colour(&run, i, colour, models, weights),
                       IMF_MIN(IMF_LANES, run.count - i), pitch);
        }
    }
}

void IMF_SIMD(imf_demosaic_pattern)(const imf_raw_call *call) {
    const imf_pattern_constants k = *(const imf_pattern_constants *)call->constants;
    for (int y = 0; y < call->in.rect.height; y++) {
        sort_row(call, &k, y);
        if (k.models > 1 && y >= 2 * IMF_PATTERN_REACH)
            find_misfits(call, &k, y - IMF_PATTERN_REACH);
        if (y < 2 * k.halo || y % k.step)
            continue;
        if (k.models > 1)
            write_row(call, &k, y - k.halo, IMF_PATTERN_MODELS);
        else
            write_row(call, &k, y - k.halo, 1);
    }
}
