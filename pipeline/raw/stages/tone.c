#include <math.h>

#include "pipeline/raw/stages/stage.h"

static const imf_param params[] = {
    {"tone", IMF_PARAM_CHOICE, "standard|plain|linear", "standard",
     .help = "The curve: standard is a pleasing one, plain is only the colour space's own transfer "
             "function, and linear is none."},
    {0},
};

/* Middle grey, and where the standard look takes it, in linear light. */
static const double GREY = 0.18, LIFTED_GREY = 0.34;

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

/* The curve reaches 1 at the level w of clipped highlights. Most of it is the S-shaped
 * r / (r + (1 - x / w) (d + e x)), where r = x (x + toe), and where `e` keeps middle grey in its
 * place. That alone would press the top stops of a brightened frame into one level, so as w rises a
 * share of the curve becomes a straight line. */
static imf_look_constants look_of(double white) {
    const double toe = 0.037, d = 0.047;
    const double w = fmax(white, 1), straight = 0.12 * fmax(1 - 2 / w, 0);
    const double curved_grey = (LIFTED_GREY - straight * GREY / w) / (1 - straight);
    const double e = (GREY * (GREY + toe) * (1 / curved_grey - 1) / (1 - GREY / w) - d) / GREY;
    const double scale = 1 / (1 - e / w);
    return (imf_look_constants){
        (float)(scale * (1 - straight)), (float)(scale * (1 - straight) * toe),
        (float)(scale * (toe + e - d / w)), (float)(scale * d), (float)(straight / w)};
}

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_tone), imf_tone_gpu, .in_place = true};
    (void)error;
    const char *choice = imf_tone_choice(setup);
    step->shape.grey = (float)GREY;
    if (strcmp(choice, "linear") == 0)
        return IMF_OK;
    imf_tone_constants k = {strcmp(choice, "standard") == 0, look_of(step->shape.white),
                            transfer_of(setup->colour.space)};
    if (k.look && setup->output == IMF_U8) /* `plain` is for measuring, and stays exact */
        imf_tone_fit_segments(&k);
    step->kernel = &kernel;
    step->shape.linear = false;
    step->shape.grey =
        (float)(k.transfer.scale * pow(k.look ? LIFTED_GREY : GREY, k.transfer.exponent) -
                k.transfer.offset);
    step->fused_as = IMF_FUSED_TONE;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_tone = {
    {"tone", "linear RGB", "encoded RGB", params, .tolerance = 1.0 / 255}, prepare};
