#include "pipeline/raw/batch/runner.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "io/path.h"
#include "pipeline/core/thumbnail.h"
#include "pipeline/raw/develop/saved_stages.h"
#include "pipeline/raw/develop/verify.h"
#include "pipeline/raw/execute/developer.h"
#include "pipeline/raw/sources/decode.h"
#include "pipeline/runtime/buffer.h"
#include "pipeline/runtime/device.h"

enum {
    BAND_BYTES_A_THREAD = 4 << 20,
    MOST_BAND_BYTES = 20 << 20,
    FEWEST_BAND_ROWS = 96,    /* the stages redo some rows above and below each band */
    PIXELS_A_THREAD = 1 << 17 /* on fewer, waking a thread costs more than it gains */
};

/* What a runner keeps from file to file. */
typedef struct {
    imf_batch *batch;
    pthread_t thread;
    imf_developer *developer;
    imf_buffer samples, band;
    size_t reserved;    /* of the run's memory, for all of these */
    const imf_gpu *gpu; /* that the last picture was developed on, or NULL */
} runner;

typedef struct {
    runner *owner;
    imf_listed_file *file;
    imf_task task;
    imf_decoder *decoder;
    imf_raw_frame frame;
    size_t sample_bytes, working_bytes; /* the second for the band, the stages and the encoder */
    imf_workload work;
    imf_picture_format format;
    imf_encoding encoding;
    imf_thumbnail thumbnail;
    double spent_ms[IMF_BOUND_COUNT];
} picture_job;

static void drop_buffers(runner *self) {
    imf_developer_destroy(self->developer);
    self->developer = NULL;
    imf_buffer_free(&self->samples);
    imf_buffer_free(&self->band);
    imf_worklist_release(&self->batch->worklist, self->reserved);
    self->reserved = 0;
}

static size_t bytes_needed(const picture_job *job) {
    return imf_size_add(job->sample_bytes, job->working_bytes);
}

static double pixels_of(const picture_job *job) {
    return (double)job->frame.info.width * job->frame.info.height;
}

static void update_workload(runner *self, picture_job *job) {
    imf_worklist *worklist = &self->batch->worklist;
    const int share = imf_worklist_threads(worklist, job->file, bytes_needed(job));
    job->work.threads = (int)fmin(share, ceil(pixels_of(job) / PIXELS_A_THREAD));
    job->work.files_left = imf_worklist_files_left(worklist, job->file);
    job->work.files_at_once = imf_worklist_files_at_once(worklist, bytes_needed(job));
}

/* `uses` is how often one file passes through the buffer. */
static imf_status fit_buffer(const runner *self, picture_job *job, imf_buffer *buffer, size_t bytes,
                             double uses, imf_error *error) {
    const bool kept = job->work.files_at_once == self->batch->worklist.runners;
    const double files_ahead = kept ? fmax(job->work.files_left / job->work.files_at_once, 1) : 1;
    const double start_ms = imf_now_ms();
    const size_t pinned_before = buffer->residence == IMF_PINNED ? buffer->bytes : 0;
    IMF_TRY(imf_buffer_fit_for_copies(buffer, bytes, self->gpu ? files_ahead * uses : 0, error));
    if (buffer->residence == IMF_PINNED && buffer->bytes != pinned_before) {
        imf_task_record_gpu_start(&job->task, start_ms);
        job->spent_ms[IMF_BOUND_GPU_START] += imf_now_ms() - start_ms;
    }
    return IMF_OK;
}

/* The samples are held whole. The rest is cut to what the budget leaves. */
static imf_status reserve_memory(runner *self, picture_job *job, imf_error *error) {
    imf_run *run = job->task.run;
    const imf_picture samples = imf_raw_samples_at(&job->frame.info, NULL);
    const size_t bytes = job->sample_bytes = imf_size_mul(samples.stride, (size_t)samples.height);
    if (bytes > run->memory && !imf_option_given(run->options, "memory"))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "needs %s for its samples, more than this machine can spare; --memory "
                        "allows more",
                        imf_phrase_bytes((double)bytes).text);
    if (bytes > run->memory)
        imf_run_warn(run, "--memory is exceeded: a file's samples are held whole, and some alone "
                          "need more");
    const size_t usual = IMF_MAX(bytes, (size_t)MOST_BAND_BYTES);
    job->working_bytes = IMF_CLAMP(run->memory - IMF_MIN(bytes, run->memory), 1 << 20, usual);
    if (self->reserved < bytes_needed(job)) {
        drop_buffers(self);
        imf_worklist_reserve(&self->batch->worklist, bytes_needed(job));
        self->reserved = bytes_needed(job);
    }
    return IMF_OK;
}

