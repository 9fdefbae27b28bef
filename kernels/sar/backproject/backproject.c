#include "kernels/sar/backproject/tile.h"

void imf_backproject_cpu(const imf_backprojection *constants, const imf_pulse_block *block,
                         const imf_sums *sums, imf_isa isa, int threads) {
    static imf_backproject_tile_fn *const versions[] = IMF_SIMD_TABLE(imf_backproject_tile);
    /* One thread sums all of a tile's pulses, in order, so the bits do not depend on the count. */
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t tile = 0; tile < constants->tile_count; tile++)
        versions[isa](constants, &constants->tiles[tile], block,
                      imf_pulses_for(constants, tile, block), sums);
}

void imf_normalise_cpu(const imf_backprojection *constants, const imf_sums *sums, double scale,
                       int threads) {
    const size_t points = imf_grid_points(&constants->grid);
#pragma omp parallel for num_threads(threads)
    for (size_t index = 0; index < points; index++)
        imf_sums_normalise(sums, index, points, constants->slices, scale);
}
