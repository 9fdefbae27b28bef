#include "kernels/raw/linearize/linearize.h"
#include "kernels/raw/linearize/shading_formula.h"
#include "kernels/raw/pixel_grid.cuh"

static __global__ void shade_kernel(const __grid_constant__ imf_raw_call call,
                                    const __grid_constant__ imf_planes planes, int pattern_width,
                                    int pattern_height) {
    int x, y;
    if (!imf_thread_pixel(planes.rect, &x, &y))
        return;
    const imf_shading *shading = (const imf_shading *)call.tables[IMF_TABLE_SHADING];
    const int column = imf_fold(x, call.samples.width, pattern_width);
    const int row = imf_fold(y, call.samples.height, pattern_height);
    for (int channel = 0; channel < planes.count; channel++) {
        float gain = 1;
        for (int i = 0; i < shading->layer_count; i++) {
            imf_gain_row map;
            if (imf_gain_row_of(shading, i, channel, row, &map))
                gain *= imf_gain_at(&map, column);
        }
        const imf_shaded_row shaded = imf_shaded_row_of(&call, pattern_height, channel, row);
        float *value = imf_planes_at(&planes, channel, x, y);
        *value = imf_shade(&shaded, column, *value, gain);
    }
}

imf_status imf_shade_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                         const imf_planes *planes, imf_error *error) {
    const imf_linearize_constants *k = (const imf_linearize_constants *)call->constants;
    return imf_gpu_launch(stream, shade_kernel, imf_pixel_grid(planes->rect), error, *call, *planes,
                          k->pattern_width, k->pattern_height);
}
