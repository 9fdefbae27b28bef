#include "kernels/compare/measure.h"

#include "kernels/compare/pixel.h"

void imf_measure_cpu(const imf_pair *pair, imf_isa isa, int threads, imf_measures *tiles) {
    static imf_measure_tile_fn *const versions[] = IMF_SIMD_TABLE(imf_measure_tile);
    const size_t across = imf_measure_tiles_across(pair), count = imf_measure_tile_count(pair);
#pragma omp parallel for num_threads(threads) schedule(dynamic, 4) if (count > 4)
    for (size_t i = 0; i < count; i++)
        tiles[i] = versions[isa](pair, i % across * IMF_MEASURE_TILE_WIDTH,
                                 i / across * IMF_MEASURE_TILE_HEIGHT);
}

imf_measures imf_measures_total(const imf_measures *tiles, size_t count) {
    imf_measures total = {0};
    for (size_t i = 0; i < count; i++)
        imf_measures_add(&total, &tiles[i]);
    return total;
}
