#include "pipeline/sar/form/engines.h"

#include <math.h>
#include <string.h>

imf_status imf_compressor_init(imf_compressor *compressor, const imf_design *design,
                               imf_engine_site site, imf_error *error) {
    *compressor = (imf_compressor){site, design->compression};
    imf_range_compression *constants = &compressor->constants;
    if (site.stream)
        return imf_hold_on_gpu(site.holdings, site.stream, &constants->gains,
                               (size_t)constants->samples * sizeof(float), error);
    float *table = NULL;
    const size_t scratch = imf_compress_cpu_scratch_size(constants) * (size_t)site.threads;
    IMF_TRY(imf_hold(site.holdings, IMF_ON_HOST, &table,
                     imf_compress_cpu_table_size(constants) * sizeof(float), error));
    imf_compress_cpu_table(constants, table, site.threads);
    constants->cpu_table = table;
    return imf_hold(site.holdings, IMF_ON_HOST, &compressor->scratch, scratch * sizeof(float),
                    error);
}

imf_status imf_compressor_run(const imf_compressor *compressor, const imf_complex *samples,
                              size_t pulses, imf_complex *profiles, imf_error *error) {
    const imf_engine_site *site = &compressor->site;
    if (site->stream)
        return imf_compress_gpu(&compressor->constants, samples, pulses, profiles, site->stream,
                                error);
    imf_compress_cpu(&compressor->constants, samples, pulses, profiles, compressor->scratch,
                     site->isa, site->threads);
    return IMF_OK;
}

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

static imf_status move_tables_to_gpu(imf_backprojection *constants, imf_engine_site site,
                                     imf_error *error) {
    imf_grid *grid = &constants->grid;
    IMF_TRY(imf_hold_on_gpu(site.holdings, site.stream, &constants->tiles,
                            constants->tile_count * sizeof(imf_tile), error));
    IMF_TRY(imf_hold_on_gpu(site.holdings, site.stream, &grid->heights,
                            grid->x.count * grid->y.count * sizeof(double), error));
    IMF_TRY(imf_hold_on_gpu(site.holdings, site.stream, &grid->voxels,
                            grid->x.count * 3 * sizeof(double), error));
    return imf_hold_on_gpu(site.holdings, site.stream, &constants->order,
                           grid->x.count * sizeof(uint32_t), error);
}

static size_t count_sums(const imf_backprojection *constants) {
    return imf_grid_points(&constants->grid) * (size_t)constants->slices;
}

imf_status imf_projector_init(imf_projector *projector, const imf_design *design,
                              imf_engine_site site, imf_complex *host_image, size_t block_pulses,
                              size_t slice_memory, imf_error *error) {
    *projector = (imf_projector){site, design->backprojection, {host_image}, design->scale};
    imf_backprojection *constants = &projector->constants;
    imf_sums *sums = &projector->sums;
    const bool residue = design->budget.keeps_residue, beams = design->echoes->beams != NULL;
    const imf_residence residence = site.stream ? IMF_ON_GPU : IMF_ON_HOST;
    if (site.stream) {
        int capacity = 0;
        IMF_TRY(imf_backproject_gpu_capacity(constants, beams, site.stream->gpu, &capacity, error));
        constants->slices =
            best_slices(constants->tile_count, IMF_MAX(capacity, 1), block_pulses,
                        slice_memory / (count_sums(constants) * imf_sum_bytes(residue, beams)));
        IMF_TRY(move_tables_to_gpu(constants, site, error));
    }
    const size_t count = count_sums(constants);
    if (site.stream)
        IMF_TRY(
            imf_hold(site.holdings, residence, &sums->image, count * sizeof(imf_complex), error));
    if (residue)
        IMF_TRY(
            imf_hold(site.holdings, residence, &sums->residue, count * sizeof(imf_complex), error));
    if (beams)
        IMF_TRY(imf_hold(site.holdings, residence, &sums->coverage, count * sizeof(double), error));
    return IMF_OK;
}

static imf_status clear(const imf_engine_site *site, void *memory, size_t bytes, imf_error *error) {
    const size_t piece = (size_t)2 << 20;
    if (!memory)
        return IMF_OK;
    if (site->stream)
        return imf_gpu_fill(site->stream, memory, 0, bytes, error);
#pragma omp parallel for num_threads(site->threads) if (bytes > 2 * piece)
    for (size_t start = 0; start < bytes; start += piece)
        memset((char *)memory + start, 0, IMF_MIN(piece, bytes - start));
    return IMF_OK;
}

imf_status imf_projector_clear(const imf_projector *projector, imf_error *error) {
    const size_t count = count_sums(&projector->constants);
    const imf_sums *sums = &projector->sums;
    IMF_TRY(clear(&projector->site, sums->image, count * sizeof(imf_complex), error));
    IMF_TRY(clear(&projector->site, sums->residue, count * sizeof(imf_complex), error));
    return clear(&projector->site, sums->coverage, count * sizeof(double), error);
}

imf_status imf_projector_add(const imf_projector *projector, const imf_pulse_block *block,
                             imf_error *error) {
    const imf_engine_site *site = &projector->site;
    if (site->stream)
        return imf_backproject_gpu(&projector->constants, block, &projector->sums, site->stream,
                                   error);
    imf_backproject_cpu(&projector->constants, block, &projector->sums, site->isa, site->threads);
    return IMF_OK;
}

imf_status imf_projector_finish(const imf_projector *projector, imf_error *error) {
    const imf_engine_site *site = &projector->site;
    if (site->stream)
        return imf_normalise_gpu(&projector->constants, &projector->sums, projector->scale,
                                 site->stream, error);
    imf_normalise_cpu(&projector->constants, &projector->sums, projector->scale, site->threads);
    return IMF_OK;
}
