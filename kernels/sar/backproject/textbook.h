/* Backprojection as a textbook gives it, for monostatic ready profiles: the baseline that speeds
 * are measured against, and in float64 the reference for their errors. The sums are not divided by
 * the weights. */
#ifndef IMF_KERNELS_SAR_TEXTBOOK_H
#define IMF_KERNELS_SAR_TEXTBOOK_H

#include "kernels/sar/backproject/backproject.h"

IMF_BEGIN_C

/* One thread, float64, and the C library's sine and cosine. Gives [count][re, im]. */
void imf_textbook_cpu(const imf_backprojection *constants, const imf_pulse_block *block,
                      const size_t *indices, size_t count, double *values);
/* A thread for each point of the grid. */
IMF_CUDA_FUNCTION(imf_status imf_textbook_gpu(const imf_backprojection *constants,
                                              const imf_pulse_block *block, bool float64,
                                              imf_complex *image, const imf_gpu_stream *stream,
                                              imf_error *error));

IMF_END_C

IMF_INLINE void imf_grid_point(const imf_grid *grid, size_t index, double at[3]) {
    const size_t layer = grid->x.count * grid->y.count;
    at[0] = imf_axis_at(grid->x, index % grid->x.count);
    at[1] = imf_axis_at(grid->y, index % layer / grid->x.count);
    at[2] =
        imf_axis_at(grid->z, index / layer) + (grid->heights ? grid->heights[index % layer] : 0);
    imf_grid_warp(grid, at);
    for (int axis = 0; grid->voxels && axis < 3; axis++)
        at[axis] = grid->voxels[3 * index + axis];
}

#endif
