/* For the simple kernels that give each pixel of a window a thread. */
#ifndef IMF_KERNELS_RAW_PIXEL_GRID_CUH
#define IMF_KERNELS_RAW_PIXEL_GRID_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/raw/kernel.h"

static inline imf_launch_shape imf_pixel_grid(imf_rect rect) {
    return {dim3(IMF_DIV_UP(rect.width, 64), IMF_DIV_UP(rect.height, 8)), dim3(64, 8), 0};
}

/* Returns false in a thread that falls outside the window. */
static __device__ __forceinline__ bool imf_thread_pixel(imf_rect rect, int *x, int *y) {
    *x = rect.x + (int)(blockIdx.x * blockDim.x + threadIdx.x);
    *y = rect.y + (int)(blockIdx.y * blockDim.y + threadIdx.y);
    return *x < rect.x + rect.width && *y < rect.y + rect.height;
}

#endif
