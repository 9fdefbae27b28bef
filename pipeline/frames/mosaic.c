#include "pipeline/frames/mosaic.h"

/* Of the array, or if that is NULL of the plan's file. */
static imf_status decode(imf_mosaic *self, const imform_array *array, imf_error *error) {
    self->job.source = (imf_frame_source){self->job.task->report->input, array, IMF_FIRST_FRAME};
    IMF_TRY(imf_frame_job_open(&self->job, &self->warnings, error));
    return imf_frame_job_read_early(&self->job, error);
}

static imf_status decode_array(imf_mosaic *self, imform_plan *plan, imf_error *error) {
    imform_array array = *plan->input.array;
    if (imf_view_on_gpu(&array) || !imf_view_is_packed(&array))
        IMF_TRY(imf_frame_stage_input(plan, &array, error));
    return decode(self, &array, error);
}

static imf_number_rows numbers_of(const imf_picture *samples) {
    return (imf_number_rows){samples->data, samples->type, (size_t)samples->height,
                             (size_t)samples->width, samples->stride};
}

static imf_status widen(imf_mosaic *self, const imform_array *view, imf_error *error) {
    const imf_number_rows bytes = numbers_of(&self->job.frame.samples);
    imf_queue queue;
    IMF_TRY(imf_view_queue(view, 1, &queue, error));
    IMF_TRY(imf_buffer_fit(&self->widened, IMF_ON_GPU, bytes.rows * bytes.length * sizeof(uint16_t),
                           error));
    IMF_TRY(imf_widen_gpu(&queue.stream, &bytes, self->widened.data, error));
    self->job.frame.samples = imf_raw_samples_at(&self->job.frame.info, self->widened.data);
    return imf_queue_finish(&queue, error);
}

/* Integers are held against the white level once; any frame of floats may hold a NaN. */
static imf_status check_samples(imf_mosaic *self, imform_plan *plan, const imform_array *view,
                                bool *finite, imf_error *error) {
    const bool floats = view->type == IMFORM_FLOAT32;
    union {
        uint32_t bits;
        float number;
    } peak = {0};
    if (floats || !self->range_checked)
        IMF_TRY(imf_view_peak(view, numbers_of(&self->job.frame.samples), plan->run.threads,
                              &plan->peak_scratch, &peak.bits, error));
    *finite = peak.bits < IMF_PEAK_NOT_FINITE;
    if (*finite && !self->range_checked) {
        imf_check_highest(&self->job.frame, floats ? (double)peak.number : peak.bits,
                          !imf_view_on_gpu(view), imf_option_given(plan->options, "white"),
                          &self->warnings);
        self->range_checked = true;
    }
    return IMF_OK;
}

imf_status imf_mosaic_take(imf_mosaic *self, imform_plan *plan, bool on_host, imf_error *error) {
    self->warnings = imf_task_warnings(&plan->task);
    if (!plan->input.array)
        return decode(self, NULL, error);
    imform_array view = *plan->input.array;
    const bool stays_on_gpu = imf_view_on_gpu(&view) && !on_host;
    const bool bytes = view.type == IMFORM_UINT8;
    if (bytes && (!stays_on_gpu || imf_option_given(plan->options, "size")))
        return decode_array(self, plan, error);
    IMF_TRY(imf_mosaic_info(plan->options, &view, &self->job.frame.info, error));
    if (imf_view_on_gpu(&view) ? on_host : imf_view_row_stride(&view) == 0)
        IMF_TRY(imf_frame_stage_input(plan, &view, error));
    self->job.frame.samples = imf_view_picture(&view);
    bool finite;
    IMF_TRY(check_samples(self, plan, &view, &finite, error));
    if (!finite) /* they are repaired in a copy */
        return decode_array(self, plan, error);
    return bytes ? widen(self, &view, error) : IMF_OK;
}

void imf_mosaic_free(imf_mosaic *self) {
    imf_decoder_close(self->job.decoder);
    imf_raw_pipeline_free(&self->pipeline);
    imf_frame_input_free(&self->input);
    imf_buffer_free(&self->widened);
}
