#include "pipeline/sar/form.h"

const imf_stage imf_stage_compress = {"compress", "samples", "range profiles", .tolerance = 2e-6};

static const imf_param backproject_params[] = {
    {"accuracy", IMF_PARAM_REAL, "DB", "45", .low = 10, .high = 120,
     .help = "The error against the defining sum is at most -DB decibels of the image's energy. "
             "It sets the upsampling, the tiles and the arithmetic."},
    {"method", IMF_PARAM_CHOICE, "direct|factorized", "direct",
     .help = "How the image is formed. factorized merges pulses tile by tile, which is many times "
             "faster for large images. Where it cannot keep --accuracy or would be slower, it says "
             "so and goes direct."},
    {"arithmetic", IMF_PARAM_CHOICE, "auto|float64", "auto",
     .help = "float64 finds every point's range and phase in float64, as a slow reference. auto "
             "uses float32 inside a tile wherever that keeps --accuracy."},
    {0},
};

/* Each device is within --accuracy of the sum, so at its default they are within twice -45 dB. */
const imf_stage imf_stage_backproject = {"backproject", "range profiles", "complex image",
                                         backproject_params, .tolerance = 0.01125};
