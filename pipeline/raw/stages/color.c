#include <math.h>

#include "pipeline/core/words.h"
#include "pipeline/raw/stages/analysis.h"
#include "pipeline/raw/stages/gain.h"
#include "pipeline/raw/stages/geometry.h"

static imf_status check_exposure(const char *text, imf_error *error) {
    double stops;
    if (imf_word_index("auto", text) == 0 ||
        (imf_parse_numbers(text, 0, &stops, 1) == 1 && fabs(stops) <= 16))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE, "expected a number from -16 to 16, or auto");
}

static const imf_param params[] = {
    {"wb-area", IMF_PARAM_TEXT, "X,Y,W,H", .check = imf_check_rectangle,
     .help = "Make this rectangle grey, in place of --wb. It is counted in the pixels of the "
             "full-size picture, before any --crop."},
    {"exposure", IMF_PARAM_TEXT, "EV|auto", "0", .check = check_exposure,
     .help = "Brighten or darken by so many stops, in linear light, or by what suits the picture. "
             "The file's own baseline exposure is added, except with --neutral."},
    {0},
};

/* Makes the typical light middle grey after the tone curve, but brightens only until one part in
 * 100 reaches full scale. */
static double automatic_stops(const imf_raw_setup *setup) {
    imf_brightness light = imf_measure_brightness(setup->frame, setup->colour.gains);
    light.typical *= imf_mean_table_gain(setup, light.typical);
    light.bright *= imf_mean_table_gain(setup, light.bright);
    const double grey = strcmp(imf_tone_choice(setup), "standard") == 0 ? 0.1 : 0.18;
    return log2(fmin(grey / light.typical, fmax(1 / light.bright, 1)));
}

static double chosen_stops(const imf_raw_setup *setup, double baseline) {
    double stops;
    if (imf_parse_numbers(imf_option_text(setup->options, "exposure"), 0, &stops, 1) == 1)
        return stops;
    stops = round(100 * fmax(fmin(automatic_stops(setup) - baseline, 8), -8)) / 100;
    imf_task_detail(setup->task, "exposure_ev", json_real(stops));
    return stops;
}

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_color), imf_color_gpu,
                                          .in_place = true};
    (void)error;
    const int inputs = step->shape.planes;
    const double baseline = setup->neutral ? 0 : setup->frame->info.colour.baseline_exposure_ev;
    const double gain = exp2(baseline + chosen_stops(setup, baseline));
    imf_color_constants k = {step->shape.highlights};
    step->shape.exposure = (float)gain;
    step->shape.white *= (float)gain;
    step->shape.highlights.pending = false;
    if (inputs == 3 && gain == 1 && setup->colour.space == IMF_SPACE_CAMERA &&
        !k.highlights.pending)
        return IMF_OK;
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
