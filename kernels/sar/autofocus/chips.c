#include "kernels/sar/autofocus/cut.h"

void imf_cut_chips_cpu(const imf_backprojection *constants, const imf_pulse_block *block,
                       const imf_chip_cutting *cutting, int threads) {
#pragma omp parallel for num_threads(threads)
    for (size_t pulse = 0; pulse < block->count; pulse++) {
        const imf_complex *profile = block->profiles + pulse * constants->stride;
        for (int point = 0; point < cutting->count; point++) {
            imf_chip *chip = cutting->chips + (size_t)point * cutting->stride + pulse;
            const int first = imf_place_chip(constants, block, cutting, pulse, point,
                                             &chip->position, &chip->gain);
            const float gain = chip->gain;
            for (int tap = 0; tap < IMF_CHIP_TAPS; tap++)
                chip->taps[tap] = imf_chip_tap(constants, profile, first + tap, gain);
        }
    }
}
