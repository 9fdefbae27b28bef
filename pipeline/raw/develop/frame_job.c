#include "pipeline/raw/develop/frame_job.h"

#include <math.h>
#include <sys/resource.h>

#include "pipeline/raw/stages/analysis.h"
#include "pipeline/raw/stages/stage.h"
#include "pipeline/runtime/device.h"

/* What one core takes to encode a pixel, and what the GPU's calls add to a file for each stage. */
static const double ENCODING_CORE_NS = 5, GPU_CALLS_MS = 0.4;

imf_status imf_frame_job_fit(imf_frame_job *job, imf_buffer *buffer, size_t bytes, double uses,
                             imf_error *error) {
    const double start_ms = imf_now_ms();
    const size_t pinned_before = buffer->residence == IMF_PINNED ? buffer->bytes : 0;
    IMF_TRY(imf_buffer_fit_for_copies(buffer, bytes, job->gpu_frames * uses, error));
    if (buffer->residence == IMF_PINNED && buffer->bytes != pinned_before) {
        imf_task_record_gpu_start(job->task, start_ms);
        job->spent_ms[IMF_BOUND_GPU_START] += imf_now_ms() - start_ms;
    }
    return IMF_OK;
}

imf_status imf_frame_job_hold_samples(imf_frame_job *job, imf_error *error) {
    imf_picture *samples = &job->frame.samples;
    *samples = imf_raw_samples_at(&job->frame.info, NULL);
    IMF_TRY(imf_frame_job_fit(job, &job->input->samples,
                              imf_size_mul(samples->stride, (size_t)samples->height), 1, error));
    samples->data = job->input->samples.data;
    return IMF_OK;
}

void imf_frame_input_free(imf_frame_input *input) {
    imf_buffer_free(&input->samples);
    imf_buffer_free(&input->packed);
}

bool imf_host_reads_samples(const imf_run *run, const imf_placement *placement) {
    return imf_placement_of(placement, &imf_stage_linearize.stage) != IMF_GPU ||
           imf_options_analyse_frames(run->options) || imf_option_flag(run->options, "verify") ||
           imf_option_given(run->options, "save-stage");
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

/* If the file came from the disk and not from its cache, time off the processor was the disk's.
 * Returns the whole time. */
static double count_reading(imf_frame_job *job, thread_clock start) {
    const thread_clock end = read_thread_clock();
    const double ms = end.wall_ms - start.wall_ms;
    const double disk_ms =
        end.blocks_read > start.blocks_read ? fmax(ms - (end.cpu_ms - start.cpu_ms), 0) : 0;
    job->spent_ms[IMF_BOUND_DISK] += disk_ms;
    job->spent_ms[IMF_BOUND_DECODING] += ms - disk_ms;
    return ms;
}

static bool is_demanded(const imf_frame_job *job, const imf_stage *stage) {
    return imf_placement_demands_gpu(&job->task->run->placement, stage);
}

imf_status imf_frame_job_open(imf_frame_job *job, const imf_warnings *warnings, imf_error *error) {
    const imf_task *task = job->task;
    imf_raw_info *info = &job->frame.info;
    const thread_clock start = read_thread_clock();
    imf_decoder_close(job->decoder);
    job->is_read = job->decodes_on_gpu = false;
    IMF_TRY(imf_decoder_open_frame(&job->decoder, task->run, &job->source, warnings, info, error));
    if (is_demanded(job, &imf_stage_decode) && !imf_decoder_has_gpu_version(job->decoder))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: its format has no GPU version (%s); leave decode=gpu out of --device",
                        task->report->input, imf_decoder_format(job->decoder));
    const bool from_bytes = !job->source.array || job->source.array->rank == 1;
    if (from_bytes && job->output->sink && job->output->sink != &imf_sink_rgb)
        IMF_TRY(imf_fingerprint_make(&job->source, job->output, &job->fingerprint, error));
    job->opened_at_ms = start.wall_ms;
    job->opening_ms = count_reading(job, start);
    return IMF_OK;
}

static bool may_decode_on_gpu(const imf_frame_job *job, const imf_placement *placement) {
    return job->decoder && imf_decoder_has_gpu_version(job->decoder) &&
           imf_placement_of(placement, &imf_stage_decode) != IMF_CPU;
}

static bool may_encode_on_gpu(const imf_frame_job *job, const imf_placement *placement) {
    return imf_output_gpu_encoder(job->output) &&
           imf_placement_of(placement, &imf_stage_encode) != IMF_CPU;
}

double imf_gpu_encoder_start_ms(const imf_run *run, const imf_output_kind *output) {
    const imf_gpu_encoder *encoder = imf_output_gpu_encoder(output);
    const bool used = encoder && imf_placement_of(&run->placement, &imf_stage_encode) != IMF_CPU;
    return used && encoder->start_ms ? encoder->start_ms() : 0;
}

