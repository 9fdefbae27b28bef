/* Shading: a dark frame is subtracted from the scaled samples, and a flat field, or gain maps and a
 * radial gain, multiply them. It comes before hot pixels are sought. */
#ifndef IMF_KERNELS_RAW_LINEARIZE_SHADING_H
#define IMF_KERNELS_RAW_LINEARIZE_SHADING_H

#include "kernels/raw/kernel.h"

/* The dark frame and the flat field are NULL or hold [channel][y][x], and then IMF_ROW_SLACK more.
 * The first is a fraction of the range from black to white, and the second a gain. */
enum { IMF_TABLE_SHADING = 1, IMF_TABLE_DARK, IMF_TABLE_FLAT };

/* A gain map for one channel. Its rows are already interpolated to the frame's width, and hold 1
 * for the samples that it leaves alone. */
typedef struct {
    int channel, first_y, end_y, step_y;
    int first_row, rows;
    float origin, spacing; /* the frame's row y lies at its row origin + y * spacing */
} imf_gain_layer;

/* Column x lies origin_x + x * step_x from the centre, where the farthest corner is at 1. */
typedef struct {
    bool present;
    float origin_x, origin_y, step_x, step_y;
    float terms[5];
    bool divides;
} imf_radial_gain;

/* Rows of `stride` floats follow it: first, for each channel and each row of the colour pattern,
 * the levels at which the samples clip, and then the rows of the layers. */
typedef struct {
    int stride, layer_count;
    float clip;       /* the highest value that comes out */
    float dark_scale; /* the dark frame's range over the frame's own */
    imf_radial_gain radial;
    imf_gain_layer layers[IMF_GAIN_MAPS_MAX * IMF_PATTERN_MAX];
} imf_shading;

IMF_BEGIN_C
/* Both work in place, on what linearize has scaled and not yet clipped. */
typedef void imf_shade_row_fn(const imf_raw_call *call, const imf_planes *planes, int channel,
                              int y);
IMF_SIMD_DECLARE(imf_shade_row_fn, imf_shade_row);
IMF_CUDA_FUNCTION(imf_status imf_shade_gpu(const imf_gpu_stream *stream, const imf_raw_call *call,
                                           const imf_planes *planes, imf_error *error));
IMF_END_C

#endif
