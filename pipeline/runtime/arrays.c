#include "pipeline/runtime/arrays.h"

imf_status imf_view_queue(const imform_array *view, int threads, imf_queue *queue,
                          imf_error *error) {
    const bool on_gpu = imf_view_on_gpu(view);
    *queue = imf_queue_over(on_gpu ? &(imf_gpu_stream){.handle = view->stream} : NULL,
                            IMF_ISA_BASELINE, threads);
    return on_gpu ? imf_gpu_select(&(imf_gpu){.index = view->gpu}, error) : IMF_OK;
}

imf_status imf_view_await(const imform_array *view, imf_error *error) {
    imf_queue queue;
    IMF_TRY(imf_view_queue(view, 1, &queue, error));
    return imf_queue_finish(&queue, error);
}

/* `transfer` is between the view's rows and packed ones, in either direction. */
static imf_status copy_rows(const imform_array *view, imf_copy transfer, imf_error *error) {
    if (imf_view_is_packed(view))
        transfer = imf_copy_of(transfer.target, transfer.source, imf_view_bytes(view));
    imf_queue queue;
    IMF_TRY(imf_view_queue(view, 1, &queue, error));
    IMF_TRY(imf_queue_copy(&queue, transfer, error));
    return imf_queue_finish(&queue, error);
}

imf_status imf_view_read(const imform_array *view, void *packed, imf_error *error) {
    const size_t stride = imf_view_row_stride(view), rows = view->shape[0];
    const size_t bytes = imf_view_bytes(view) / rows;
    if (stride > 0)
        return copy_rows(view, (imf_copy){packed, bytes, view->data, stride, bytes, rows}, error);
    imf_view_gather(view, packed);
    return IMF_OK;
}

imf_status imf_view_write(const imform_array *view, const void *packed, imf_error *error) {
    return imf_view_write_part(view, 0, packed, imf_view_bytes(view), 1, error);
}

imf_status imf_view_write_part(const imform_array *view, size_t first, const void *source,
                               size_t bytes, int threads, imf_error *error) {
    const size_t row = imf_view_bytes(view) / (imf_view_is_packed(view) ? 1 : view->shape[0]);
    const size_t stride = imf_view_row_stride(view);
    imf_queue queue;
    IMF_TRY(imf_view_queue(view, threads, &queue, error));
    for (size_t done = 0; done < bytes;) {
        const size_t at = first + done, length = IMF_MIN(row - at % row, bytes - done);
        const imf_copy copy = {(char *)view->data + at / row * stride + at % row,
                               stride,
                               (const char *)source + done,
                               row,
                               length,
                               length == row ? (bytes - done) / row : 1};
        if (copy.target != copy.source)
            IMF_TRY(imf_queue_copy(&queue, copy, error));
        done += copy.rows * length;
    }
    return imf_queue_finish(&queue, error);
}

imf_status imf_queue_peak(imf_queue *queue, imf_number_rows numbers, imf_buffer *scratch,
                          uint32_t *peak, imf_error *error) {
    if (queue->device == IMF_CPU) {
        *peak = imf_peak_cpu(&numbers, queue->threads);
        return IMF_OK;
    }
    IMF_TRY(imf_buffer_fit(scratch, IMF_ON_GPU, sizeof *peak, error));
    IMF_TRY(imf_queue_clear(queue, scratch->data, sizeof *peak, error));
    IMF_TRY(imf_peak_gpu(&queue->stream, &numbers, scratch->data, error));
    IMF_TRY(imf_queue_copy(queue, imf_copy_of(peak, scratch->data, sizeof *peak), error));
    return imf_queue_finish(queue, error);
}

imf_status imf_view_peak(const imform_array *view, imf_number_rows numbers, int threads,
                         imf_buffer *scratch, uint32_t *peak, imf_error *error) {
    imf_queue queue;
    IMF_TRY(imf_view_queue(view, threads, &queue, error));
    return imf_queue_peak(&queue, numbers, scratch, peak, error);
}

void imform_array_free(imform_array *array) {
    imf_buffer_free(
        &(imf_buffer){array->data, .residence = imf_view_on_gpu(array) ? IMF_ON_GPU : IMF_ON_HOST});
    array->data = NULL;
}

imform_status imform_options_set_array(imform_options *options, const char *name,
                                       const imform_array *array) {
    imf_error error;
    return imf_options_outcome(
        options, imf_option_set_array(options, name, array, imf_view_read, &error), &error);
}
