#include "pipeline/raw/stages/demosaic.h"

static const imf_param params[] = {
    {"demosaic", IMF_PARAM_CHOICE, "fast|balanced|best|learned|bilinear|half", "balanced",
     .help = "How missing colours are found: fast is a linear filter, balanced follows edges, best "
             "also keeps strong colours clean, learned is a neural network that is better still "
             "and best run on a GPU, and half makes one pixel of 2 x 2 sites."},
    {0},
};

/* One for each value of --demosaic. */
static const struct {
    const char *choice;
    imf_raw_prepare_fn *bayer, *other; /* X-Trans and four colours are the others */
} methods[] = {
    {"fast", imf_prepare_malvar, imf_prepare_pattern_linear},
    {"balanced", imf_prepare_gbtf, imf_prepare_pattern_directional},
    {"best", imf_prepare_best, imf_prepare_pattern_directional},
    {"learned", imf_prepare_learned, imf_prepare_learned_otherwise},
    {"bilinear", imf_prepare_bilinear, imf_prepare_pattern_separate},
    {"half", imf_prepare_half, imf_prepare_half},
};

bool imf_demosaic_is_learned(const imform_options *options, const imf_raw_info *info) {
    return info->kind == IMF_SENSOR_BAYER &&
           strcmp(imf_option_text(options, "demosaic"), "learned") == 0;
}

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    const imf_raw_info *info = &setup->frame->info;
    if (info->kind == IMF_SENSOR_MONO || info->kind == IMF_SENSOR_RGB)
        return IMF_OK;
    const char *choice = imf_option_text(setup->options, "demosaic");
    size_t i = 0;
    while (i + 1 < IMF_COUNT(methods) && strcmp(methods[i].choice, choice) != 0)
        i++;
    step->shape.planes = info->colours;
    return (info->kind == IMF_SENSOR_BAYER ? methods[i].bayer : methods[i].other)(setup, step,
                                                                                  error);
}

const imf_raw_stage imf_stage_demosaic = {
    {"demosaic", "balanced samples", "camera colours", params, .tolerance = 1e-3}, prepare};
