/* What every camera kernel is given: windows of float planes, and its constants.
 *
 * A frame is extended beyond its edges when its samples are first read. Every later kernel finds
 * its whole input window filled in, and so has no borders to handle. */
#ifndef IMF_KERNELS_RAW_KERNEL_H
#define IMF_KERNELS_RAW_KERNEL_H

#include "base/raw_frame.h"
#include "kernels/cpu/isa.h"
#include "kernels/cuda/gpu.h"

enum {
    /* A CPU kernel may read and write this many floats past the end of any row of planes, so it
     * needs no scalar tail. What it reads there is junk. */
    IMF_ROW_SLACK = 32,
    IMF_MAX_TABLES = 4
};

/* Never negative. */
IMF_INLINE int imf_modulo(int value, int period) {
    if ((period & (period - 1)) == 0) /* the usual case, and a GPU divides slowly */
        return value & (period - 1);
    const int rest = value % period;
    return rest < 0 ? rest + period : rest;
}

IMF_INLINE imf_rect imf_rect_grow(imf_rect rect, int by) {
    const imf_rect grown = {rect.x - by, rect.y - by, rect.width + 2 * by, rect.height + 2 * by};
    return grown;
}

/* The least rectangle around `rect` that is made of whole copies of `cell`, laid edge to edge. */
IMF_INLINE imf_rect imf_rect_align(imf_rect rect, imf_rect cell) {
    const int left = imf_modulo(rect.x - cell.x, cell.width);
    const int top = imf_modulo(rect.y - cell.y, cell.height);
    const imf_rect aligned = {rect.x - left, rect.y - top,
                              IMF_ROUND_UP(rect.width + left, cell.width),
                              IMF_ROUND_UP(rect.height + top, cell.height)};
    return aligned;
}

IMF_INLINE bool imf_rect_contains(imf_rect outer, imf_rect inner) {
    return inner.x >= outer.x && inner.x + inner.width <= outer.x + outer.width &&
           inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height;
}

/* One window of `count` planes. Coordinates are those of the whole frame, and may be negative. */
typedef struct {
    float *data;                    /* plane 0 at (rect.x, rect.y) */
    ptrdiff_t stride, plane_stride; /* in floats; multiples of 32 */
    imf_rect rect;
    int count;
} imf_planes;

IMF_INLINE float *imf_planes_at(const imf_planes *planes, int plane, int x, int y) {
    return planes->data + plane * planes->plane_stride + (y - planes->rect.y) * planes->stride +
           (x - planes->rect.x);
}

/* `rect` lies inside the planes' own. */
IMF_INLINE imf_planes imf_planes_view(const imf_planes *planes, imf_rect rect) {
    imf_planes view = *planes;
    view.data = imf_planes_at(planes, 0, rect.x, rect.y);
    view.rect = rect;
    return view;
}

/* `data` is aligned to 64 bytes, or is NULL when only the size is wanted. */
IMF_INLINE imf_planes imf_planes_over(void *data, imf_rect rect, int count) {
    /* An odd multiple of 32, so that neighbouring rows fall in different cache sets. */
    const ptrdiff_t stride = IMF_ROUND_UP(rect.width + IMF_ROW_SLACK, 32) | 32;
    const imf_planes planes = {(float *)data, stride, stride * rect.height, rect, count};
    return planes;
}

IMF_INLINE size_t imf_planes_bytes(const imf_planes *planes) {
    return sizeof(float) * (size_t)planes->plane_stride * (size_t)planes->count;
}

/* The part of a frame's samples that a device holds. */
typedef struct {
    const void *data; /* the sample at (rect.x, rect.y) */
    size_t stride;    /* in bytes */
    imf_rect rect;
    int width, height, channels; /* of the frame */
    imf_sample_type type;
} imf_raw_samples;

/* A kernel fills out.rect. Pointers are to its own device, except `constants`: a GPU entry passes
 * those on by value. */
typedef struct {
    imf_raw_samples samples; /* the first stage's input; it has in.rect but no in.data */
    imf_planes in, out;
    imf_planes scratch; /* as wide as `in`; holds junk */
    const void *constants;
    const void *tables[IMF_MAX_TABLES];
} imf_raw_call;

/* Runs on one thread, over one tile. */
typedef void imf_raw_cpu_fn(const imf_raw_call *call);
/* Queues any number of launches. */
typedef imf_status imf_raw_gpu_fn(const imf_gpu_stream *stream, const imf_raw_call *call,
                                  imf_error *error);
/* Declares such a function, which a .cu file defines. */
#define IMF_RAW_GPU_KERNEL(name)                                                                   \
    IMF_CUDA_FUNCTION(                                                                             \
        imf_status name(const imf_gpu_stream *stream, const imf_raw_call *call, imf_error *error))

#endif