void imf_frame_job_estimate(const imf_frame_job *job, double *core_ms, double *gpu_ms) {
    const imf_run *run = job->task->run;
    const imf_raw_info *info = &job->frame.info;
    imf_develop_estimate(run, info, job->output->type, core_ms, gpu_ms);
    if (!job->is_read && may_decode_on_gpu(job, &run->placement)) {
        *core_ms += imf_decoder_core_ms(job->decoder);
        *gpu_ms += GPU_CALLS_MS;
    }
    if (may_encode_on_gpu(job, &run->placement) && !imf_option_given(run->options, "resize")) {
        *core_ms += ENCODING_CORE_NS * 1e-6 * info->crop.width * info->crop.height;
        *gpu_ms += GPU_CALLS_MS;
    }
}

/* Beside a decoder on the GPU, the host only reads. */
static imf_status read_on_host(imf_frame_job *job, imf_error *error) {
    if (!job->decodes_on_gpu)
        IMF_TRY(imf_frame_job_hold_samples(job, error));
    imf_take_core(job->cores);
    const thread_clock start = read_thread_clock();
    job->is_read = true;
    const imf_status status =
        job->decodes_on_gpu
            ? imf_decoder_load(job->decoder, &job->input->packed, job->gpu_frames, error)
            : imf_decoder_read(job->decoder, job->settings.threads, &job->frame, error);
    imf_leave_core(job->cores);
    IMF_TRY(status);
    const double ms = count_reading(job, start);
    if (imf_option_flag(job->task->run->options, "explain"))
        return IMF_OK;
    imf_work work = {job->decodes_on_gpu ? "read" : "decode", 0, "pixel"};
    imf_task_record(job->task, work, IMF_CPU, job->opened_at_ms, job->opening_ms);
    work.amount = (double)job->frame.info.width * job->frame.info.height;
    imf_task_record(job->task, work, IMF_CPU, start.wall_ms, ms);
    return IMF_OK;
}

imf_status imf_frame_job_read_early(imf_frame_job *job, imf_error *error) {
    const imf_run *run = job->task->run;
    return may_decode_on_gpu(job, &run->placement) ? IMF_OK : read_on_host(job, error);
}

/* A stage that --device does not name stays on the CPU if it would leave the others too little. */
static bool claim_gpu_bytes(imf_frame_job *job, const imf_stage *stage, size_t bytes,
                            size_t gpu_memory) {
    if (!is_demanded(job, stage) && job->gpu_bytes + bytes > gpu_memory / 4 * 3) {
        imf_run_note(job->task->run, "%s ran on the CPU, for want of memory on the GPU",
                     stage->name);
        return false;
    }
    job->gpu_bytes += bytes;
    return true;
}

static void place_decoding(imf_frame_job *job, size_t gpu_memory) {
    const imf_picture samples = imf_gpu_samples_at(&job->frame.info, NULL);
    const size_t bytes =
        samples.stride * (size_t)samples.height + imf_decoder_scratch_bytes(job->decoder, IMF_GPU);
    job->decodes_on_gpu = claim_gpu_bytes(job, &imf_stage_decode, bytes, gpu_memory);
}

static imf_status place_encoding(imf_frame_job *job, size_t gpu_memory, imf_error *error) {
    const imf_gpu_encoder *encoder = imf_output_gpu_encoder(job->output);
    const imf_status loaded = encoder->load ? encoder->load(error) : IMF_OK;
    if (loaded != IMF_OK && is_demanded(job, &imf_stage_encode))
        return loaded;
    if (loaded != IMF_OK) {
        imf_run_note(job->task->run, "encode ran on the CPU: %s", error->message);
        return IMF_OK;
    }
    const imf_rect crop = job->frame.info.crop;
    const imf_picture_format format = {IMF_MAX(crop.width, 1), IMF_MAX(crop.height, 1), 3,
                                       job->output->type};
    const size_t bytes = imf_format_row_bytes(&format) * (size_t)encoder->memory_factor *
                         (size_t)encoder->strip_rows(&format, &job->output->encoding);
    if (claim_gpu_bytes(job, &imf_stage_encode, bytes, gpu_memory))
        job->gpu_encoder = encoder;
    return IMF_OK;
}

imf_status imf_frame_job_read(imf_frame_job *job, size_t gpu_memory, imf_error *error) {
    const imf_placement *placement = &job->settings.placement;
    job->gpu_encoder = NULL;
    job->gpu_bytes = 0;
    if (!job->is_read && may_decode_on_gpu(job, placement))
        place_decoding(job, gpu_memory);
    if (may_encode_on_gpu(job, placement))
        IMF_TRY(place_encoding(job, gpu_memory, error));
    return job->decoder && !job->is_read ? read_on_host(job, error) : IMF_OK;
}
