/* Sends a coded frame's bytes to the GPU as they are in the file, and decodes them there. */
#include <stdlib.h>

#include "base/memory.h"
#include "kernels/raw/decode/decode_gpu.h"
#include "pipeline/raw/unpack/unpack.h"

/* The kernels number streams by a grid's second dimension, and count differences in 32 bits. */
enum { MOST_STREAMS = 65535, MOST_STREAM_BYTES = 256 << 20 };

/* Streams that are decoded together. The scratch on the GPU holds the tables, the file's bytes and
 * the kernels' own memory, and that on the host the tables alone. These are offsets into both. */
typedef struct {
    imf_unpacking *job;
    imf_queue *queue;
    imf_decode_scratch *scratch;
    const imf_coded_stream *streams;
    size_t count;

    uint64_t first_byte, end_byte; /* in the file */
    size_t curves_at, findings_at, rows_at, file_at, pieces_at, differences_at, size;
    imf_gpu_decode_call call;
} pass;

void imf_decode_scratch_free(imf_decode_scratch *scratch) {
    imf_buffer_free(&scratch->tables);
    imf_buffer_free(&scratch->work);
}

static size_t reserve(pass *self, size_t bytes) {
    const size_t at = self->size;
    self->size += IMF_ROUND_UP(bytes, 256);
    return at;
}

static size_t curve_bytes(const imf_coded_frame *frame) {
    return (size_t)frame->curve_count * IMF_CURVE_SIZE * sizeof *frame->curves;
}

static imf_status lay_out_tables(pass *self, imf_error *error) {
    const imf_unpacking *job = self->job;
    reserve(self, self->count * sizeof(imf_gpu_coded_stream));
    self->curves_at = reserve(self, curve_bytes(job->frame));
    self->findings_at = reserve(self, sizeof job->findings);
    self->rows_at = reserve(self, job->target.height * sizeof *job->rows);
    IMF_TRY(imf_buffer_fit(&self->scratch->tables, IMF_PINNED, imf_roomy_size(self->size), error));
    char *tables = self->scratch->tables.data;
    if (job->frame->curve_count)
        memcpy(tables + self->curves_at, job->frame->curves, curve_bytes(job->frame));
    memcpy(tables + self->findings_at, &job->findings, sizeof job->findings);
    return IMF_OK;
}

static imf_status lay_out_streams(pass *self, imf_error *error) {
    imf_gpu_decode_call *call = &self->call;
    self->first_byte = self->count ? UINT64_MAX : 0;
    for (const imf_coded_stream *it = self->streams; it < self->streams + self->count; it++) {
        self->first_byte = IMF_MIN(self->first_byte, it->offset / 16 * 16);
        self->end_byte = IMF_MAX(self->end_byte, it->offset + it->size);
    }
    uint64_t differences = 0;
    imf_gpu_coded_stream *out = self->scratch->tables.data;
    for (size_t i = 0; i < self->count; i++, out++) {
        *out = (imf_gpu_coded_stream){self->streams[i], 0, call->piece_count, differences};
        out->coded.offset -= self->first_byte;
        call->most_rows = IMF_MAX(call->most_rows, out->coded.rows);
        if (!imf_coding_is_huffman(call->frame.coding))
            continue;
        out->pieces =
            IMF_DIV_UP(out->coded.offset % 16 + IMF_MAX(out->coded.size, 1), IMF_PIECE_BYTES);
        call->piece_count += IMF_ROUND_UP(out->pieces, IMF_PIECE_GROUP);
        call->most_pieces = IMF_MAX(call->most_pieces, out->pieces);
        call->most_codes = IMF_MAX(call->most_codes, out->coded.code_count);
        call->predicts_from_above |= out->coded.predictor > 1;
        differences += IMF_ROUND_UP((uint64_t)out->coded.rows * out->coded.row_samples, 8);
    }
    self->file_at = reserve(self, self->end_byte - self->first_byte + IMF_GPU_STREAM_SLACK);
    self->pieces_at = reserve(self, (size_t)call->piece_count * IMF_PIECE_SCRATCH_BYTES);
    self->differences_at = reserve(self, differences * sizeof *call->differences);
    return imf_buffer_fit(&self->scratch->work, IMF_ON_GPU, imf_roomy_size(self->size), error);
}

static imf_status lay_out(pass *self, imf_error *error) {
    imf_gpu_decode_call *call = &self->call;
    *call = (imf_gpu_decode_call){*self->job->frame, .target = self->job->target};
    call->frame.stream_count = self->count;
    IMF_TRY(lay_out_tables(self, error));
    IMF_TRY(lay_out_streams(self, error));
    uint8_t *work = self->scratch->work.data;
    call->streams = (const imf_gpu_coded_stream *)work;
    call->frame.curves = (const uint16_t *)(work + self->curves_at);
    call->findings = (imf_decode_findings *)(work + self->findings_at);
    call->file = work + self->file_at;
    call->piece_scratch = work + self->pieces_at;
    call->differences = (uint16_t *)(work + self->differences_at);
    return IMF_OK;
}

