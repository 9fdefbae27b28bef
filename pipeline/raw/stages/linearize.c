#include <math.h>
#include <stdlib.h>

#include "pipeline/raw/stages/shading.h"

static const imf_param params[] = {
    {"hot-pixels", IMF_PARAM_CHOICE, "repair|keep", "repair",
     .help = "Replace single sites of a mosaic that are far brighter, or far darker, than all "
             "around them."},
    {"highlights", IMF_PARAM_CHOICE, "reconstruct|clip", "reconstruct",
     .help = "Rebuild a clipped colour from the others, or cut all off where the first one clips."},
    {"dark-frame", IMF_PARAM_FILE, "FILE",
     .help = "Subtract this raw file, taken without light at the same settings."},
    {"flat-field", IMF_PARAM_FILE, "FILE",
     .help = "Divide by this raw file of an evenly lit surface, to remove vignetting and dust."},
    {0},
};

static imf_status check_levels(const imf_raw_info *info, imf_error *error) {
    for (int y = 0; y < info->black_height; y++)
        for (int x = 0; x < info->black_width; x++)
            for (int channel = 0; channel < imf_raw_channels(info); channel++)
                if (!(info->white > info->black[y][x][channel]))
                    return IMF_FAIL(error, IMF_ERROR_INPUT,
                                    "the white level %g is not above the black level %g; give "
                                    "them with --black and --white",
                                    info->white, info->black[y][x][channel]);
    return IMF_OK;
}

/* Without reconstruction, every colour is cut off where the one with the least gain clips. */
static void set_highlights(const imf_raw_setup *setup, imf_raw_shape *shape) {
    shape->white = 1;
    if (imf_left_to_neutral(setup, "highlights") ||
        strcmp(imf_option_text(setup->options, "highlights"), "clip") == 0)
        return;
    for (int colour = 0; colour < setup->frame->info.colours; colour++) {
        const float level = shape->highlights.levels[colour] = (float)setup->colour.gains[colour];
        shape->highlights.reciprocals[colour] = 1 / level;
        shape->white = fmaxf(shape->white, level);
    }
    shape->highlights.pending = shape->white > 1;
}

static void set_levels(const imf_raw_setup *setup, float clip, imf_linearize_constants *k) {
    const imf_raw_info *info = &setup->frame->info;
    *k = (imf_linearize_constants){.pattern_width = info->pattern_width,
                                   .pattern_height = info->pattern_height,
                                   .black_width = info->black_width,
                                   .black_height = info->black_height,
                                   .white = info->white,
                                   .clip = clip};
    if (info->pattern_width * info->pattern_height > 1)
        memcpy(k->pattern, info->pattern, sizeof k->pattern);
    memcpy(k->black, info->black, sizeof k->black);
    for (int colour = 0; colour < info->colours; colour++)
        k->gains[colour] = (float)setup->colour.gains[colour];
    k->quad = info->type == IMF_U16 && imf_raw_channels(info) == 1 &&
              IMF_MAX(k->pattern_width, k->pattern_height) <= 2 &&
              IMF_MAX(k->black_width, k->black_height) <= 2;
    for (int y = 0; y < 2; y++)
        for (int x = 0; x < 2; x++)
            imf_linearize_levels(k, 0, x, y, &k->quad_black[y][x], &k->quad_scale[y][x]);
}

/* `i` counts the 5 x 5 sites around (x, y). */
static int colour_near(const imf_linearize_constants *k, int x, int y, int i) {
    return k->pattern[imf_modulo(y + i / 5 - 2, k->pattern_height)]
                     [imf_modulo(x + i % 5 - 2, k->pattern_width)];
}

static imf_hot_site describe_site(const imf_linearize_constants *k, int x, int y) {
    static const int adjacent[4] = {7, 11, 13, 17};
    const uint32_t centre = 1 << 12, outermost = 0x1F8C63F;
    uint32_t of_colour[4] = {0};
    for (int i = 0; i < 25; i++)
        of_colour[colour_near(k, x, y, i)] |= 1U << i;
    imf_hot_site site = {.same = of_colour[colour_near(k, x, y, 12)] & ~centre};
    for (int colour = 0, count = 0; colour < 4; colour++) {
        const uint32_t all = of_colour[colour];
        const uint32_t inner = (all >> 6 & 7) | (all >> 11 & 7) << 3 | (all >> 16 & 7) << 6;
        if (inner && !(all & centre))
            site.others[count++] = (uint16_t)inner;
    }
    for (int side = 0; side < 4; side++) {
        const uint32_t outer = of_colour[colour_near(k, x, y, adjacent[side])] & outermost;
        if (outer)
            site.rise[adjacent[side]] = 0.25F;
        for (int i = 0; i < 25; i++)
            if (outer >> i & 1)
                site.rise[i] -= 0.25F / (float)__builtin_popcount(outer);
    }
    return site;
}

static imf_status prepare_repair(imf_linearize_constants *k, imf_raw_step *step, imf_error *error) {
    const int count = k->pattern_width * k->pattern_height;
    imf_hot_site *sites = calloc(count, sizeof *sites);
    if (!sites)
        return IMF_FAIL_MEMORY(error);
    for (int i = 0; i < count; i++)
        sites[i] = describe_site(k, i % k->pattern_width, i / k->pattern_width);
    step->tables[0] = (imf_raw_table){sites, count * sizeof *sites, sites};
    k->hot_step = 2;
    while (k->hot_step % k->pattern_width || k->hot_step % k->pattern_height)
        k->hot_step++;
    step->halo = k->hot_step;
    return IMF_OK;
}

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel scaling = {IMF_SIMD_TABLE(imf_linearize), imf_linearize_gpu};
    static const imf_raw_kernel repairing = {IMF_SIMD_TABLE(imf_linearize), imf_linearize_gpu,
                                             .cpu_scratch = {1}, .gpu_scratch = {1}};
    const imf_raw_info *info = &setup->frame->info;
    IMF_TRY(check_levels(info, error));
    imf_linearize_constants k;
    set_highlights(setup, &step->shape);
    set_levels(setup, step->shape.white, &k);
    IMF_TRY(imf_prepare_shading(setup, &k, step, error));
    k.keeps_hot = imf_left_to_neutral(setup, "hot-pixels") ||
                  strcmp(imf_option_text(setup->options, "hot-pixels"), "keep") == 0;
    const bool repair =
        info->kind != IMF_SENSOR_RGB && (!k.keeps_hot || step->shape.highlights.pending);
    if (repair)
        IMF_TRY(prepare_repair(&k, step, error));
    step->kernel = repair ? &repairing : &scaling;
    const bool usual = !k.shaded && !(repair && imf_is_narrow(info->width, info->height));
    step->fused_as = info->kind == IMF_SENSOR_BAYER && usual ? IMF_FUSED_LINEARIZE : IMF_FUSED_NONE;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_linearize = {
    {"linearize", "samples", "balanced samples", params, .tolerance = 1e-5}, prepare};
