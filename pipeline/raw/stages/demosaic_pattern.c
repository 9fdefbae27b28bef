/* The methods for X-Trans and for four colours, and pictures of half the size. */
#include <stdlib.h>

#include "kernels/raw/demosaic/half/half.h"
#include "kernels/raw/demosaic/pattern/design.h"
#include "pipeline/raw/stages/demosaic.h"

typedef struct {
    imf_pattern_method method;
    int width, height;
    uint8_t pattern[IMF_PATTERN_MAX][IMF_PATTERN_MAX];
} filters_key;

/* Kept from frame to frame, since they take milliseconds to find. */
typedef struct {
    filters_key key;
    imf_pattern_site sites[];
} filters;

static imf_status find_filters(const imf_raw_setup *setup, imf_pattern_method method,
                               imf_raw_table *table, imf_error *error) {
    const imf_raw_info *info = &setup->frame->info;
    filters_key key = {method, info->pattern_width, info->pattern_height};
    memcpy(key.pattern, info->pattern, sizeof key.pattern);
    const size_t size = sizeof(imf_pattern_site) * key.width * key.height;
    filters *kept = *setup->kept;
    if (!kept || memcmp(&kept->key, &key, sizeof key) != 0) {
        kept = calloc(1, sizeof *kept + size);
        if (!kept)
            return IMF_FAIL_MEMORY(error);
        if (!imf_pattern_design(info, method, kept->sites)) {
            free(kept);
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "the colour pattern has sites with no sample of some colour within %d "
                            "pixels; convert the file to a linear DNG",
                            IMF_PATTERN_REACH);
        }
        kept->key = key;
        free(*setup->kept);
        *setup->kept = kept;
    }
    *table = (imf_raw_table){kept->sites, size};
    return IMF_OK;
}

static imf_status use(const imf_raw_setup *setup, imf_raw_step *step, imf_pattern_method method,
                      imf_error *error) {
    static const imf_raw_kernel single = {IMF_SIMD_TABLE(imf_demosaic_pattern),
                                          imf_demosaic_pattern_gpu, .cpu_scratch = {1},
                                          .gpu_scratch = {1}};
    static const imf_raw_kernel blending = {
        IMF_SIMD_TABLE(imf_demosaic_pattern), imf_demosaic_pattern_gpu,
        .cpu_scratch = {1 + IMF_PATTERN_MODELS}, .gpu_scratch = {1 + IMF_PATTERN_MODELS}};
    const imf_raw_info *info = &setup->frame->info;
    const bool blends = method == IMF_PATTERN_DIRECTIONAL, half = method == IMF_PATTERN_HALF;
    const imf_pattern_constants k = {
        .pattern_width = info->pattern_width,
        .pattern_height = info->pattern_height,
        .models = blends ? IMF_PATTERN_MODELS : 1,
        .step = half ? 2 : 1,
        .period = info->pattern_width * (half && info->pattern_width % 2 ? 2 : 1),
        .halo = blends ? IMF_PATTERN_DIRECTIONAL_HALO : IMF_PATTERN_REACH};
    step->kernel = blends ? &blending : &single;
    step->halo = k.halo;
    IMF_SET_CONSTANTS(step, k);
    return find_filters(setup, method, &step->tables[0], error);
}

imf_status imf_prepare_pattern_separate(const imf_raw_setup *setup, imf_raw_step *step,
                                        imf_error *error) {
    return use(setup, step, IMF_PATTERN_SEPARATE, error);
}

imf_status imf_prepare_pattern_linear(const imf_raw_setup *setup, imf_raw_step *step,
                                      imf_error *error) {
    return use(setup, step, IMF_PATTERN_LINEAR, error);
}

imf_status imf_prepare_pattern_directional(const imf_raw_setup *setup, imf_raw_step *step,
                                           imf_error *error) {
    return use(setup, step, IMF_PATTERN_DIRECTIONAL, error);
}

static imf_rect doubled(const void *constants, imf_rect window) {
    (void)constants;
    return (imf_rect){2 * window.x, 2 * window.y, 2 * window.width, 2 * window.height};
}

/* An odd corner or side is rounded down. */
static imf_rect halved(imf_rect rect) {
    return (imf_rect){rect.x / 2, rect.y / 2, IMF_MAX(rect.width / 2, 1),
                      IMF_MAX(rect.height / 2, 1)};
}

imf_status imf_prepare_half(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_demosaic_half), imf_demosaic_half_gpu};
    const imf_raw_info *info = &setup->frame->info;
    step->source = doubled;
    step->shape.bounds = halved(step->shape.bounds);
    step->shape.area = halved(step->shape.area);
    if (info->kind != IMF_SENSOR_BAYER)
        return use(setup, step, IMF_PATTERN_HALF, error);
    const imf_rect red = imf_bayer_cell(info, 2);
    const imf_half_constants k = {red.x, red.y};
    step->kernel = &kernel;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}