typedef struct {
    double wall_ms, cpu_ms;
    long blocks_read;
} thread_clock;

static thread_clock read_thread_clock(void) {
    struct rusage use = {0};
    (void)getrusage(RUSAGE_THREAD, &use);
    return (thread_clock){imf_now_ms(),
                          (double)(use.ru_utime.tv_sec + use.ru_stime.tv_sec) * 1e3 +
                              (double)(use.ru_utime.tv_usec + use.ru_stime.tv_usec) * 1e-3,
                          use.ru_inblock};
}

/* If the file came from the disk and not from its cache, time off the processor was the disk's. */
static void record_decoding(picture_job *job, thread_clock start, double pixels) {
    const thread_clock end = read_thread_clock();
    const double ms = end.wall_ms - start.wall_ms;
    const double disk_ms =
        end.blocks_read > start.blocks_read ? fmax(ms - (end.cpu_ms - start.cpu_ms), 0) : 0;
    job->spent_ms[IMF_BOUND_DISK] += disk_ms;
    job->spent_ms[IMF_BOUND_DECODING] += ms - disk_ms;
    if (!imf_option_flag(job->task.run->options, "explain"))
        imf_task_record(&job->task, (imf_work){"decode", pixels, "pixel"}, IMF_CPU, start.wall_ms,
                        ms);
}

static imf_status decode(runner *self, picture_job *job, const imf_warnings *warnings,
                         imf_error *error) {
    imf_batch *batch = self->batch;
    imf_raw_frame *frame = &job->frame;
    thread_clock start = read_thread_clock();
    IMF_TRY(imf_decoder_open(&job->decoder, job->task.run, job->task.report->input, warnings,
                             &frame->info, error));
    record_decoding(job, start, 0);
    IMF_TRY(reserve_memory(self, job, error));
    IMF_TRY(imf_worklist_advance(&batch->worklist, job->file, 0, error));
    imf_develop_estimate(job->task.run, &frame->info, batch->output.type, &job->work.core_ms,
                         &job->work.gpu_ms);
    update_workload(self, job);
    imf_device_choice_weigh(&batch->devices, &job->work);
    IMF_TRY(fit_buffer(self, job, &self->samples, job->sample_bytes, 1, error));
    frame->samples = imf_raw_samples_at(&frame->info, self->samples.data);
    start = read_thread_clock();
    IMF_TRY(imf_decoder_read(job->decoder, job->work.threads, frame, error));
    record_decoding(job, start, pixels_of(job));
    return IMF_OK;
}

/* What the budget leaves a file beside its samples: half for the stages, a quarter each for the
 * band and the encoder. */
static size_t spare_bytes(const picture_job *job) {
    const size_t share = job->task.run->memory / (size_t)job->work.files_at_once;
    return IMF_MAX(share, bytes_needed(job)) - job->sample_bytes;
}

/* Chooses the devices, and plans the stages and the file. */
static imf_status plan(runner *self, picture_job *job, imf_error *error) {
    imf_batch *batch = self->batch;
    imf_run *run = job->task.run;
    update_workload(self, job);
    imf_develop_settings settings = {
        .threads = job->work.threads, .memory = spare_bytes(job) / 2, .output = batch->output.type};
    double start_ms = imf_now_ms();
    IMF_TRY(imf_device_choice_place(&batch->devices, &job->task, &job->work, &settings.placement,
                                    &self->gpu, error));
    if (self->gpu) {
        job->spent_ms[IMF_BOUND_GPU_START] += imf_now_ms() - start_ms;
        const size_t share = imf_run_gpu_memory(run, self->gpu) / (size_t)job->work.files_at_once;
        settings.memory = IMF_MIN(settings.memory, share);
    }
    if (!batch->explains) {
        IMF_TRY(imf_verify_raw(&job->task, &job->frame, &settings, error));
        IMF_TRY(imf_save_stages(&job->task, &job->frame, &settings, error));
    }
    start_ms = imf_now_ms();
    if (!self->developer)
        IMF_TRY(imf_developer_create(&self->developer, run, error));
    IMF_TRY(imf_developer_begin(self->developer, &job->task, &job->frame, &settings, &job->format,
                                error));
    job->spent_ms[IMF_BOUND_KERNELS] += imf_now_ms() - start_ms;
    job->encoding = imf_output_encoding(&batch->output, &job->frame.info.capture);
    const size_t affordable =
        spare_bytes(job) / 4 / imf_picture_writer_memory(&job->format, &job->encoding);
    job->encoding.threads = (int)IMF_CLAMP(affordable, 1, (size_t)job->work.threads);
    return IMF_OK;
}

