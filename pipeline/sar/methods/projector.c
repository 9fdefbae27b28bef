#include "pipeline/sar/methods/projector.h"

#include <math.h>

size_t imf_sum_bytes(bool keeps_residue, bool has_beams) {
    return sizeof(imf_complex) * (1 + keeps_residue) + sizeof(double) * has_beams;
}

/* The count that wastes least: the last round of tiles should fill the GPU, and each slice has
 * start-up work worth a few pulses. */
static int best_slices(size_t tiles, int capacity, size_t pulses, size_t most) {
    const double overhead_pulses = 10;
    int best = 1;
    double least = INFINITY;
    for (size_t slices = 1; slices == 1 || slices <= IMF_MIN(most, IMF_MIN(pulses, 4096));
         slices++) {
        const size_t rounds = IMF_DIV_UP(tiles * slices, (size_t)capacity);
        const double time = (double)rounds * ((double)pulses / (double)slices + overhead_pulses);
        if (time < least * 0.99) {
            least = time;
            best = (int)slices;
        }
    }
    return best;
}

static imf_status move_tables_to_gpu(imf_backprojection *constants, imf_queue *queue,
                                     imf_error *error) {
    imf_grid *grid = &constants->grid;
    IMF_TRY(
        imf_queue_place(queue, &constants->tiles, constants->tile_count * sizeof(imf_tile), error));
    IMF_TRY(imf_queue_place(queue, &grid->heights, grid->x.count * grid->y.count * sizeof(double),
                            error));
    IMF_TRY(
        imf_queue_place(queue, &constants->spans, constants->tile_count * sizeof(imf_span), error));
    IMF_TRY(imf_queue_place(queue, &grid->warp, sizeof(imf_scene_warp), error));
    IMF_TRY(imf_queue_place(queue, &grid->voxels, grid->x.count * 3 * sizeof(double), error));
    return imf_queue_place(queue, &constants->order, grid->x.count * sizeof(uint32_t), error);
}

static size_t count_sums(const imf_backprojection *constants) {
    return imf_grid_points(&constants->grid) * (size_t)constants->slices;
}

imf_status imf_projector_init(imf_projector *projector, const imf_design *design, imf_queue *queue,
                              size_t block_pulses, size_t slice_memory, imf_error *error) {
    *projector = (imf_projector){queue, design->backprojection, .scale = design->scale};
    imf_backprojection *constants = &projector->constants;
    imf_sums *sums = &projector->sums;
    const bool residue = design->budget.keeps_residue, beams = design->echoes->beams != NULL;
    if (queue->device == IMF_GPU) {
        int capacity = 0;
        IMF_TRY(
            imf_backproject_gpu_capacity(constants, beams, queue->stream.gpu, &capacity, error));
        constants->slices =
            best_slices(constants->tile_count, IMF_MAX(capacity, 1), block_pulses,
                        slice_memory / (count_sums(constants) * imf_sum_bytes(residue, beams)));
        IMF_TRY(move_tables_to_gpu(constants, queue, error));
    }
    const size_t count = count_sums(constants);
    if (queue->device == IMF_GPU)
        IMF_TRY(imf_queue_alloc(queue, &sums->image, count * sizeof(imf_complex), error));
    if (residue)
        IMF_TRY(imf_queue_alloc(queue, &sums->residue, count * sizeof(imf_complex), error));
    if (beams)
        IMF_TRY(imf_queue_alloc(queue, &sums->coverage, count * sizeof(double), error));
    return IMF_OK;
}

imf_status imf_projector_clear(const imf_projector *projector, imf_error *error) {
    const size_t count = count_sums(&projector->constants);
    const imf_sums *sums = &projector->sums;
    IMF_TRY(imf_queue_clear(projector->queue, sums->image, count * sizeof(imf_complex), error));
    IMF_TRY(imf_queue_clear(projector->queue, sums->residue, count * sizeof(imf_complex), error));
    return imf_queue_clear(projector->queue, sums->coverage, count * sizeof(double), error);
}

imf_status imf_projector_add(const imf_projector *projector, const imf_pulse_block *block,
                             int threads, imf_error *error) {
    const imf_queue *queue = projector->queue;
    if (queue->device == IMF_GPU)
        return imf_backproject_gpu(&projector->constants, block, &projector->sums, &queue->stream,
                                   error);
    imf_backproject_cpu(&projector->constants, block, &projector->sums, queue->isa, threads);
    return IMF_OK;
}

imf_status imf_projector_finish(const imf_projector *projector, imf_error *error) {
    const imf_queue *queue = projector->queue;
    if (queue->device == IMF_GPU)
        return imf_normalise_gpu(&projector->constants, &projector->sums, projector->scale,
                                 &queue->stream, error);
    imf_normalise_cpu(&projector->constants, &projector->sums, projector->scale, queue->threads);
    return IMF_OK;
}
