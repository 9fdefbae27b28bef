#include "pipeline/core/view.h"

#include <string.h>

_Static_assert((int)IMFORM_UINT8 == (int)IMF_NUMBER_U8 &&
                   (int)IMFORM_FLOAT64 == (int)IMF_NUMBER_F64,
               "public and internal types of real numbers are cast into each other");

static imf_number_type number_type(imform_type type) {
    return type == IMFORM_COMPLEX64    ? IMF_NUMBER_F32
           : type == IMFORM_COMPLEX128 ? IMF_NUMBER_F64
                                       : (imf_number_type)type;
}

static size_t item_size(const imform_array *view) {
    return imf_number_size(number_type(view->type)) << (view->type >= IMFORM_COMPLEX64);
}

/* Of one index along the axis before `axis`, when packed. */
static size_t bytes_from(const imform_array *view, int axis) {
    size_t bytes = item_size(view);
    for (; axis < view->rank; axis++)
        bytes = imf_size_mul(bytes, view->shape[axis]);
    return bytes;
}

size_t imf_view_bytes(const imform_array *view) {
    return bytes_from(view, 0);
}

/* An axis with one index may have any stride, and so counts as packed. */
static ptrdiff_t stride_of(const imform_array *view, int axis) {
    bool given = false;
    for (int i = 0; i < view->rank; i++)
        given |= view->strides[i] != 0;
    return given && view->shape[axis] > 1 ? view->strides[axis]
                                          : (ptrdiff_t)bytes_from(view, axis + 1);
}

static bool is_packed_from(const imform_array *view, int axis) {
    for (; axis < view->rank; axis++)
        if (stride_of(view, axis) != (ptrdiff_t)bytes_from(view, axis + 1))
            return false;
    return true;
}

bool imf_view_is_packed(const imform_array *view) {
    return is_packed_from(view, 0);
}

bool imf_view_is_fortran(const imform_array *view) {
    size_t bytes = item_size(view);
    for (int axis = 0; axis < view->rank; bytes *= view->shape[axis++])
        if (view->shape[axis] > 1 && stride_of(view, axis) != (ptrdiff_t)bytes)
            return false;
    return !imf_view_is_packed(view);
}

size_t imf_view_row_stride(const imform_array *view) {
    const ptrdiff_t stride = stride_of(view, 0);
    return is_packed_from(view, 1) && stride >= (ptrdiff_t)bytes_from(view, 1) ? (size_t)stride : 0;
}

static bool is_aligned(const imform_array *view) {
    uintptr_t bits = (uintptr_t)view->data;
    for (int axis = 0; axis < view->rank; axis++)
        bits |= (uintptr_t)stride_of(view, axis);
    return bits % imf_number_size(number_type(view->type)) == 0;
}

imf_status imf_view_check(const imform_array *view, imf_error *error) {
    if (!view || (unsigned)view->type > IMFORM_COMPLEX128 ||
        (unsigned)view->residence > IMFORM_ON_GPU || view->gpu < 0 || view->rank < 1 ||
        view->rank > IMFORM_MAX_RANK)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "is not an array of a known type and residence with 1 to %d axes; check "
                        "its description",
                        IMFORM_MAX_RANK);
    const size_t bytes = imf_view_bytes(view);
    if (bytes == 0 || bytes > PTRDIFF_MAX || !view->data)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "is %s with %s; check how it was made",
                        imf_view_describe(view).text,
                        bytes > PTRDIFF_MAX ? "more bytes than can be addressed" : "no data");
    if (!is_aligned(view))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "its address or a stride is no multiple of its numbers' size; strides "
                        "count bytes");
    if (imf_view_on_gpu(view) && imf_view_row_stride(view) == 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "on a GPU, only the first axis may be padded; make it contiguous");
    return IMF_OK;
}

bool imf_view_matches(const imform_array *view, const imform_array *other) {
    return view->type == other->type && view->rank == other->rank &&
           memcmp(view->shape, other->shape, (size_t)view->rank * sizeof *view->shape) == 0;
}

imform_array imf_view_packed_at(const imform_array *view, void *data) {
    imform_array packed = {data, view->type, view->rank};
    memcpy(packed.shape, view->shape, sizeof packed.shape);
    return packed;
}

imf_array imf_view_layout(const imform_array *view) {
    imf_array layout = {number_type(view->type), .is_complex = view->type >= IMFORM_COMPLEX64,
                        .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
                        .fortran_order = imf_view_is_fortran(view), .rank = view->rank};
    memcpy(layout.shape, view->shape, (size_t)view->rank * sizeof *view->shape);
    return layout;
}

imf_file imf_view_file(const imform_array *view) {
    return imf_file_over(view->data, imf_view_bytes(view));
}

imf_picture imf_view_picture(const imform_array *view) {
    const imform_type type = view->type;
    return (imf_picture){view->data,
                         (int)view->shape[1],
                         (int)view->shape[0],
                         view->rank == 3 ? (int)view->shape[2] : 1,
                         type == IMFORM_UINT8    ? IMF_U8
                         : type == IMFORM_UINT16 ? IMF_U16
                                                 : IMF_F32,
                         imf_view_row_stride(view)};
}

imf_array_phrase imf_view_describe(const imform_array *view) {
    const imf_array layout = imf_view_layout(view);
    return imf_array_describe(&layout);
}

/* A line runs along the last axis. */
void imf_view_gather(const imform_array *view, void *target) {
    char *packed = target;
    const int last = view->rank - 1;
    const size_t size = item_size(view), length = view->shape[last];
    const size_t lines = imf_view_bytes(view) / (length * size);
    const ptrdiff_t step = stride_of(view, last);
    for (size_t line = 0; line < lines; line++, packed += length * size) {
        const char *source = view->data;
        size_t rest = line;
        for (int axis = last - 1; axis >= 0; rest /= view->shape[axis--])
            source += (ptrdiff_t)(rest % view->shape[axis]) * stride_of(view, axis);
        if (step == (ptrdiff_t)size)
            memcpy(packed, source, length * size);
        else
            for (size_t i = 0; i < length; i++)
                memcpy(packed + i * size, source + (ptrdiff_t)i * step, size);
    }
}
