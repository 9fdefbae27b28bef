#include <math.h>

#include "pipeline/raw/stage.h"

static const imf_param params[] = {
    {"tone", IMF_PARAM_CHOICE, "standard|plain|linear", "standard",
     .help = "The curve: standard is a pleasing one, plain is only the colour space's own transfer "
             "function, and linear is none."},
    {0},
};

static imf_transfer_constants transfer_of(imf_colour_space space) {
    const imf_transfer *curve = &imf_colour_definition_of(space)->transfer;
    imf_transfer_constants k = {.knee = (float)curve->knee,
                                .slope = (float)curve->slope,
                                .scale = (float)(1 + curve->offset),
                                .exponent = (float)(1 / curve->gamma),
                                .offset = (float)curve->offset};
    if (curve->knee == 0) { /* a pure power: straight below the lowest octave */
        k.knee = ldexpf(1, 1 - IMF_POWER_OCTAVES);
        k.slope = powf(k.knee, k.exponent - 1);
    }
    imf_transfer_tabulate(&k);
    return k;
}

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_tone), IMF_GPU_ENTRY(imf_tone_gpu),
                                          .in_place = true};
    (void)error;
    const char *choice =
        imf_left_to_neutral(setup, "tone") ? "plain" : imf_option_text(setup->options, "tone");
    if (strcmp(choice, "linear") == 0)
        return IMF_OK;
    const imf_tone_constants k = {strcmp(choice, "standard") == 0,
                                  transfer_of(setup->colour.space)};
    step->kernel = &kernel;
    step->shape.linear = false;
    step->fused_as = IMF_FUSED_TONE;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_tone = {
    {"tone", "linear RGB", "encoded RGB", params, .tolerance = 1.0 / 255}, prepare};
