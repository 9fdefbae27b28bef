/* Measures how one array of pixels differs from another, the reference. Each tile gets sums of its
 * own, which are added in a fixed order, so the figures do not depend on the number of threads. */
#ifndef IMF_KERNELS_COMPARE_MEASURE_H
#define IMF_KERNELS_COMPARE_MEASURE_H

#include "kernels/cpu/isa.h"
#include "kernels/cuda/gpu.h"

enum {
    IMF_MEASURE_TILE_WIDTH = 256,
    IMF_MEASURE_TILE_HEIGHT = 64,
    IMF_MEASURE_MOST_CHANNELS = 16,
    IMF_SSIM_MOST_CHANNELS = 4,
    IMF_SSIM_WINDOW = 7
};

/* The first three equal imf_sample_type's. */
typedef enum { IMF_VALUE_U8, IMF_VALUE_U16, IMF_VALUE_F32, IMF_VALUE_F64 } imf_value_type;

/* From samples to CIE XYZ, each divided by the white's. */
typedef struct {
    const float *linear; /* the light of steps + 1 samples from 0 to full scale */
    int steps;
    float to_xyz[3][3];
} imf_lab_model;

typedef struct {
    const void *data;
    imf_value_type type;
    size_t pixel_step, row_step; /* in samples; the channels of a pixel are neighbours */
    double scale;                /* from its samples to the units that both sides share */
    imf_lab_model colour;        /* for CIEDE2000 only */
} imf_side;

typedef struct {
    imf_side a, b;
    size_t width, height;
    int channels;
    bool is_complex;   /* then the two channels are a real and an imaginary part */
    double threshold;  /* a pixel counts as differing beyond this */
    double full_scale; /* for SSIM and CIEDE2000 */
    bool with_ssim;    /* needs both sides of at least IMF_SSIM_WINDOW, and few enough channels */
    bool with_colour;  /* of the first three channels, or of the first if there are fewer */
    bool same_colour;  /* equal samples are equal colours */
} imf_pair;

/* Starts zeroed. Sums run over the samples of the valid pixels; a complex number is one sample.
 * Places are y * width + x, and the first in that order where there is a choice. */
typedef struct {
    double max_abs, sum_abs;
    double error_energy, b_energy, b_peak;
    uint64_t worst; /* the place of max_abs */
    uint64_t differing;
    uint64_t invalid, first_invalid; /* pixels with a NaN, or an infinity on one side only */

    double ssim_loss; /* 1 - SSIM, over the channels and the windows that lie inside */
    double delta_e_sum, delta_e_max;

    double a_energy, cross_re, cross_im; /* complex only; cross is a times the conjugate of b */
    double phase_energy, phase_weight;   /* |cross| arg(cross)^2, and |cross| */
} imf_measures;

IMF_INLINE size_t imf_value_size(imf_value_type type) {
    return (size_t)1 << type;
}

IMF_INLINE size_t imf_measure_tiles_across(const imf_pair *pair) {
    return IMF_DIV_UP(pair->width, (size_t)IMF_MEASURE_TILE_WIDTH);
}

IMF_INLINE size_t imf_measure_tile_count(const imf_pair *pair) {
    return imf_measure_tiles_across(pair) *
           IMF_DIV_UP(pair->height, (size_t)IMF_MEASURE_TILE_HEIGHT);
}

IMF_BEGIN_C

/* These fill one imf_measures a tile. For the GPU, all pointers are the device's. */
void imf_measure_cpu(const imf_pair *pair, imf_isa isa, int threads, imf_measures *tiles);
IMF_CUDA_FUNCTION(imf_status imf_measure_gpu(const imf_gpu_stream *stream, const imf_pair *pair,
                                             imf_measures *tiles, imf_error *error));
imf_measures imf_measures_total(const imf_measures *tiles, size_t count);

typedef imf_measures imf_measure_tile_fn(const imf_pair *pair, size_t left, size_t top);
IMF_SIMD_DECLARE(imf_measure_tile_fn, imf_measure_tile);

/* Grades the pixels of one row of a tile: 0 if they do not differ, 1 to IMF_HEAT_MOST by the square
 * root of their share of `max_abs`, and IMF_HEAT_INVALID. */
enum { IMF_HEAT_MOST = 254, IMF_HEAT_INVALID = 255 };
typedef void imf_heat_fn(const imf_pair *pair, size_t left, size_t y, double max_abs,
                         uint8_t *heat);
IMF_SIMD_DECLARE(imf_heat_fn, imf_heat_of_row);

IMF_END_C

#endif
