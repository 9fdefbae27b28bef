#include "kernels/raw/denoise/denoise.h"

#include "pipeline/raw/stages/demosaic.h"
#include "pipeline/raw/stages/noise.h"

static const imf_param params[] = {
    {"denoise", IMF_PARAM_REAL, "AMOUNT", "0", 0, 10,
     .help = "Smooth noise in brightness and colour, sparing edges. 1 suits the noise that each "
             "file records or that is measured in it, and 0 turns denoising off. With --demosaic "
             "learned, the network does it."},
    {0},
};

/* Fitted for the least error on photographs with simulated sensor noise. */
static const imf_denoise_level LEVELS[IMF_DENOISE_LEVELS] = {
    {0.005F, 0.125F, 0.1F}, {0.06F, 2, 1}, {0.15F, 7.5F, 4}, {0.3F, 40, 20}};

#define KERNEL(n)                                                                                  \
    {                                                                                              \
        IMF_SIMD_TABLE(imf_denoise), imf_denoise_gpu, {2 * (n)}, {                                 \
            2 * (n)                                                                                \
        }                                                                                          \
    }

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernels[4] = {KERNEL(1), KERNEL(2), KERNEL(3), KERNEL(4)};
    (void)error;
    const double amount = imf_option_real(setup->options, "denoise");
    if (amount == 0 || imf_demosaic_is_learned(setup->options, &setup->frame->info))
        return IMF_OK;
    imf_noise noise[4];
    imf_noise_to_remove(setup, amount, noise);
    const int planes = step->shape.planes;
    imf_denoise_constants k = {0};
    memcpy(k.levels, LEVELS, sizeof k.levels);
    for (int plane = 0; plane < planes; plane++) {
        /* Even at black, the filter needs some of the shot noise to be allowed for. */
        const double at_black = 1e-3 * setup->colour.gains[plane] * noise[plane].shot;
        k.shot[plane] = (float)noise[plane].shot;
        k.read[plane] = (float)(noise[plane].read + at_black + 1e-14);
    }
    step->kernel = &kernels[planes - 1];
    step->halo = IMF_DENOISE_HALO;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_denoise = {
    {"denoise", "camera colours", "denoised colours", params, .tolerance = 1e-3}, prepare};
