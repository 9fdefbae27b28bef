#include <math.h>

#include "pipeline/raw/stage.h"

static const imf_param params[] = {
    {"exposure", IMF_PARAM_REAL, "EV", "0", -16, 16,
     .help = "Brighten or darken by so many stops, in linear light. The file's own baseline "
             "exposure is added, except with --neutral."},
    {0},
};

static double exposure_gain(const imf_raw_setup *setup) {
    const double baseline = setup->neutral ? 0 : setup->frame->info.colour.baseline_exposure_ev;
    return exp2(imf_option_real(setup->options, "exposure") + baseline);
}

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_color), IMF_GPU_ENTRY(imf_color_gpu),
                                          .in_place = true};
    (void)error;
    const int inputs = step->shape.planes;
    const double gain = exposure_gain(setup);
    if (inputs == 3 && gain == 1 && setup->colour.space == IMF_SPACE_CAMERA)
        return IMF_OK;
    imf_color_constants k = {0};
    for (int out = 0; out < 3; out++)
        for (int in = 0; in < inputs; in++)
            k.matrix[out][in] = (float)(gain * (inputs == 1 ? 1 : setup->colour.matrix[out][in]));
    step->kernel = &kernel;
    step->shape.planes = 3;
    step->fused_as = inputs == 3 ? IMF_FUSED_COLOR : IMF_FUSED_NONE;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_color = {
    {"color", "camera colours", "linear RGB", params, .tolerance = 1e-3}, prepare};
