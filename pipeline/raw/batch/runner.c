#include "pipeline/raw/batch/runner.h"

#include <math.h>
#include <stdlib.h>

#include "io/path.h"
#include "pipeline/runtime/device.h"

/* On fewer pixels, waking a thread costs more than it gains. */
enum { PIXELS_A_THREAD = 1 << 17 };
/* So many files keep a GPU busy while some of them are being written. */
enum { FILES_ENCODED_ON_GPU = 8 };
/* What the usual stages take on the GPU for a whole picture, beside the picture itself. */
enum { GPU_BYTES_A_PIXEL = 7 };

/* What a runner keeps from file to file. */
typedef struct {
    imf_batch *batch;
    pthread_t thread;
    imf_frame_input input;
    imf_raw_pipeline pipeline; /* Those for the GPU are shared, unless the output is a stream. */
    size_t reserved;           /* of the run's memory, for these two */
    const imf_gpu *gpu;        /* that the last picture was developed on, or NULL */
} runner;

typedef struct {
    runner *owner;
    imf_listed_file *file;
    imf_task task;
    imf_warnings warnings;
    imf_frame_job frame;
    size_t sample_bytes, working_bytes; /* the second for the band, the stages and the encoder */
    imf_workload work;
} file_job;

static void drop_buffers(runner *self) {
    imf_raw_pipeline_free(&self->pipeline);
    imf_frame_input_free(&self->input);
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

static imf_status open_file(runner *self, file_job *job, imf_error *error) {
    imf_take_core(job->frame.cores);
    const imf_status opened = imf_frame_job_open(&job->frame, &job->warnings, error);
    imf_leave_core(job->frame.cores);
    IMF_TRY(opened);
    IMF_TRY(reserve_memory(self, job, error));
    IMF_TRY(advance(job, 0, error));
    imf_frame_job_estimate(&job->frame, &job->work.core_ms, &job->work.gpu_ms);
    update_workload(self, job);
    imf_device_choice_weigh(&self->batch->devices, &job->work);
    job->frame.gpu_frames = gpu_frames(self, &job->work);
    return imf_frame_job_read_early(&job->frame, error);
}

static imf_status place_and_read(runner *self, file_job *job, imf_error *error) {
    imf_frame_job *frame = &job->frame;
    update_workload(self, job);
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_device_choice_place(&self->batch->devices, &job->task, &job->work,
                                    &frame->settings.placement, &self->gpu, error));
    frame->spent_ms[IMF_BOUND_GPU_START] += self->gpu ? imf_now_ms() - start_ms : 0;
    frame->gpu_frames = gpu_frames(self, &job->work);
    return imf_frame_job_read(frame, self->gpu ? imf_run_gpu_memory(job->task.run, self->gpu) : 0,
                              error);
}

/* The stages of each of `count` files get half of what the budget leaves beside all the samples. */
static size_t stage_memory(const file_job *job, size_t count) {
    const size_t files = (size_t)job->work.files_at_once;
    const size_t share = IMF_MAX(job->task.run->memory / files, bytes_needed(job));
    return (share - job->sample_bytes) * files / count / 2;
}

/* A runner sleeps for a fifth of its time while the GPU decodes and encodes, so spare runners keep
 * a few threads busy. Many threads keep the GPU busy without them. */
static int count_spare_runners(const imf_batch *batch) {
    const int runners = batch->worklist.runners;
    return runners == batch->worklist.run->threads && runners < FILES_ENCODED_ON_GPU ? runners / 2
                                                                                     : 0;
}

/* Returns how many files like this one the GPU takes at once, and sets this one's share of memory.
 */
static int share_gpu(const runner *self, file_job *job) {
    imf_frame_job *frame = &job->frame;
    const size_t budget = imf_run_gpu_memory(job->task.run, self->gpu);
    const size_t stages = (size_t)frame->frame.info.width * (size_t)frame->frame.info.height *
                          (GPU_BYTES_A_PIXEL + 3 * imf_sample_size(frame->output->type));
    const int spares = self->batch->wants_spare_runners ? count_spare_runners(self->batch) : 0;
    const int wanted = IMF_MIN(job->work.files_at_once + spares,
                               frame->gpu_encoder ? FILES_ENCODED_ON_GPU : IMF_MOST_GPU_PIPELINES);
    const size_t count = frame->gpu_bytes > 0
                             ? IMF_CLAMP(budget / (frame->gpu_bytes + stages), 1, (size_t)wanted)
                             : (size_t)wanted;
    const size_t share = budget / count;
    frame->settings.memory =
        IMF_MIN(stage_memory(job, count), share - IMF_MIN(frame->gpu_bytes, share / 4 * 3));
    return (int)count;
}

