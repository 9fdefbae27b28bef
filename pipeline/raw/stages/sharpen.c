#include <math.h>

#include "pipeline/raw/stages/filter.h"

static const imf_param params[] = {
    {"sharpen", IMF_PARAM_REAL, "AMOUNT", "0.8", 0, 10,
     .help = "How much of the fine detail in brightness is added again. 0 turns sharpening off."},
    {"sharpen-radius", IMF_PARAM_REAL, "PIXELS", "0.6", 0.3, 5,
     .help = "The size of that detail: the standard deviation of a Gaussian blur."},
    {"sharpen-threshold", IMF_PARAM_REAL, "FRACTION", "0.004", 0, 1,
     .help = "Detail up to this fraction of full scale is not sharpened, which spares noise."},
    {"filter", IMF_PARAM_FILE, "FILE",
     .help = "Your own filter in place of sharpening: a table of up to 15 x 15 taps, which are "
             "applied to each colour as they are, neither scaled nor flipped."},
    {0},
};

static void set_blur(imf_sharpen_constants *k, double sigma) {
    double weights[IMF_SHARPEN_MAX_REACH + 1], sum = -1;
    k->reach = (int)lround(2.4 * sigma);
    for (int d = 0; d <= k->reach; d++) {
        weights[d] = exp(-0.5 * d * d / (sigma * sigma));
        sum += 2 * weights[d];
    }
    for (int d = 0; d <= k->reach; d++)
        k->taps[d] = (float)(weights[d] / sum);
}

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_sharpen), imf_sharpen_gpu,
                                          .cpu_scratch = {1, IMF_SHARPEN_CPU_SCRATCH_ROWS},
                                          .gpu_scratch = {1}, .in_place = true};
    if (imf_option_given(setup->options, "filter"))
        return imf_prepare_filter(setup, step, error);
    imf_sharpen_constants k = {.amount = (float)imf_option_real(setup->options, "sharpen"),
                               .threshold =
                                   (float)imf_option_real(setup->options, "sharpen-threshold")};
    if (k.amount == 0 || imf_left_to_neutral(setup, "sharpen"))
        return IMF_OK;
    set_blur(&k, imf_option_real(setup->options, "sharpen-radius"));
    k.fixed = setup->output == IMF_U8 && k.reach == 1 && k.amount < 2 &&
              strcmp(imf_tone_choice(setup), "standard") == 0;
    step->kernel = &kernel;
    step->halo = k.reach;
    step->fused_as = k.reach == 1 ? IMF_FUSED_SHARPEN : IMF_FUSED_NONE;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_sharpen = {
    {"sharpen", "RGB", "sharpened RGB", params, .tolerance = 1.0 / 255}, prepare};
