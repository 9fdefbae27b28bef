/* The CPU's part in unpacking: it shares a frame's streams among its threads, or reads them for the
 * GPU. */
#include <endian.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/camera/raw_info.h"
#include "io/camera/unpack.h"
#include "pipeline/raw/unpack/huffman.h"

static const imf_decode_kernels *kernels_for(imf_isa isa) {
    static const imf_decode_kernels *const kernels[] = IMF_SIMD_TABLE(imf_decode_kernels);
    return kernels[isa];
}

static bool is_stored_as_target(const imf_unpacking *job, const imf_coded_stream *stream) {
    const imf_coded_frame *frame = job->frame;
    const imf_rect window = frame->window, block = stream->block;
    const imf_coding native =
        BYTE_ORDER == BIG_ENDIAN ? IMF_CODING_HIGH_BIT_FIRST : IMF_CODING_LOW_BIT_FIRST;
    return frame->coding == native && frame->bits == 16 && stream->limit > UINT16_MAX &&
           !frame->curve_count && !frame->mask_count && job->target.stride == frame->row_bytes &&
           block.x == window.x && block.width == window.width && block.y >= window.y &&
           block.y + block.height <= window.y + window.height &&
           frame->row_bytes == block.width * sizeof(uint16_t);
}

static imf_status unpack_rows(const imf_unpacking *job, const imf_coded_stream *stream,
                              const imf_decode_kernels *kernels, imf_decode_findings *findings,
                              imf_error *error) {
    const imf_coded_frame *frame = job->frame;
    if (is_stored_as_target(job, stream))
        return imf_file_read(job->file, stream->offset,
                             imf_picture_row(&job->target, stream->block.y - frame->window.y),
                             stream->size, error);
    uint16_t *row = malloc(stream->row_samples * sizeof *row + stream->size + IMF_UNPACK_SLACK);
    if (!row)
        return IMF_FAIL_MEMORY(error);
    uint8_t *bytes = (uint8_t *)(row + stream->row_samples);
    memset(bytes + stream->size, 0, IMF_UNPACK_SLACK);
    imf_status status = imf_file_read(job->file, stream->offset, bytes, stream->size, error);
    for (int y = 0; status == IMF_OK && y < stream->rows; y++) {
        const uint8_t *stored = bytes + (size_t)y * frame->row_bytes;
        if (frame->coding == IMF_CODING_SONY_BLOCKS)
            kernels->expand_sony(stored, stream->row_samples, row);
        else if (frame->coding == IMF_CODING_LOW_BIT_FIRST)
            imf_unpack_low_first(stored, frame->bits, row, stream->row_samples);
        else
            imf_unpack_integers(stored, frame->bits, true, row, stream->row_samples);
        if (!kernels->store(frame, stream, y, row, &job->target, findings))
            status = IMF_FAIL_DAMAGED(error, "its samples hold impossible values");
    }
    free(row);
    return status;
}

imf_coded_stream imf_chained_stream(const imf_unpacking *job) {
    const imf_coded_stream *first = job->frame->streams;
    imf_coded_stream second = first[1];
    const uint64_t bytes = IMF_MIN(job->findings.bits_used / 8, first->size);
    second.offset = first->offset + bytes;
    second.size = first->size - bytes;
    second.first_bit = (int)(job->findings.bits_used % 8);
    for (int i = 0; i < IMF_COMPONENTS_MAX; i++)
        second.initial[i] =
            job->findings.last_pixels[i ^ imf_first_chain(job->frame->coding, first->rows)];
    return second;
}

/* A thread takes neighbouring streams, so that threads do not wait on each other's page faults. */
static size_t run_length(size_t streams, int threads) {
    return IMF_CLAMP(streams / (4 * (size_t)threads), 1, 8);
}

static imf_status unpack_side_by_side(imf_unpacking *job, const imf_decode_kernels *kernels,
                                      int threads, imf_error *error) {
    const size_t count = job->frame->stream_count;
    imf_status status = IMF_OK;
    _Atomic size_t failed = count; /* the first that did, whatever the order of the threads */
#pragma omp parallel for schedule(dynamic, run_length(count, threads))                             \
    num_threads(threads) if (count > 1)
    for (size_t i = 0; i < count; i++) {
        const imf_coded_stream *stream = &job->frame->streams[i];
        imf_decode_findings findings = {0};
        imf_error why;
        const imf_status outcome =
            i > failed ? IMF_OK
            : imf_coding_is_huffman(job->frame->coding)
                ? imf_unpack_huffman(job, stream, kernels, 1, &findings, &why)
                : unpack_rows(job, stream, kernels, &findings, &why);
#pragma omp critical(imf_unpack_outcome)
        {
            imf_add_masks(&job->findings, &findings);
            if (outcome != IMF_OK && i < failed) {
                failed = i;
                status = outcome;
                *error = why;
            }
        }
    }
    return status;
}

imf_status imf_unpack_on_cpu(imf_unpacking *job, imf_isa isa, int threads, imf_error *error) {
    const imf_decode_kernels *kernels = kernels_for(isa);
    const imf_coded_frame *frame = job->frame;
    const bool few = frame->chained || frame->stream_count < (size_t)threads;
    if (!imf_coding_is_huffman(frame->coding) || !few)
        return unpack_side_by_side(job, kernels, threads, error);
    for (size_t i = 0; i < frame->stream_count; i++) {
        const imf_coded_stream stream =
            frame->chained && i > 0 ? imf_chained_stream(job) : frame->streams[i];
        IMF_TRY(imf_unpack_huffman(job, &stream, kernels, threads, &job->findings, error));
    }
    return IMF_OK;
}

imf_status imf_unpack_for_reader(const imf_coded_frame *frame, const imf_file *file, int threads,
                                 const imf_picture *target, imf_error *error) {
    imf_unpacking job = {frame, file, *target};
    return imf_unpack_on_cpu(&job, imf_isa_best(), threads, error);
}

/* The kernel's copy into memory that is not in the cache waits for each line of it to be fetched.
 * So the bytes pass through a piece that stays there, and are then stored without such fetches. */
imf_status imf_read_for_gpu(const imf_file *file, uint64_t first, uint8_t *target, size_t size,
                            imf_isa isa, imf_error *error) {
    const size_t most = (size_t)256 << 10;
    uint8_t *piece = imf_host_alloc(most, 1);
    imf_status status = piece ? IMF_OK : IMF_FAIL_MEMORY(error);
    for (size_t done = 0; status == IMF_OK && done < size; done += most) {
        const size_t now = IMF_MIN(most, size - done);
        status = imf_file_read(file, first + done, piece, now, error);
        if (status == IMF_OK)
            kernels_for(isa)->copy_past_cache(target + done, piece, now);
    }
    free(piece);
    return status;
}