/* Tall enough to keep every thread busy, small enough to stay in the cache, and in whole strips. */
static imf_picture band_of(const picture_job *job) {
    const imf_picture_format *format = &job->format;
    const size_t stride = imf_format_row_bytes(format);
    const size_t round =
        (size_t)imf_picture_strip_rows(format, &job->encoding) * (size_t)job->encoding.threads;
    const size_t usual = IMF_MIN((size_t)job->work.threads * BAND_BYTES_A_THREAD, MOST_BAND_BYTES);
    const size_t wanted = IMF_MAX(usual, FEWEST_BAND_ROWS * stride);
    const size_t rows = IMF_MAX(IMF_MIN(wanted, spare_bytes(job) / 4) / stride / round, 1) * round;
    const int height = (int)IMF_MIN(rows, (size_t)format->height);
    return (imf_picture){NULL, format->width, height, format->channels, format->type, stride};
}

static void record_encoding(picture_job *job, double start_ms, double pixels) {
    job->spent_ms[IMF_BOUND_ENCODING] += imf_now_ms() - start_ms;
    imf_task_record_cpu(&job->task, (imf_work){"encode", pixels, "pixel"}, start_ms);
}

/* Opens the file once the first band is made, so that the report's rows stand in their order. */
static imf_status encode(picture_job *job, imf_picture_writer **writer, const imf_picture *band,
                         imf_error *error) {
    IMF_RANGE("encode");
    const char *path = job->task.report->output;
    const double start_ms = imf_now_ms();
    imf_status status = IMF_OK;
    if (!*writer)
        status = imf_picture_writer_open(writer, path, &job->format, &job->encoding, error);
    if (status == IMF_OK)
        status = imf_picture_writer_add(*writer, band, error);
    record_encoding(job, start_ms, (double)band->width * band->height);
    return imf_about(path, status, error);
}

static imf_status write_bands(runner *self, picture_job *job, imf_picture_writer **writer,
                              imf_error *error) {
    imf_picture band = band_of(job);
    const int height = job->format.height;
    IMF_TRY(fit_buffer(self, job, &self->band, band.stride * (size_t)band.height,
                       (double)height / band.height, error));
    band.data = self->band.data;
    for (int row = 0; row < height; row += band.height) {
        IMF_TRY(
            imf_worklist_advance(&self->batch->worklist, job->file, (double)row / height, error));
        band.height = IMF_MIN(band.height, height - row);
        const double start_ms = imf_now_ms();
        IMF_TRY(imf_developer_rows(self->developer, row, &band, error));
        job->spent_ms[IMF_BOUND_KERNELS] += imf_now_ms() - start_ms;
        IMF_TRY(encode(job, writer, &band, error));
        imf_thumbnail_add(&job->thumbnail, &band);
    }
    return IMF_OK;
}

static imf_status write_picture(runner *self, picture_job *job, imf_error *error) {
    imf_picture_writer *writer = NULL;
    double disk_ms = 0;
    job->encoding.disk_ms = &disk_ms;
    imf_thumbnail_begin(&job->thumbnail, &job->task, &job->format);
    imf_status status = write_bands(self, job, &writer, error);
    imf_thumbnail_free(&job->thumbnail);
    IMF_RANGE("encode");
    const double start_ms = imf_now_ms();
    const imf_status finished = imf_picture_writer_finish(writer, status, error);
    job->encoding.disk_ms = NULL;
    if (status != IMF_OK)
        return status;
    record_encoding(job, start_ms, 0);
    job->spent_ms[IMF_BOUND_ENCODING] -= disk_ms;
    job->spent_ms[IMF_BOUND_DISK] += disk_ms;
    return imf_about(job->task.report->output, finished, error);
}

