#include "pipeline/raw/stages/demosaic.h"

#include "pipeline/core/words.h"

static const imf_param params[] = {
    {"demosaic", IMF_PARAM_CHOICE, "fast|balanced|bilinear", "balanced",
     .help = "How missing colours are found: fast is Malvar-He-Cutler's linear filter, and "
             "balanced follows edges (GBTF)."},
    {0},
};

/* The first that fits is used. */
static const struct {
    imf_sensor_kind kind;
    const char *choices; /* the values of --demosaic that it serves, as "a|b" */
    imf_raw_prepare_fn *prepare;
} methods[] = {
    {IMF_SENSOR_BAYER, "bilinear", imf_prepare_bilinear},
    {IMF_SENSOR_BAYER, "fast", imf_prepare_malvar},
    {IMF_SENSOR_BAYER, "balanced", imf_prepare_gbtf},
};

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    const imf_raw_info *info = &setup->frame->info;
    if (info->kind == IMF_SENSOR_MONO || info->kind == IMF_SENSOR_RGB)
        return IMF_OK;
    const char *choice = imf_option_text(setup->options, "demosaic");
    step->shape.planes = info->colours;
    for (size_t i = 0; i < IMF_COUNT(methods); i++)
        if (methods[i].kind == info->kind && imf_word_index(methods[i].choices, choice) >= 0)
            return methods[i].prepare(setup, step, error);
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "--demosaic %s cannot develop %s mosaic; choose another method, or convert "
                    "the file to a linear DNG",
                    choice, info->kind == IMF_SENSOR_XTRANS ? "an X-Trans" : "a four-colour");
}

const imf_raw_stage imf_stage_demosaic = {
    {"demosaic", "balanced samples", "camera colours", params, .tolerance = 1e-3}, prepare};
