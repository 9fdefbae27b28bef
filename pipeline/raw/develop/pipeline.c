#include "pipeline/raw/develop/pipeline.h"

#include <stdlib.h>
#include <string.h>

#include "pipeline/core/thumbnail.h"
#include "pipeline/core/view.h"
#include "pipeline/raw/develop/saved_stages.h"
#include "pipeline/raw/develop/verify.h"
#include "pipeline/raw/stages/analysis.h"
#include "pipeline/raw/stages/demosaic.h"
#include "pipeline/runtime/device.h"

enum {
    BAND_BYTES_A_THREAD = 4 << 20,
    FEWEST_BAND_ROWS = 96,          /* The stages redo some rows above and below each band. */
    FEWEST_LEARNED_ROWS = 512,      /* The network redoes many more. */
    ARRAY_PIXELS_A_THREAD = 2 << 20 /* Fewer would leave threads waiting for each other. */
};

static imf_status open_queue(imf_raw_pipeline *self, const imf_frame_job *job, imf_error *error) {
    const double start_ms = imf_now_ms();
    self->queue.task = job->task;
    if (self->queue.owns_stream)
        return imf_gpu_select(self->queue.stream.gpu, error);
    IMF_TRY(imf_queue_open(&self->queue, job->task, IMF_GPU, error));
    imf_task_record_gpu_start(job->task, start_ms);
    return IMF_OK;
}

/* ---- Decoding on the GPU ---- */

static imf_status download_samples(imf_raw_pipeline *self, imf_frame_job *job, imf_error *error) {
    const imf_picture from = job->frame.samples, *to = &job->frame.samples;
    IMF_TRY(imf_frame_job_hold_samples(job, error));
    const imf_copy rows = {to->data,    to->stride, from.data,
                           from.stride, to->stride, (size_t)to->height};
    IMF_TRY(imf_queue_download(&self->queue, rows, error));
    return imf_queue_finish(&self->queue, error);
}

static imf_status decode_on_gpu(imf_raw_pipeline *self, imf_frame_job *job, imf_error *error) {
    const imf_picture layout = imf_gpu_samples_at(&job->frame.info, NULL);
    IMF_TRY(open_queue(self, job, error));
    IMF_TRY(
        imf_buffer_fit(&self->samples, IMF_ON_GPU, layout.stride * (size_t)layout.height, error));
    job->frame.samples = imf_gpu_samples_at(&job->frame.info, self->samples.data);
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_decoder_read_on(job->decoder, &self->queue, &self->decoder, &job->frame, error));
    job->spent_ms[IMF_BOUND_DECODING] += imf_now_ms() - start_ms;
    job->settings.samples_on_gpu =
        !imf_host_reads_samples(job->task->run, &job->settings.placement);
    return job->settings.samples_on_gpu ? IMF_OK : download_samples(self, job, error);
}

/* ---- Planning ---- */

static bool is_prepared_for(const imf_raw_pipeline *self, const imf_frame_job *job) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a false difference only costs time
    const bool same_info = memcmp(&self->info, &job->frame.info, sizeof self->info) == 0;
    return self->prepared && same_info && !job->frame.opcodes &&
           job->settings.output == self->settings.output &&
           job->settings.samples_on_gpu == self->settings.samples_on_gpu &&
           imf_same_placement(&job->settings.placement, &self->settings.placement);
}

static imf_status prepare(imf_raw_pipeline *self, imf_frame_job *job, imf_error *error) {
    imf_run *run = job->task->run;
    const double start_ms = imf_now_ms();
    self->prepared = false;
    if (!self->developer)
        IMF_TRY(imf_developer_create(&self->developer, run, error));
    IMF_TRY(imf_developer_begin(self->developer, job->task, &job->frame, &job->settings,
                                &self->format, error));
    job->spent_ms[IMF_BOUND_KERNELS] += imf_now_ms() - start_ms;
    if (!job->recurs)
        return IMF_OK;
    imf_task_record_cpu(job->task, (imf_work){.name = "plan"}, start_ms);
    self->prepared = !job->frame.opcodes && !imf_options_analyse_frames(run->options);
    memcpy(&self->info, &job->frame.info, sizeof self->info);
    self->settings = job->settings;
    return IMF_OK;
}

