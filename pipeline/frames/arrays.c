/* Getting a frame's arrays to and from where the stages need them. */
#include "pipeline/frames/frames.h"

static void record_copy(const imform_plan *plan, const imform_array *view, const char *over_the_bus,
                        double start_ms) {
    const bool on_gpu = imf_view_on_gpu(view);
    const imf_work work = {on_gpu ? over_the_bus : "copy", (double)imf_view_bytes(view), "B"};
    imf_task_record(&plan->task, work, on_gpu ? IMF_GPU : IMF_CPU, start_ms,
                    imf_now_ms() - start_ms);
}

imf_status imf_frame_stage_input(imform_plan *plan, imform_array *staged, imf_error *error) {
    const imform_array *input = plan->input.array;
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_buffer_fit(&plan->staged_input, IMF_ON_HOST, imf_view_bytes(input), error));
    *staged = imf_view_packed_at(input, plan->staged_input.data);
    IMF_TRY(imf_view_read(input, staged->data, error));
    record_copy(plan, input, "download", start_ms);
    if (imf_view_on_gpu(input))
        imf_run_note(&plan->run, "the input passed through the host, which had to read it");
    return IMF_OK;
}

static imf_status allocate(imform_plan *plan, const imform_array *result, imf_error *error) {
    imform_array *output = plan->output.array;
    output->type = result->type;
    output->rank = result->rank;
    memcpy(output->shape, result->shape, sizeof output->shape);
    memset(output->strides, 0, sizeof output->strides);
    if (plan->allocate)
        return plan->allocate(plan->allocate_user, output) ? IMF_OK : IMF_FAIL_MEMORY(error);
    imf_buffer memory = {0};
    IMF_TRY(imf_buffer_fit(&memory, imf_view_on_gpu(output) ? IMF_ON_GPU : IMF_ON_HOST,
                           imf_view_bytes(output), error));
    output->data = memory.data;
    plan->allocated = true;
    return IMF_OK;
}

/* Strides may be negative. */
static void find_extent(const imform_array *view, uintptr_t *first, uintptr_t *end) {
    *first = *end = (uintptr_t)view->data;
    for (int axis = 0; axis < view->rank; axis++)
        *(view->strides[axis] < 0 ? first : end) +=
            (uintptr_t)view->strides[axis] * (view->shape[axis] - 1);
    *end = imf_view_is_packed(view) ? *first + imf_view_bytes(view) : *end + 1;
}

static bool overlap(const imform_array *a, const imform_array *b) {
    uintptr_t a_first, a_end, b_first, b_end;
    find_extent(a, &a_first, &a_end);
    find_extent(b, &b_first, &b_end);
    return a_first < b_end && b_first < a_end;
}

imf_status imf_frame_open_output(imform_plan *plan, const imform_array *result, imf_error *error) {
    const imform_array *output = plan->output.array;
    if (!output->data)
        IMF_TRY(allocate(plan, result, error));
    IMF_TRY(imf_about("the output array", imf_view_check(output, error), error));
    if (!imf_view_matches(output, result))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "the output array is %s, but the result is %s; give one like that",
                        imf_view_describe(output).text, imf_view_describe(result).text);
    if (imf_view_row_stride(output) == 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "only the output array's first axis may be padded; make it contiguous");
    if (plan->input.array && overlap(plan->input.array, output))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "the output array overlaps the input; give it memory of its own");
    return imf_view_await(output, error);
}

imf_status imf_frame_deliver(imform_plan *plan, const void *result, imf_error *error) {
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_view_write(plan->output.array, result, error));
    record_copy(plan, plan->output.array, "upload", start_ms);
    return IMF_OK;
}