static void explain(const runner *self, const imf_raw_pipeline *pipeline, const file_job *job) {
    const imf_file_report *report = job->task.report;
    const imf_picture_format *format = &pipeline->format;
    imf_text *text = imf_run_result(job->task.run);
    imf_text_add_printable(text, report->input);
    imf_text_add(text, "%s", report->output ? " -> " : "");
    imf_text_add_printable(text, report->output ? report->output : "");
    imf_text_add(text, ": %d x %d, ", format->width, format->height);
    imf_output_describe(&self->batch->output, text);
    imf_raw_pipeline_describe(pipeline, &job->frame, text);
    imf_text_add(text, "files: %zu, %d at a time; threads for this one: %d\n",
                 self->batch->worklist.count, job->work.files_at_once, job->work.threads);
    if (self->batch->worklist.ranks > 1)
        imf_text_add(text, "ranks: %d like this one, each taking a file whenever it is free\n",
                     self->batch->worklist.ranks);
}

static imf_status develop_in(imf_raw_pipeline *pipeline, file_job *job, imf_error *error) {
    IMF_TRY(imf_raw_pipeline_plan(pipeline, &job->frame, error));
    if (!job->owner->batch->explains)
        return imf_raw_pipeline_run(pipeline, &job->frame, error);
    explain(job->owner, pipeline, job);
    return IMF_OK;
}

static imf_status develop_on_gpu(runner *self, file_job *job, imf_error *error) {
    imf_gpu_pipelines *shared = &self->batch->gpu_pipelines;
    if (self->batch->stream) { /* A shared pipeline would be held while its picture waits. */
        share_gpu(self, job);
        return develop_in(&self->pipeline, job, error);
    }
    imf_raw_pipeline_free(&self->pipeline);
    const double start_ms = imf_now_ms();
    imf_raw_pipeline *pipeline = imf_gpu_pipelines_take(shared, share_gpu(self, job));
    job->frame.spent_ms[IMF_BOUND_KERNELS] += imf_now_ms() - start_ms;
    if (!pipeline)
        return IMF_FAIL_MEMORY(error);
    const imf_status status = develop_in(pipeline, job, error);
    if (status == IMF_ERROR_DEVICE || status == IMF_ERROR_MEMORY)
        imf_raw_pipeline_free(pipeline);
    imf_gpu_pipelines_give_back(shared, pipeline);
    const size_t doubled = 2 * (size_t)self->batch->worklist.runners;
    if (job->frame.decodes_on_gpu && job->frame.gpu_encoder &&
        job->task.run->memory / doubled > self->reserved)
        self->batch->wants_spare_runners = true;
    return status;
}

static imf_status develop(void *work, bool again, imf_error *error) {
    file_job *job = work;
    runner *self = job->owner;
    if (again)
        imf_raw_pipeline_free(&self->pipeline);
    if (again && job->frame.decodes_on_gpu)
        IMF_TRY(imf_frame_job_open(&job->frame, &job->warnings, error));
    IMF_TRY(place_and_read(self, job, error));
    if (self->gpu)
        return develop_on_gpu(self, job, error);
    job->frame.settings.memory = stage_memory(job, (size_t)job->work.files_at_once);
    return develop_in(&self->pipeline, job, error);
}

static imf_frame_source source_of(const imf_listed_file *file) {
    return (imf_frame_source){file->report->input, file->bytes, file->frame};
}

static const char *output_of(const imf_listed_file *file) {
    return file->output ? file->output : file->report->output;
}

static imf_status make_picture(runner *self, file_job *job, imf_error *error) {
    const imf_output_kind *output = &self->batch->output;
    job->warnings = imf_task_warnings(&job->task);
    job->frame = (imf_frame_job){&job->task,
                                 output,
                                 &self->input,
                                 source_of(job->file),
                                 output_of(job->file),
                                 self->batch->stream,
                                 job->file->turn,
                                 .settings.output = output->type,
                                 .progress = advance,
                                 .owner = job,
                                 .cores = &self->batch->cores};
    imf_status status = open_file(self, job, error);
    if (status == IMF_OK)
        status = imf_run_attempt(job->task.run, NULL, develop, job, error);
    imf_decoder_close(job->frame.decoder);
    return status;
}

