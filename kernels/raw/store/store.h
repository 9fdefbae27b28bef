/* Where a group of stages leaves its pixels: in planes, or rounded and turned in a picture. */
#ifndef IMF_KERNELS_RAW_STORE_STORE_H
#define IMF_KERNELS_RAW_STORE_STORE_H

#include "kernels/raw/kernel.h"

typedef struct {
    char *origin;                           /* channel 0 of the pixel at (rect.x, rect.y) */
    ptrdiff_t step_x, step_y, step_channel; /* in bytes; the first two may be negative */
    imf_rect rect;
    int channels;
    imf_sample_type type;
    bool planar;     /* float planes; otherwise a picture's interleaved rows */
    bool transposed; /* the picture's rows run along y */
    bool clamp;      /* floats too are kept within 0..1 */
} imf_destination;

IMF_INLINE char *imf_destination_at(const imf_destination *destination, int x, int y) {
    return destination->origin + (x - destination->rect.x) * destination->step_x +
           (y - destination->rect.y) * destination->step_y;
}

/* Whether it is a picture whose rows run as the frame's do. */
IMF_INLINE bool imf_destination_is_upright(const imf_destination *destination) {
    return !destination->planar && !destination->transposed && destination->step_x > 0;
}

IMF_INLINE imf_destination imf_destination_of_planes(const imf_planes *planes) {
    const ptrdiff_t size = sizeof(float);
    const imf_destination destination = {(char *)planes->data,
                                         size,
                                         size * planes->stride,
                                         size * planes->plane_stride,
                                         planes->rect,
                                         planes->count,
                                         IMF_F32,
                                         true,
                                         false,
                                         false};
    return destination;
}

/* Stores all of `in`, and not a byte more. `spare` has room for it with its sides exchanged too. */
typedef void imf_store_fn(const imf_planes *in, const imf_destination *destination, float *spare);

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_store_fn, imf_store);
/* Fills the destination from planes that cover it. */
IMF_CUDA_FUNCTION(imf_status imf_store_gpu(const imf_gpu_stream *stream, const imf_planes *in,
                                           const imf_destination *destination, imf_error *error));
IMF_END_C

#endif