/* Without streams, it only summarizes the target's rows. */
static imf_status launch(void *argument, imf_error *error) {
    const pass *self = argument;
    const imf_gpu_stream *stream = imf_queue_stream(self->queue);
    char *work = self->scratch->work.data, *tables = self->scratch->tables.data;
    if (self->count && imf_coding_is_huffman(self->call.frame.coding))
        IMF_TRY(imf_read_differences_gpu(stream, &self->call, error));
    if (self->count)
        IMF_TRY(imf_store_samples_gpu(stream, &self->call, error));
    IMF_TRY(imf_summarize_rows_gpu(stream, &self->call.target,
                                   (imf_row_summary *)(work + self->rows_at), error));
    return imf_queue_copy(self->queue,
                          imf_copy_of(tables + self->findings_at, work + self->findings_at,
                                      self->file_at - self->findings_at),
                          error);
}

static imf_status upload(const pass *self, imf_error *error) {
    char *work = self->scratch->work.data;
    const size_t bytes = self->end_byte - self->first_byte;
    IMF_TRY(imf_queue_copy(self->queue,
                           imf_copy_of(work, self->scratch->tables.data, self->rows_at), error));
    if (bytes == 0)
        return IMF_OK;
    return imf_queue_upload(
        self->queue,
        imf_copy_of(work + self->file_at, self->job->file->memory + self->first_byte, bytes),
        error);
}

static imf_status run_pass(pass self, double pixels, imf_error *error) {
    IMF_TRY(lay_out(&self, error));
    if (!self.scratch->rehearsed)
        IMF_TRY(imf_queue_rehearse(self.queue, launch, &self, error));
    self.scratch->rehearsed = true;
    IMF_TRY(upload(&self, error));
    IMF_TRY(imf_queue_begin(self.queue, error));
    IMF_TRY(launch(&self, error));
    IMF_TRY(imf_queue_end(self.queue, (imf_work){"decode", pixels, "pixel"}, error));
    IMF_TRY(imf_queue_finish(self.queue, error));
    const char *tables = self.scratch->tables.data;
    memcpy(&self.job->findings, tables + self.findings_at, sizeof self.job->findings);
    self.job->rows = (const imf_row_summary *)(tables + self.rows_at);
    return IMF_OK;
}

/* A stream with less than a bit for each sample is damaged, and must not get memory for them. */
static bool suits_kernels(const imf_coded_frame *frame) {
    bool suits = frame->stream_count <= MOST_STREAMS;
    uint64_t bytes = 0;
    for (size_t i = 0; suits && i < (frame->chained ? 1 : frame->stream_count); i++) {
        const imf_coded_stream *stream = &frame->streams[i];
        bytes += stream->size;
        suits = stream->size <= MOST_STREAM_BYTES && bytes <= UINT32_MAX &&
                (uint64_t)stream->rows * stream->row_samples <= 8 * stream->size;
    }
    return suits;
}

static imf_status unpack_on_host(pass self, double pixels, imf_error *error) {
    imf_queue *queue = self.queue;
    const imf_picture target = self.job->target;
    imf_unpacking job = {self.job->frame, self.job->file, target};
    job.target.stride = (size_t)target.width * target.channels * sizeof(uint16_t);
    job.target.data = imf_host_alloc(target.height, job.target.stride);
    const double start_ms = imf_now_ms();
    imf_status status = job.target.data ? imf_unpack_on_cpu(&job, queue->isa, queue->threads, error)
                                        : IMF_FAIL_MEMORY(error);
    if (queue->task)
        imf_task_record_cpu(queue->task, (imf_work){"decode", pixels, "pixel"}, start_ms);
    const imf_copy copy = {target.data,       target.stride,     job.target.data,
                           job.target.stride, job.target.stride, target.height};
    self.job->findings = job.findings;
    self.count = 0;
    if (status == IMF_OK)
        status = imf_queue_upload(queue, copy, error);
    if (status == IMF_OK)
        status = run_pass(self, 0, error);
    free(job.target.data);
    return status;
}

imf_status imf_unpack_on_gpu(imf_unpacking *job, imf_queue *queue, imf_decode_scratch *scratch,
                             imf_error *error) {
    const imf_coded_frame *frame = job->frame;
    const double pixels = (double)job->target.width * job->target.height;
    pass self = {job, queue, scratch, frame->streams, frame->chained ? 1 : frame->stream_count};
    if (!suits_kernels(frame))
        return unpack_on_host(self, pixels, error);
    IMF_TRY(run_pass(self, pixels, error));
    if (frame->chained && !job->findings.doubtful) {
        const imf_coded_stream second = imf_chained_stream(job);
        IMF_TRY(run_pass((pass){job, queue, scratch, &second, 1}, 0, error));
    }
    return job->findings.doubtful ? unpack_on_host(self, pixels, error) : IMF_OK;
}
