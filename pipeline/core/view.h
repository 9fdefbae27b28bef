/* Views: the arrays that a caller describes in its own memory, on the host or a GPU. */
#ifndef IMF_PIPELINE_CORE_VIEW_H
#define IMF_PIPELINE_CORE_VIEW_H

#include "imform/imform.h"
#include "io/array.h"

/* All else here needs a view that has passed this. */
imf_status imf_view_check(const imform_array *view, imf_error *error);

static inline bool imf_view_on_gpu(const imform_array *view) {
    return view && view->residence == IMFORM_ON_GPU;
}

/* Its size when packed. */
size_t imf_view_bytes(const imform_array *view);
bool imf_view_is_packed(const imform_array *view);
/* Whether it is packed with the first index fastest, and not with the last. */
bool imf_view_is_fortran(const imform_array *view);
/* Bytes between the indices of the first axis, if those are packed rows that ascend; else 0. */
size_t imf_view_row_stride(const imform_array *view);
/* Copies a view on the host, with any strides, to packed memory. */
void imf_view_gather(const imform_array *view, void *packed);
/* Whether the types and the shapes are the same. */
bool imf_view_matches(const imform_array *view, const imform_array *other);

/* The same type and shape, packed on the host at `data`. */
imform_array imf_view_packed_at(const imform_array *view, void *data);
/* A view that is packed in either order, as the readers of files see it. */
imf_array imf_view_layout(const imform_array *view);
imf_file imf_view_file(const imform_array *view);
/* For rows of uint8, uint16 or float32, as [y, x] or [y, x, channel]. */
imf_picture imf_view_picture(const imform_array *view);
imf_array_phrase imf_view_describe(const imform_array *view);

#endif
