/* Work on the caller's arrays. On a GPU it goes through the array's own stream, and has ended on
 * return. */
#ifndef IMF_PIPELINE_RUNTIME_ARRAYS_H
#define IMF_PIPELINE_RUNTIME_ARRAYS_H

#include "kernels/arrays/arrays.h"
#include "pipeline/core/view.h"
#include "pipeline/runtime/queue.h"

/* Opens an untimed queue where the view lies, and selects its GPU for this thread. */
imf_status imf_view_queue(const imform_array *view, int threads, imf_queue *queue,
                          imf_error *error);
/* Waits for the work on its stream, if it is on a GPU. It accepts NULL. */
imf_status imf_view_await(const imform_array *view, imf_error *error);
/* Copies it to packed memory on the host. */
imf_status imf_view_read(const imform_array *view, void *packed, imf_error *error);
/* The reverse, for a view that has rows. */
imf_status imf_view_write(const imform_array *view, const void *packed, imf_error *error);
/* Writes `bytes` of it, from byte `first` of its packed form on. The source may be on the GPU if
 * the view is, and may be that part itself. */
imf_status imf_view_write_part(const imform_array *view, size_t first, const void *source,
                               size_t bytes, int threads, imf_error *error);
/* The peak of numbers on the queue's device; see IMF_PEAK_NOT_FINITE. The caller keeps `scratch`.
 */
imf_status imf_queue_peak(imf_queue *queue, imf_number_rows numbers, imf_buffer *scratch,
                          uint32_t *peak, imf_error *error);
/* The same for numbers that lie in `view`. */
imf_status imf_view_peak(const imform_array *view, imf_number_rows numbers, int threads,
                         imf_buffer *scratch, uint32_t *peak, imf_error *error);

#endif