static void explain(const runner *self, const picture_job *job) {
    const imf_file_report *report = job->task.report;
    const imf_picture band = band_of(job);
    imf_text *text = imf_run_result(job->task.run);
    imf_text_add_printable(text, report->input);
    imf_text_add(text, "%s", report->output ? " -> " : "");
    imf_text_add_printable(text, report->output ? report->output : "");
    imf_text_add(text, ": %d x %d, ", job->format.width, job->format.height);
    imf_output_describe(&self->batch->output, text);
    imf_developer_describe(self->developer, text);
    imf_text_add(text, "host memory: %s for the samples, and %s for a band of %d rows\n",
                 imf_phrase_bytes((double)job->sample_bytes).text,
                 imf_phrase_bytes((double)band.stride * band.height).text, band.height);
    imf_text_add(text, "files: %zu, %d at a time; threads for this one: %d\n",
                 self->batch->worklist.count, job->work.files_at_once, job->work.threads);
    if (self->batch->worklist.ranks > 1)
        imf_text_add(text, "ranks: %d like this one, each taking a file whenever it is free\n",
                     self->batch->worklist.ranks);
}

static imf_status develop(void *work, bool again, imf_error *error) {
    picture_job *job = work;
    runner *self = job->owner;
    if (again) {
        imf_developer_destroy(self->developer);
        self->developer = NULL;
    }
    IMF_TRY(plan(self, job, error));
    if (!self->batch->explains)
        return write_picture(self, job, error);
    explain(self, job);
    return IMF_OK;
}

static imf_status make_picture(runner *self, picture_job *job, imf_error *error) {
    const imf_warnings warnings = imf_task_warnings(&job->task);
    imf_status status = decode(self, job, &warnings, error);
    if (status == IMF_OK)
        status = imf_run_attempt(job->task.run, NULL, develop, job, error);
    imf_decoder_close(job->decoder);
    return status;
}

static bool is_there(const imf_batch *batch, const imf_file_report *report) {
    return batch->resumes && imf_path_exists(report->output);
}

/* Returns whether it made a picture, or a plan. */
static bool take_file(runner *self, imf_listed_file *file) {
    imf_worklist *worklist = &self->batch->worklist;
    picture_job job = {.owner = self, .file = file, .task = {worklist->run, file->report}};
    imf_error error;
    const bool was_there = is_there(self->batch, file->report);
    imf_status status = was_there ? IMF_ERROR_INPUT : make_picture(self, &job, &error);
    if (status == IMF_ERROR_USAGE && worklist->run->context->report.file_count > 1)
        status = IMF_ERROR_INPUT; /* an option that does not suit this file may suit the others */
    if (was_there || (status == IMF_ERROR_INPUT && is_there(self->batch, file->report)))
        imf_task_skip(&job.task);
    else
        imf_task_finish(&job.task, status, &error);
    if (status == IMF_ERROR_DEVICE || status == IMF_ERROR_USAGE)
        imf_worklist_stop(worklist, status, &error);
    const double *spent_ms = status == IMF_OK ? job.spent_ms : NULL;
    imf_worklist_retire(worklist, file, spent_ms);
    if (self->batch->dispatcher)
        self->batch->dispatcher->retire(self->batch->dispatcher->owner, file, status, spent_ms);
    if (status == IMF_ERROR_MEMORY || imf_worklist_memory_is_wanted(worklist))
        drop_buffers(self);
    return status == IMF_OK;
}

static imf_listed_file *next_file(imf_batch *batch) {
    const imf_dispatcher *dispatcher = batch->dispatcher;
    return dispatcher ? dispatcher->take(dispatcher->owner) : imf_worklist_take(&batch->worklist);
}

static void *take_files(void *argument) {
    runner *self = argument;
    imf_batch *batch = self->batch;
    for (imf_listed_file *file = next_file(batch); file; file = next_file(batch))
        if (take_file(self, file) && batch->explains)
            break;
    drop_buffers(self);
    return NULL;
}

/* The calling thread is the first runner. If other runners cannot be had, it does their share. */
void imf_batch_run(imf_batch *batch) {
    const int wanted = batch->explains ? 0 : batch->worklist.runners - 1;
    runner first = {.batch = batch};
    runner *others = wanted > 0 ? calloc((size_t)wanted, sizeof *others) : NULL;
    int started = 0;
    for (; others && started < wanted; started++) {
        others[started].batch = batch;
        if (pthread_create(&others[started].thread, NULL, take_files, &others[started]) != 0)
            break;
    }
    take_files(&first);
    for (int i = 0; i < started; i++)
        pthread_join(others[i].thread, NULL);
    free(others);
}
