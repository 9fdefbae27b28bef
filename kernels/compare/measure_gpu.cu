/* A block measures one tile, and each of its threads one column. */
#include "kernels/compare/perceptual.h"
#include "kernels/compare/pixel.h"
#include "kernels/cuda/launch.cuh"

enum { HALO = IMF_SSIM_WINDOW - 1 };

static __device__ float value_at(const imf_side *side, size_t x, size_t y, int channel) {
    return (float)imf_side_value(side, x, y, channel);
}

static __device__ float delta_e_at(const imf_pair *pair, size_t x, size_t y, float unit) {
    const int step = pair->channels >= 3;
    float a[3], b[3];
    for (int c = 0; c < 3; c++) {
        a[c] = value_at(&pair->a, x, y, c * step);
        b[c] = value_at(&pair->b, x, y, c * step);
    }
    if (pair->same_colour && a[0] == b[0] && a[1] == b[1] && a[2] == b[2])
        return 0;
    return imf_delta_e(imf_lab_of(&pair->a.colour, unit * a[0], unit * a[1], unit * a[2]),
                       imf_lab_of(&pair->b.colour, unit * b[0], unit * b[1], unit * b[2]));
}

static __device__ void add_sums(imf_window_sums *sums, imf_window_sums part) {
    sums->s += part.s;
    sums->d += part.d;
    sums->ss += part.ss;
    sums->dd += part.dd;
}

/* Of the windows whose top left corners lie in column `x`, from `top` to before `bottom`. */
static __device__ double ssim_loss_of_column(const imf_pair *pair, size_t x, size_t top,
                                             size_t bottom, int channel, float unit) {
    imf_window_sums rows[IMF_SSIM_WINDOW] = {};
    double loss = 0;
    for (size_t y = top; y < bottom + HALO && y < pair->height; y++) {
        imf_window_sums row = {};
        for (int i = 0; i < IMF_SSIM_WINDOW; i++) {
            const float a = value_at(&pair->a, x + i, y, channel);
            const float b = value_at(&pair->b, x + i, y, channel);
            const float s = unit * (a + b), d = unit * (a - b);
            add_sums(&row, {s, d, s * s, d * d});
        }
        imf_window_sums window = row;
        for (int i = 0; i < HALO; i++) {
            rows[i] = rows[i + 1];
            add_sums(&window, rows[i]);
        }
        rows[HALO] = row;
        if (y >= top + HALO)
            loss += imf_ssim_loss(window);
    }
    return loss;
}

static __device__ imf_measures measure_column(const imf_pair *pair, size_t x, size_t top) {
    imf_measures sum = imf_no_measures();
    if (x >= pair->width)
        return sum;
    const size_t bottom = IMF_MIN(top + IMF_MEASURE_TILE_HEIGHT, pair->height);
    const float unit = (float)(1 / pair->full_scale);
    for (size_t y = top; y < bottom; y++) {
        imf_measure_pixel(pair, x, y, &sum);
        if (pair->with_colour) {
            const double delta = delta_e_at(pair, x, y, unit);
            sum.delta_e_sum += delta;
            sum.delta_e_max = IMF_MAX(sum.delta_e_max, delta);
        }
    }
    if (pair->with_ssim && x + HALO < pair->width)
        for (int c = 0; c < pair->channels; c++)
            sum.ssim_loss += ssim_loss_of_column(pair, x, top, bottom, c, unit);
    return sum;
}

static __global__ void __launch_bounds__(IMF_MEASURE_TILE_WIDTH)
    measure_tiles(const __grid_constant__ imf_pair pair, imf_measures *tiles) {
    __shared__ imf_measures columns[IMF_MEASURE_TILE_WIDTH];
    const size_t across = imf_measure_tiles_across(&pair);
    columns[threadIdx.x] =
        measure_column(&pair, blockIdx.x % across * IMF_MEASURE_TILE_WIDTH + threadIdx.x,
                       blockIdx.x / across * IMF_MEASURE_TILE_HEIGHT);
    for (unsigned half = IMF_MEASURE_TILE_WIDTH / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            imf_measures_add(&columns[threadIdx.x], &columns[threadIdx.x + half]);
    }
    if (threadIdx.x == 0)
        tiles[blockIdx.x] = columns[0];
}

imf_status imf_measure_gpu(const imf_gpu_stream *stream, const imf_pair *pair, imf_measures *tiles,
                           imf_error *error) {
    const imf_launch_shape shape = {dim3((unsigned)imf_measure_tile_count(pair)),
                                    dim3(IMF_MEASURE_TILE_WIDTH), 0};
    return imf_gpu_launch(stream, measure_tiles, shape, error, *pair, tiles);
}
