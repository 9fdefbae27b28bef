/* The decode stage for the files that we unpack ourselves, on either device. */
#include <stdlib.h>

#include "base/memory.h"
#include "pipeline/raw/sources/decoder.h"

bool imf_decoder_has_gpu_version(const imf_decoder *d) {
    return d->coded != NULL;
}

static uint64_t coded_bytes(const imf_coded_frame *frame, uint64_t *first) {
    uint64_t end = 0;
    *first = UINT64_MAX;
    for (size_t i = 0; i < frame->stream_count; i++) {
        *first = IMF_MIN(*first, frame->streams[i].offset);
        end = IMF_MAX(end, frame->streams[i].offset + frame->streams[i].size);
    }
    return end - *first;
}

size_t imf_decoder_scratch_bytes(const imf_decoder *d, imf_device device) {
    uint64_t first;
    const size_t bytes = d->coded ? imf_roomy_size(coded_bytes(d->coded, &first)) : 0;
    if (device == IMF_CPU || !d->coded || !imf_coding_is_huffman(d->coded->coding))
        return bytes;
    return bytes * 9 / 4 + imf_raw_samples_at(&d->info, NULL).stride * d->info.height * 5 / 4;
}

double imf_decoder_core_ms(const imf_decoder *d) {
    const double sample_ns = !d->coded ? 20 : imf_coding_is_huffman(d->coded->coding) ? 2.5 : 0.7;
    return sample_ns * 1e-6 * d->info.width * d->info.height * imf_raw_channels(&d->info);
}

imf_status imf_decoder_load(imf_decoder *d, imf_buffer *packed, double gpu_copies,
                            imf_error *error) {
    IMF_RANGE("read");
    if (!d->coded || d->loaded.memory)
        return IMF_OK;
    uint64_t first;
    const size_t size = coded_bytes(d->coded, &first);
    IMF_TRY(imf_buffer_fit_for_copies(packed, imf_roomy_size(size), gpu_copies, error));
    const imf_status status =
        imf_read_for_gpu(&d->file, first, packed->data, size, d->run->isa, error);
    IMF_TRY(imf_file_check_unchanged(&d->file, error));
    IMF_TRY(status);
    d->loaded = imf_file_over(packed->data, size);
    for (size_t i = 0; i < d->coded->stream_count; i++)
        d->coded->streams[i].offset -= first;
    return IMF_OK;
}

/* As LibRaw does: the mean of each colour, rounded down, unless the masked samples are largely 0.
 */
static void take_black_from_masks(const imf_coded_frame *frame, const imf_decode_findings *found,
                                  imf_raw_info *info) {
    uint32_t counts[4] = {0}, levels[4];
    for (const imf_rect *mask = frame->masks; mask < frame->masks + frame->mask_count; mask++)
        for (int i = 0; i < 4; i++)
            counts[i] += (uint32_t)((mask->width + (mask->x % 2 == i % 2)) / 2) *
                         (uint32_t)((mask->height + (mask->y % 2 == i / 2)) / 2);
    bool alike = true;
    for (int i = 0; i < 4; i++) {
        if (counts[i] == 0 || (info->pattern[i / 2][i % 2] == 0 && found->mask_zeros >= counts[i]))
            return;
        levels[i] = found->mask_sums[i] / counts[i];
        alike &= levels[i] == levels[0];
    }
    memset(info->black, 0, sizeof info->black);
    info->black_width = info->black_height = alike ? 1 : 2;
    for (int i = 0; i < (alike ? 1 : 4); i++)
        info->black[i / 2][i % 2][0] = (float)levels[i];
}

imf_status imf_unpack_coded(const imf_decoder *d, imf_queue *queue, imf_decode_scratch *scratch,
                            const imf_picture *samples, imf_raw_info *info,
                            const imf_row_summary **rows, imf_error *error) {
    imf_unpacking job = {d->coded, d->loaded.memory ? &d->loaded : &d->file, *samples};
    IMF_TRY(queue->device == IMF_GPU
                ? imf_unpack_on_gpu(&job, queue, scratch, error)
                : imf_unpack_on_cpu(&job, queue->isa, IMF_MAX(queue->threads, 1), error));
    take_black_from_masks(d->coded, &job.findings, info);
    if (rows)
        *rows = job.rows;
    return IMF_OK;
}

/* ---- --verify ---- */

static imf_status time_on_cpu(const imf_decoder *d, imf_isa isa, const imf_picture *samples,
                              double *ms, imf_error *error) {
    imf_queue queue = imf_queue_over(NULL, isa, d->run->threads);
    imf_raw_info info = d->info;
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_unpack_coded(d, &queue, NULL, samples, &info, NULL, error));
    *ms = imf_now_ms() - start_ms;
    return IMF_OK;
}

static imf_status compare(imf_decoder *d, imf_queue *queue, const imf_picture *samples,
                          const imf_picture *chosen, const imf_picture *baseline,
                          imf_error *error) {
    imf_decode_check *check = &d->check;
    const imf_copy copy = {chosen->data,    chosen->stride, samples->data,
                           samples->stride, chosen->stride, chosen->height};
    IMF_TRY(imf_queue_copy(queue, copy, error));
    IMF_TRY(imf_queue_finish(queue, error));
    IMF_TRY(time_on_cpu(d, d->run->isa, baseline, &check->best_cpu_ms, error));
    IMF_TRY(time_on_cpu(d, IMF_ISA_BASELINE, baseline, &check->baseline_ms, error));
    const uint16_t *a = chosen->data, *b = baseline->data;
    for (size_t i = 0; i < chosen->stride / sizeof *a * chosen->height; i++)
        check->difference = IMF_MAX(check->difference, abs(a[i] - b[i]));
    check->device = queue->device;
    check->made = true;
    return d->source->judge ? d->source->judge(d, chosen, &d->info, &check->difference, error)
                            : IMF_OK;
}

imf_status imf_verify_coded(imf_decoder *d, imf_queue *queue, const imf_picture *samples,
                            imf_error *error) {
    imf_picture chosen = imf_raw_samples_at(&d->info, NULL), baseline = chosen;
    chosen.data = imf_host_alloc(chosen.height, chosen.stride);
    baseline.data = imf_host_alloc(chosen.height, chosen.stride);
    const imf_status status = chosen.data && baseline.data
                                  ? compare(d, queue, samples, &chosen, &baseline, error)
                                  : IMF_FAIL_MEMORY(error);
    free(chosen.data);
    free(baseline.data);
    return status;
}

const imf_decode_check *imf_decoder_check(const imf_decoder *d) {
    return d && d->check.made ? &d->check : NULL;
}
