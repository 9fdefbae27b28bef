#include "pipeline/raw/batch/runner.h"

#include <math.h>
#include <stdlib.h>

#include "io/path.h"
#include "pipeline/raw/develop/pipeline.h"
#include "pipeline/runtime/device.h"

/* On fewer pixels, waking a thread costs more than it gains. */
enum { PIXELS_A_THREAD = 1 << 17 };

/* What a runner keeps from file to file. */
typedef struct {
    imf_batch *batch;
    pthread_t thread;
    imf_raw_pipeline pipeline;
    size_t reserved;    /* of the run's memory, for the pipeline */
    const imf_gpu *gpu; /* that the last picture was developed on, or NULL */
} runner;

typedef struct {
    runner *owner;
    imf_listed_file *file;
    imf_task task;
    imf_raw_frame_job frame;
    size_t sample_bytes, working_bytes; /* the second for the band, the stages and the encoder */
    imf_workload work;
} file_job;

static void drop_buffers(runner *self) {
    imf_raw_pipeline_free(&self->pipeline);
    imf_worklist_release(&self->batch->worklist, self->reserved);
    self->reserved = 0;
}

static size_t bytes_needed(const file_job *job) {
    return imf_size_add(job->sample_bytes, job->working_bytes);
}

static void update_workload(runner *self, file_job *job) {
    imf_worklist *worklist = &self->batch->worklist;
    imf_workload *work = &job->work;
    const double pixels = (double)job->frame.frame.info.width * job->frame.frame.info.height;
    const int share = imf_worklist_threads(worklist, job->file, bytes_needed(job));
    work->threads = job->frame.settings.threads = (int)fmin(share, ceil(pixels / PIXELS_A_THREAD));
    work->files_left = imf_worklist_files_left(worklist, job->file);
    work->files_at_once = imf_worklist_files_at_once(worklist, bytes_needed(job));
}

/* How many files will pass through this runner's buffers to a GPU. */
static double gpu_frames(const runner *self, const imf_workload *work) {
    const bool kept = work->files_at_once == self->batch->worklist.runners;
    return !self->gpu ? 0 : kept ? fmax(work->files_left / work->files_at_once, 1) : 1;
}

/* The samples are held whole. The rest is cut to what the budget leaves. */
static imf_status reserve_memory(runner *self, file_job *job, imf_error *error) {
    imf_run *run = job->task.run;
    const imf_picture samples = imf_raw_samples_at(&job->frame.frame.info, NULL);
    const size_t bytes = job->sample_bytes = imf_size_mul(samples.stride, (size_t)samples.height);
    if (bytes > run->memory && !imf_option_given(run->options, "memory"))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "needs %s for its samples, more than this machine can spare; --memory "
                        "allows more",
                        imf_phrase_bytes((double)bytes).text);
    if (bytes > run->memory)
        imf_run_warn(run, "--memory is exceeded: a file's samples are held whole, and some alone "
                          "need more");
    const size_t usual = IMF_MAX(bytes, (size_t)IMF_MOST_BAND_BYTES);
    job->working_bytes = IMF_CLAMP(run->memory - IMF_MIN(bytes, run->memory), 1 << 20, usual);
    if (self->reserved < bytes_needed(job)) {
        drop_buffers(self);
        imf_worklist_reserve(&self->batch->worklist, bytes_needed(job));
        self->reserved = bytes_needed(job);
    }
    return IMF_OK;
}

static imf_status advance(void *owner, double done, imf_error *error) {
    const file_job *job = owner;
    return imf_worklist_advance(&job->owner->batch->worklist, job->file, done, error);
}

static imf_status decode(runner *self, file_job *job, const imf_warnings *warnings,
                         imf_error *error) {
    imf_batch *batch = self->batch;
    IMF_TRY(imf_raw_pipeline_open(&job->frame, NULL, warnings, error));
    IMF_TRY(reserve_memory(self, job, error));
    IMF_TRY(advance(job, 0, error));
    imf_develop_estimate(job->task.run, &job->frame.frame.info, batch->output.type,
                         &job->work.core_ms, &job->work.gpu_ms);
    update_workload(self, job);
    imf_device_choice_weigh(&batch->devices, &job->work);
    job->frame.gpu_frames = gpu_frames(self, &job->work);
    return imf_raw_pipeline_decode(&self->pipeline, &job->frame, error);
}