imf_status imf_raw_pipeline_plan(imf_raw_pipeline *pipeline, imf_frame_job *job, imf_error *error) {
    job->settings.samples_on_gpu = false;
    const imf_status decoded = job->decodes_on_gpu ? decode_on_gpu(pipeline, job, error) : IMF_OK;
    if (decoded != IMF_OK) { /* Nothing may go on using the task or the input. */
        imf_queue_close(&pipeline->queue);
        return decoded;
    }
    if (!imf_option_flag(job->task->run->options, "explain")) {
        IMF_TRY(imf_verify_raw(job->task, job->decoder, &job->frame, &job->settings, error));
        IMF_TRY(imf_save_stages(job->task, &job->frame, &job->settings, error));
    }
    if (is_prepared_for(pipeline, job))
        imf_developer_begin_again(pipeline->developer);
    else
        IMF_TRY(prepare(pipeline, job, error));
    job->schedule = (imf_schedule){0};
    if (job->decoder)
        imf_schedule_add(&job->schedule, &imf_stage_decode,
                         job->decodes_on_gpu ? IMF_GPU : IMF_CPU);
    imf_schedule_append(&job->schedule, imf_developer_schedule(pipeline->developer));
    if (job->output->sink)
        imf_schedule_add(&job->schedule, &imf_stage_encode, job->gpu_encoder ? IMF_GPU : IMF_CPU);
    return IMF_OK;
}

/* ---- Bands ---- */

static bool stages_end_on_gpu(const imf_raw_pipeline *self) {
    const imf_schedule *stages = imf_developer_schedule(self->developer);
    return stages->groups[stages->group_count - 1].device == IMF_GPU;
}

/* Bands stay on the GPU if they are made there, and nothing on the host wants to see them. */
static imf_device device_of_bands(const imf_raw_pipeline *self, const imf_frame_job *job) {
    const bool host_looks =
        (job->output->sink && !job->gpu_encoder) ||
        (job->array ? !imf_view_on_gpu(job->array) : imf_thumbnail_step(job->task, 1, 1) > 0);
    return stages_end_on_gpu(self) && !host_looks ? IMF_GPU : IMF_CPU;
}

static bool bands_lie_in_array(const imf_sink_target *target) {
    return target->array && imf_view_on_gpu(target->array) == (target->bands_on == IMF_GPU);
}

/* The encoding may point to `capture`. */
static imf_sink_target target_of(const imf_raw_pipeline *self, const imf_frame_job *job,
                                 imf_capture *capture) {
    *capture = job->frame.info.capture;
    imf_sink_target target = {job->task,
                              self->format,
                              job->output->sink,
                              job->path,
                              imf_output_encoding(job->output, capture),
                              job->array,
                              device_of_bands(self, job),
                              .gpu_frames = job->gpu_frames,
                              .stream = job->stream,
                              .turn = job->turn};
    imf_encoding *encoding = &target.encoding;
    encoding->fingerprint = job->fingerprint.text[0] ? job->fingerprint.text : NULL;
    const size_t affordable =
        job->settings.memory / 2 / imf_picture_writer_memory(&target.format, encoding);
    encoding->threads = (int)IMF_CLAMP(affordable, 1, (size_t)job->settings.threads);
    if (job->gpu_encoder)
        encoding->strip_rows = job->gpu_encoder->strip_rows(&target.format, encoding);
    return target;
}

/* A band is tall enough to keep every thread busy, and made of whole strips. One in a buffer is
 * also small enough to stay in the cache. */
static int band_rows(const imf_raw_pipeline *self, const imf_frame_job *job,
                     const imf_sink_target *target) {
    const imf_picture_format *format = &target->format;
    const size_t stride = imf_format_row_bytes(format), threads = (size_t)job->settings.threads;
    if (job->gpu_encoder)
        return IMF_MIN(target->encoding.strip_rows, format->height);
    if (bands_lie_in_array(target)) {
        const size_t pixels = (size_t)format->width * (size_t)format->height;
        const bool whole = stages_end_on_gpu(self);
        const int bands = whole ? 1 : (int)IMF_DIV_UP(pixels, ARRAY_PIXELS_A_THREAD * threads);
        return IMF_DIV_UP(format->height, bands);
    }
    const size_t round = (size_t)imf_picture_strip_rows(format, &target->encoding) *
                         (size_t)target->encoding.threads;
    const size_t usual = IMF_MIN(threads * BAND_BYTES_A_THREAD, IMF_MOST_BAND_BYTES);
    const bool learned = imf_demosaic_is_learned(job->task->run->options, &job->frame.info);
    const size_t fewest = learned ? FEWEST_LEARNED_ROWS : FEWEST_BAND_ROWS;
    const size_t bytes = IMF_MIN(IMF_MAX(usual, fewest * stride), job->settings.memory / 2);
    return (int)IMF_MIN(IMF_MAX(bytes / stride / round, 1) * round, (size_t)format->height);
}

