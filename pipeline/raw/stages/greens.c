#include "kernels/raw/greens/greens.h"

#include <math.h>

#include "pipeline/raw/stages/stage.h"

static const imf_param params[] = {
    {"green-split", IMF_PARAM_INTEGER, "N", .low = 0, .high = 5000,
     .help = "Even out a Bayer sensor's two greens, in place of the file's BayerGreenSplit: 500 "
             "suits greens that are up to 6% apart, and 0 leaves them alone."},
    {0},
};

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_greens), imf_greens_gpu,
                                          .cpu_scratch = {1}, .gpu_scratch = {1}};
    (void)error;
    const imf_raw_info *info = &setup->frame->info;
    const double split = imf_option_given(setup->options, "green-split")
                             ? (double)imf_option_integer(setup->options, "green-split")
                             : fmin(info->green_split, 5000);
    if (info->kind != IMF_SENSOR_BAYER || split == 0)
        return IMF_OK;
    /* The specification calls the unit arbitrary. Adobe's converter mostly writes 250 or 500. */
    const imf_greens_constants k = {info->pattern[0][0] != 1, (float)(0.03 * sqrt(split / 500))};
    step->kernel = &kernel;
    step->halo = IMF_GREENS_HALO;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_greens = {
    {"greens", "balanced samples", "evened samples", params, .tolerance = 1e-4}, prepare};