/* Chooses the devices, and gives the stages half of what the budget leaves beside the samples. */
static imf_status place(runner *self, file_job *job, imf_error *error) {
    const imf_run *run = job->task.run;
    imf_develop_settings *settings = &job->frame.settings;
    update_workload(self, job);
    const size_t files = (size_t)job->work.files_at_once;
    settings->memory = (IMF_MAX(run->memory / files, bytes_needed(job)) - job->sample_bytes) / 2;
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_device_choice_place(&self->batch->devices, &job->task, &job->work,
                                    &settings->placement, &self->gpu, error));
    if (self->gpu) {
        job->frame.spent_ms[IMF_BOUND_GPU_START] += imf_now_ms() - start_ms;
        settings->memory = IMF_MIN(settings->memory, imf_run_gpu_memory(run, self->gpu) / files);
    }
    job->frame.gpu_frames = gpu_frames(self, &job->work);
    return IMF_OK;
}

static void explain(const runner *self, const file_job *job) {
    const imf_file_report *report = job->task.report;
    const imf_picture_format *format = &self->pipeline.format;
    imf_text *text = imf_run_result(job->task.run);
    imf_text_add_printable(text, report->input);
    imf_text_add(text, "%s", report->output ? " -> " : "");
    imf_text_add_printable(text, report->output ? report->output : "");
    imf_text_add(text, ": %d x %d, ", format->width, format->height);
    imf_output_describe(&self->batch->output, text);
    imf_raw_pipeline_describe(&self->pipeline, &job->frame, text);
    imf_text_add(text, "files: %zu, %d at a time; threads for this one: %d\n",
                 self->batch->worklist.count, job->work.files_at_once, job->work.threads);
    if (self->batch->worklist.ranks > 1)
        imf_text_add(text, "ranks: %d like this one, each taking a file whenever it is free\n",
                     self->batch->worklist.ranks);
}

static imf_status develop(void *work, bool again, imf_error *error) {
    file_job *job = work;
    runner *self = job->owner;
    if (again)
        imf_raw_pipeline_reset(&self->pipeline);
    IMF_TRY(place(self, job, error));
    IMF_TRY(imf_raw_pipeline_plan(&self->pipeline, &job->frame, error));
    if (!self->batch->explains)
        return imf_raw_pipeline_run(&self->pipeline, &job->frame, error);
    explain(self, job);
    return IMF_OK;
}

static imf_status make_picture(runner *self, file_job *job, imf_error *error) {
    const imf_output_kind *output = &self->batch->output;
    const imf_warnings warnings = imf_task_warnings(&job->task);
    job->frame = (imf_raw_frame_job){&job->task, output, .settings.output = output->type,
                                     .progress = advance, .owner = job};
    imf_status status = decode(self, job, &warnings, error);
    if (status == IMF_OK)
        status = imf_run_attempt(job->task.run, NULL, develop, job, error);
    imf_decoder_close(job->frame.decoder);
    return status;
}

void imf_batch_skip(const imf_batch *batch, imf_task *task) {
    imf_error error;
    const imf_status status =
        imf_fingerprint_check(task, task->report->output, &batch->output, &error);
    if (status == IMF_OK)
        imf_task_skip(task);
    else
        imf_task_finish(task, status, &error);
}

static bool is_there(const imf_batch *batch, const imf_file_report *report) {
    return batch->resumes && imf_path_exists(report->output);
}

/* Returns whether it made a picture, or a plan. */
static bool take_file(runner *self, imf_listed_file *file) {
    imf_worklist *worklist = &self->batch->worklist;
    file_job job = {.owner = self, .file = file, .task = {worklist->run, file->report}};
    imf_error error;
    const bool was_there = is_there(self->batch, file->report);
    imf_status status = was_there ? IMF_ERROR_INPUT : make_picture(self, &job, &error);
    if (status == IMF_ERROR_USAGE && worklist->run->context->report.file_count > 1)
        status = IMF_ERROR_INPUT; /* an option that does not suit this file may suit the others */
    if (was_there || (status == IMF_ERROR_INPUT && is_there(self->batch, file->report)))
        imf_batch_skip(self->batch, &job.task);
    else
        imf_task_finish(&job.task, status, &error);
    if (status == IMF_ERROR_DEVICE || status == IMF_ERROR_USAGE)
        imf_worklist_stop(worklist, status, &error);
    const double *spent_ms = status == IMF_OK ? job.frame.spent_ms : NULL;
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