imf_status imf_batch_skip(imf_run *run, const imf_batch *batch, const imf_listed_file *file) {
    imf_task task = {run, file->report};
    const imf_frame_source source = source_of(file);
    imf_error error;
    const imf_status status =
        imf_fingerprint_check(&task, &source, output_of(file), &batch->output, &error);
    if (status == IMF_OK)
        imf_task_skip(&task);
    else
        imf_task_finish(&task, status, &error);
    return status;
}

static bool is_there(const imf_batch *batch, const imf_listed_file *file) {
    return batch->resumes && imf_path_exists(output_of(file));
}

/* A picture that fails while it is being sent still has the turn, and ends the run. */
static void end_turn(imf_batch *batch, const imf_listed_file *file, imf_status status) {
    if (batch->stream->broken && status == IMF_ERROR_INPUT)
        imf_worklist_stop(&batch->worklist, status, &(imf_error){"the output was cut off"});
    imf_stream_end_turn(batch->stream, file->turn);
}

/* Returns whether it made a picture, or a plan. */
static bool take_file(runner *self, imf_listed_file *file) {
    imf_worklist *worklist = &self->batch->worklist;
    file_job job = {.owner = self, .file = file, .task = {worklist->run, file->report}};
    imf_error error;
    const bool was_there = is_there(self->batch, file);
    imf_status status = was_there ? IMF_ERROR_INPUT : make_picture(self, &job, &error);
    if (status == IMF_ERROR_USAGE && worklist->run->context->report.file_count > 1)
        status = IMF_ERROR_INPUT; /* an option that does not suit this file may suit the others */
    imf_status outcome = status;
    if (was_there || (status == IMF_ERROR_INPUT && is_there(self->batch, file)))
        outcome = imf_batch_skip(worklist->run, self->batch, file);
    else
        imf_task_finish(&job.task, status, &error);
    if (status == IMF_ERROR_DEVICE || status == IMF_ERROR_USAGE)
        imf_worklist_stop(worklist, status, &error);
    if (self->batch->stream)
        end_turn(self->batch, file, status);
    const double *spent_ms = status == IMF_OK ? job.frame.spent_ms : NULL;
    imf_worklist_retire(worklist, file, spent_ms);
    if (self->batch->dispatcher)
        self->batch->dispatcher->retire(self->batch->dispatcher->owner, file, outcome, spent_ms);
    if (status == IMF_ERROR_MEMORY || imf_worklist_memory_is_wanted(worklist))
        drop_buffers(self);
    return status == IMF_OK;
}

static imf_listed_file *next_file(imf_batch *batch) {
    const imf_dispatcher *dispatcher = batch->dispatcher;
    return dispatcher ? dispatcher->take(dispatcher->owner) : imf_worklist_take(&batch->worklist);
}

/* Returns false once there is nothing more for this runner to do. */
static bool take_next_file(runner *self) {
    imf_listed_file *file = next_file(self->batch);
    return file && !(take_file(self, file) && self->batch->explains);
}

static void *take_files(void *argument) {
    while (take_next_file(argument))
        continue;
    drop_buffers(argument);
    return NULL;
}

/* Starts runners until `wanted` of them run, or no thread can be had. */
static void start_runners(imf_batch *batch, runner *runners, int *started, int wanted) {
    for (; runners && *started < wanted; ++*started) {
        runner *next = &runners[*started];
        next->batch = batch;
        if (pthread_create(&next->thread, NULL, take_files, next) != 0)
            return;
    }
}

/* The calling thread is the first runner. If other runners cannot be had, it does their share. */
void imf_batch_run(imf_batch *batch) {
    imf_worklist *worklist = &batch->worklist;
    const int usual = batch->explains ? 0 : worklist->runners - 1;
    const int most = usual + count_spare_runners(batch);
    runner first = {.batch = batch};
    runner *others = most > 0 ? calloc((size_t)most, sizeof *others) : NULL;
    int started = 0;
    imf_device_choice_foresee(&batch->devices, &batch->output,
                              worklist->total_weight / worklist->ranks);
    imf_gpu_pipelines_begin(&batch->gpu_pipelines);
    sem_init(&batch->cores, 0, (unsigned)IMF_MAX(worklist->run->threads, 1));
    start_runners(batch, others, &started, usual);
    while (take_next_file(&first))
        if (batch->wants_spare_runners)
            start_runners(batch, others, &started, most);
    drop_buffers(&first);
    for (int i = 0; i < started; i++)
        pthread_join(others[i].thread, NULL);
    free(others);
    imf_device_choice_join(&batch->devices);
    sem_destroy(&batch->cores);
    imf_gpu_pipelines_end(&batch->gpu_pipelines);
}
