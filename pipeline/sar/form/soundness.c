#include "pipeline/sar/form/soundness.h"

#include <float.h>
#include <math.h>

#include "pipeline/runtime/arrays.h"

enum { FETCHED_POINTS = 1 << 19 };

static void count_on_host(imf_soundness *self, const imf_complex *image, size_t count,
                          int threads) {
    const float *parts = &image->re;
    size_t lit = 0, spoilt = 0;
#pragma omp parallel for simd reduction(+ : lit, spoilt)                                           \
    num_threads(threads) if (parallel : count > 1 << 20)
    for (size_t i = 0; i < count; i++) {
        const float size = fabsf(parts[2 * i]) + fabsf(parts[2 * i + 1]);
        lit += size != 0;
        spoilt += !(size <= FLT_MAX);
    }
    self->lit |= lit > 0;
    self->spoilt += spoilt;
}

static imf_status fetch_and_count(imf_soundness *self, const imf_formed_piece *piece,
                                  imf_complex *part, imf_error *error) {
    for (size_t first = 0; first < piece->points; first += FETCHED_POINTS) {
        const imf_formed_piece some = {.points = IMF_MIN(piece->points - first, FETCHED_POINTS),
                                       .gpu = piece->gpu + first,
                                       .queue = piece->queue};
        IMF_TRY(imf_piece_fetch(&some, part, error));
        count_on_host(self, part, some.points, 1);
    }
    return IMF_OK;
}

/* A piece on the GPU comes to the host only if its peak shows that something is wrong with it. */
imf_status imf_soundness_add(imf_soundness *self, const imf_formed_piece *piece, int threads,
                             imf_error *error) {
    if (piece->first_point == 0)
        *self = (imf_soundness){.peak = self->peak};
    self->points += piece->points;
    if (piece->host) {
        count_on_host(self, piece->host, piece->points, threads);
        return IMF_OK;
    }
    uint32_t peak = 0;
    const imf_number_rows numbers = {piece->gpu, IMF_F32, 1, 2 * piece->points};
    IMF_TRY(imf_queue_peak(piece->queue, numbers, &self->peak, &peak, error));
    self->lit |= peak > 0;
    if (peak < IMF_PEAK_NOT_FINITE)
        return IMF_OK;
    imf_buffer part = {0};
    IMF_TRY(imf_buffer_fit(&part, IMF_ON_HOST, FETCHED_POINTS * sizeof(imf_complex), error));
    const imf_status status = fetch_and_count(self, piece, part.data, error);
    imf_buffer_free(&part);
    return status;
}

void imf_soundness_warn(const imf_soundness *self, imf_task *task) {
    const imf_warnings warnings = imf_task_warnings(task);
    if (self->spoilt > 0)
        imf_warn(&warnings,
                 "%zu of %zu points of the image are NaN or infinite, as their sums overflow "
                 "float32; check the samples' type and byte order, or scale them down",
                 self->spoilt, self->points);
    if (!self->lit)
        imf_warn(&warnings, "the image is blank; check that the samples are not all 0, and that "
                            "the grid lies within the recorded ranges and the beam");
}
