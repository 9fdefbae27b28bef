/* What a frame's kernels cost, from measurements on one AVX2 core and on an H100. */
#include "pipeline/raw/execute/developer.h"

#include <string.h>

#include "pipeline/core/words.h"
#include "pipeline/raw/stages/demosaic.h"

typedef struct {
    double core_ns, gpu_ns; /* a pixel */
} cost;

/* The first that fits is used. */
static const struct {
    const char *choices;
    cost all_stages;
} demosaics[] = {
    {"fast|bilinear|half", {2.4, 0.008}},
    {"balanced", {4.4, 0.014}},
    {"learned", {350, 0.19}},
    {"best", {14, 0.061}},
};

/* X-Trans and four colours: one set of filters, and a blend of several. */
static const cost PATTERN_LINEAR = {12, 0.1}, PATTERN_DIRECTIONAL = {55, 0.22};

static const cost DENOISING = {38, 0.09}, RESIZING = {18, 0.03};
static const cost FRINGES = {5, 0.015}, LOCAL_TONE = {10, 0.015}, GRADING = {4, 0.015};

static const double COPY_BYTES_PER_NS = 12;    /* between plain memory's 4 and pinned memory's 45 */
static const double DEEP_OUTPUT_CORE_NS = 1.6; /* beyond 8 bits, tone and sharpen stay in floats */
static const double GPU_CALLS_MS = 0.15;

static cost cost_of(const imf_run *run, const imf_raw_info *info) {
    const char *choice = imf_option_text(run->options, "demosaic");
    if (info->kind == IMF_SENSOR_XTRANS || info->kind == IMF_SENSOR_FOUR_COLOUR)
        return imf_word_index("balanced|best|learned", choice) < 0 ? PATTERN_LINEAR
                                                                   : PATTERN_DIRECTIONAL;
    size_t i = 0;
    while (i + 1 < IMF_COUNT(demosaics) && imf_word_index(demosaics[i].choices, choice) < 0)
        i++;
    return demosaics[i].all_stages;
}

static cost sum_of(cost a, cost b) {
    return (cost){a.core_ns + b.core_ns, a.gpu_ns + b.gpu_ns};
}

void imf_develop_estimate(const imf_run *run, const imf_raw_info *info, imf_sample_type output,
                          double *core_ms, double *gpu_ms) {
    static const double isa_factors[IMF_ISA_COUNT] = {3, 1, 0.9};
    cost each = cost_of(run, info);
    if (imf_option_real(run->options, "denoise") > 0 &&
        !imf_demosaic_is_learned(run->options, info))
        each = sum_of(each, DENOISING);
    if (imf_option_given(run->options, "resize"))
        each = sum_of(each, RESIZING);
    if (strcmp(imf_option_text(run->options, "fringes"), "auto") == 0)
        each = sum_of(each, FRINGES);
    if (imf_option_real(run->options, "shadows") > 0 ||
        imf_option_real(run->options, "recover") > 0)
        each = sum_of(each, LOCAL_TONE);
    if (imf_option_real(run->options, "contrast") != 0 || imf_option_given(run->options, "lut"))
        each = sum_of(each, GRADING);
    const double millions = 1e-6 * info->crop.width * info->crop.height;
    const size_t copied =
        imf_raw_channels(info) * imf_sample_size(info->type) + 3 * imf_sample_size(output);
    const double core_ns = each.core_ns + (output == IMF_U8 ? 0 : DEEP_OUTPUT_CORE_NS);
    *core_ms = millions * core_ns * isa_factors[run->isa] * (run->fuse ? 1 : 2);
    *gpu_ms = GPU_CALLS_MS + millions * (each.gpu_ns + (double)copied / COPY_BYTES_PER_NS);
}