static imf_status run_bands(imf_raw_pipeline *self, imf_frame_job *job, imf_sinks *sinks,
                            imf_error *error) {
    const imf_picture_format *format = &self->format;
    const int rows = band_rows(self, job, &sinks->target);
    const bool in_array = bands_lie_in_array(&sinks->target);
    imf_buffer *gpu_room =
        !in_array && sinks->target.bands_on == IMF_GPU ? &self->encoder.band : NULL;
    const size_t stride = in_array ? imf_view_row_stride(job->array) : imf_format_row_bytes(format);
    if (!in_array && !gpu_room)
        IMF_TRY(imf_frame_job_fit(job, &self->band, stride * (size_t)rows,
                                  (double)format->height / rows, error));
    for (int row = 0; row < format->height; row += rows) {
        IMF_TRY(job->progress(job->owner, (double)row / format->height, error));
        void *data = in_array ? (char *)job->array->data + (size_t)row * stride : self->band.data;
        imf_picture band = {
            data,         format->width, IMF_MIN(rows, format->height - row), format->channels,
            format->type, stride};
        const double start_ms = imf_now_ms();
        IMF_TRY(imf_developer_rows_on_gpu(self->developer, row, &band, gpu_room, error));
        job->spent_ms[IMF_BOUND_KERNELS] += imf_now_ms() - start_ms;
        IMF_TRY(imf_sinks_add(sinks, row, &band, error));
    }
    return IMF_OK;
}

static double sum_of(const double *spent_ms) {
    double sum = 0;
    for (int bound = 0; bound < IMF_BOUND_COUNT; bound++)
        sum += spent_ms[bound];
    return sum;
}

static imf_status run_into_sinks(imf_raw_pipeline *pipeline, imf_frame_job *job,
                                 const imf_picture_metadata *metadata, imf_error *error) {
    imf_capture capture;
    imf_sinks sinks = {target_of(pipeline, job, &capture)};
    sinks.target.encoding.metadata = metadata;
    sinks.target.encoding.disk_ms = &job->spent_ms[IMF_BOUND_DISK];
    if (job->gpu_encoder) {
        IMF_TRY(open_queue(pipeline, job, error));
        sinks.target.queue = &pipeline->queue;
        sinks.target.cores = job->cores;
        sinks.target.kept = &pipeline->encoder;
    }
    const double start_ms = imf_now_ms(), spent_before_ms = sum_of(job->spent_ms);
    sem_t *cores = job->gpu_encoder ? NULL : job->cores;
    imf_take_core(cores);
    imf_status status = run_bands(pipeline, job, &sinks, error);
    imf_leave_core(cores);
    if (status != IMF_OK && job->gpu_encoder) /* Its queue may still refer to the task. */
        imf_queue_close(&pipeline->queue);
    status = imf_sinks_finish(&sinks, status, error);
    /* Whatever time nothing else has claimed was the sinks'. */
    job->spent_ms[IMF_BOUND_ENCODING] +=
        imf_now_ms() - start_ms - (sum_of(job->spent_ms) - spent_before_ms);
    return status;
}

imf_status imf_raw_pipeline_run(imf_raw_pipeline *pipeline, imf_frame_job *job, imf_error *error) {
    const double start_ms = imf_now_ms();
    imf_picture_metadata metadata;
    IMF_TRY(imf_output_metadata(job->output, job->task, &job->frame, &pipeline->format, &metadata,
                                error));
    job->spent_ms[IMF_BOUND_ENCODING] += imf_now_ms() - start_ms;
    const imf_status status = run_into_sinks(pipeline, job, &metadata, error);
    free(metadata.xmp);
    return status;
}

void imf_raw_pipeline_describe(const imf_raw_pipeline *pipeline, const imf_frame_job *job,
                               imf_text *text) {
    imf_schedule_describe(&job->schedule, text);
    imf_developer_describe(pipeline->developer, text);
    if (job->gpu_bytes > 0)
        imf_text_add(text, "  memory for decoding and encoding on the GPU: %s\n",
                     imf_phrase_bytes((double)job->gpu_bytes).text);
    if (!job->output->sink || (job->settings.samples_on_gpu && job->gpu_encoder))
        return;
    imf_capture capture;
    const imf_sink_target target = target_of(pipeline, job, &capture);
    const int rows = band_rows(pipeline, job, &target);
    const imf_picture *samples = &job->frame.samples;
    imf_text_add(text, "host memory: %s for the samples, and %s for a band of %d rows\n",
                 imf_phrase_bytes((double)samples->stride * samples->height).text,
                 imf_phrase_bytes((double)imf_format_row_bytes(&target.format) * rows).text, rows);
}

void imf_raw_pipeline_free(imf_raw_pipeline *pipeline) {
    imf_queue_close(&pipeline->queue);
    imf_developer_destroy(pipeline->developer);
    imf_decode_scratch_free(&pipeline->decoder);
    imf_encoder_scratch_free(&pipeline->encoder);
    imf_buffer_free(&pipeline->samples);
    imf_buffer_free(&pipeline->band);
    *pipeline = (imf_raw_pipeline){0};
}
