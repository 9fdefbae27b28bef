/* Shading, denoising and geometry against float64. */
#include <math.h>

#include "pipeline/raw/stages/noise.h"
#include "tests/parity/raw/stage_check.h"

#define XTRANS "GGRGGBGGBGGRBRGRBGGGBGGRGGRGGBRBGBRG"

/* ---- Shading ---- */

static double map_gain(const imf_gain_map *map, const imf_raw_info *info, int x, int y, int c) {
    const int plane = map->after_demosaic ? imf_raw_colour_at(info, x, y, c) : c;
    if (!imf_rect_contains(map->area, (imf_rect){x, y, 1, 1}) || (x - map->area.x) % map->step_x ||
        (y - map->area.y) % map->step_y || plane < map->first_plane ||
        plane >= map->first_plane + map->planes)
        return 1;
    const double u = ((x + 0.5) / info->width - map->origin_x) / map->spacing_x;
    const double v = ((y + 0.5) / info->height - map->origin_y) / map->spacing_y;
    double gain = 0;
    for (int row = 0; row < map->rows; row++)
        for (int column = 0; column < map->columns; column++)
            gain += fmax(1 - fabs(fmin(fmax(u, 0), map->columns - 1) - column), 0) *
                    fmax(1 - fabs(fmin(fmax(v, 0), map->rows - 1) - row), 0) *
                    map->gains[(row * map->columns + column) * map->grid_planes +
                               IMF_MIN(plane, map->grid_planes - 1)];
    return gain;
}

static double dark_at(int x, int y) {
    return (x * 7 + y * 13) % 41 - 8;
}

/* Level in the middle, so that the gain is 1 there. */
static double flat_at(const imf_raw_info *info, int x, int y) {
    const int outside = IMF_MAX(abs(2 * x - info->width) - info->width / 2 - 4, 0) +
                        IMF_MAX(abs(2 * y - info->height) - info->height / 2 - 4, 0);
    return round(2000.0 * (1 - 0.9 * outside / (info->width + info->height)));
}

/* Without gain maps it takes the dark frame and the flat field above. */
static image shaded(const shot *made, const char *pattern, const double gains[4]) {
    const imf_raw_info *info = &made->frame.info;
    const imf_raw_opcodes *opcodes = made->frame.opcodes;
    shot corrected = shot_create(pattern, info->width, info->height, IMF_F32);
    FOR_EACH_PIXEL(*info, x, y) {
        for (int c = 0; c < imf_raw_channels(info); c++) {
            const double black = imf_raw_black_at(info, x, y, c), sample = shot_get(made, x, y, c);
            double value = (sample - black) / (4095 - black);
            if (!opcodes)
                value = (value - dark_at(x, y) / (4095 - 60)) * 2000 / flat_at(info, x, y);
            for (int i = 0; opcodes && i < opcodes->gain_map_count; i++)
                value *= map_gain(&opcodes->gain_maps[i], info, x, y, c);
            if (opcodes)
                value *= reference_vignette(&opcodes->vignette, info, (x + 0.5) / info->width,
                                            (y + 0.5) / info->height);
            value = sample >= 4095 ? fmax(value, 1) : value;
            shot_set(&corrected, x, y, c, black + value * (4095 - black));
        }
    }
    double levels[4];
    image out = reference_linearize_to(&corrected, gains, reference_clipping(info, gains, levels));
    shot_free(&corrected);
    if (out.channels == 1)
        out = replace(out, reference_repair(info, &out, true));
    return replace(out, reference_picture(&out, info->crop, 1));
}

static void check_maps(const parity_variant *variant, const char *pattern, int width, int height,
                       imf_sample_type type) {
    float gains[60];
    random_source random = {(uint64_t)width};
    for (size_t i = 0; i < IMF_COUNT(gains); i++)
        gains[i] = (float)random_between(&random, 0.7, 1.6);
    const imf_rect whole = {0, 0, width, height}, inner = {1, 1, width - 1, height - 1};
    const imf_raw_opcodes opcodes = {
        4,
        {{whole, 2, 2, 0, 1, false, 5, 4, 1, 0, 0, 0.25, 1.0 / 3, gains},
         {inner, 2, 3, 0, 3, false, 3, 3, 2, 0.2, 0.3, 0.25, 0.2, gains + 7},
         {{0, 0, width / 2, height}, 1, 1, 0, 3, false, 1, 1, 1, 0, 0, 1, 1, gains + 1},
         {inner, 1, 1, 1, 2, true, 4, 5, 3, -0.1, 0, 0.4, 0.25, gains}},
        .vignette = {width != 17, {0.5, -0.3, 0.2, 0.1, -0.15}, 0.4, 0.55}};
    shot made = shot_create(pattern, width, height, type);
    made.frame.opcodes = &opcodes;
    shot_paint(&made, width);
    check_stage(&made, variant, "", &imf_stage_linearize,
                shaded(&made, pattern, shot_colour(&made, variant, "").gains), 2e-5);
    shot_free(&made);
}

PARITY_CASE(raw_gain_maps, "linearize") {
    check_maps(variant, "RGGB", 2, 2, IMF_U16);
    check_maps(variant, "GRBG", 37, 19, IMF_U16);
    check_maps(variant, "BGGR", 17, 9, IMF_F32);
    check_maps(variant, "rgb", 33, 7, IMF_U16);
    check_maps(variant, "mono", 3, 21, IMF_U16);
    check_maps(variant, "mono", 5, 21, IMF_U16);
    check_maps(variant, "GBRG", 1001, 23, IMF_U16); /* with tiles that touch no border */
}

static void write_calibration(const char *path, const imf_raw_info *info, bool flat) {
    FILE *file = fopen(path, "wb");
    REQUIRE(file, "cannot write %s", path);
    fprintf(file, "P5 %d %d 65535\n", info->width, info->height);
    FOR_EACH_PIXEL(*info, x, y) {
        const int sample = 100 + (int)(flat ? flat_at(info, x, y) : dark_at(x, y));
        fputc(sample >> 8, file);
        fputc(sample & 255, file);
    }
    fclose(file);
}

PARITY_CASE(raw_dark_frames_and_flat_fields, "linearize") {
    static const int sizes[][2] = {{2, 3}, {35, 21}, {420, 37}};
    const scratch_name dark = scratch_path("dark.pgm"), flat = scratch_path("flat.pgm");
    char options[640];
    snprintf(options, sizeof options, "cfa=GRBG black=100 white=4095 dark-frame=%s flat-field=%s",
             dark.text, flat.text);
    for (size_t i = 0; i < IMF_COUNT(sizes); i++) {
        shot made = shot_create("GRBG", sizes[i][0], sizes[i][1], IMF_U16);
        shot_paint(&made, i);
        write_calibration(dark.text, &made.frame.info, false);
        write_calibration(flat.text, &made.frame.info, true);
        check_stage(&made, variant, options, &imf_stage_linearize,
                    shaded(&made, "GRBG", shot_colour(&made, variant, "").gains), 2e-5);
        shot_free(&made);
    }
}

/* ---- Geometry and denoising ---- */

typedef struct {
    const char *pattern;
    int width, height;
    const char *options;
    int out_width, out_height;
    imf_rect crop; /* all zeros for none */
} resampling;

static void check_geometry(const parity_variant *variant, resampling how, const imf_warp *warp) {
    shot made = shot_create(how.pattern, how.width, how.height, IMF_U16);
    const imf_raw_opcodes opcodes = {.warp = warp ? *warp : (imf_warp){0}};
    const imf_rect whole = made.frame.info.crop;
    char options[256];
    double levels[4];
    made.frame.opcodes = &opcodes;
    shot_paint(&made, how.width);
    image frame = camera_colours(&made, variant, levels);
    if (frame.channels > 1)
        frame = replace(frame, reference_highlights(&frame, levels));
    frame = replace(frame, reference_picture(&frame, whole, 1));
    frame = replace(frame, reference_geometry(&frame, warp, how.crop.width ? how.crop : whole,
                                              how.out_width, how.out_height));
    snprintf(options, sizeof options, CAMERA_OPTIONS "%s", how.options);
    /* A position in float32 is off by up to 1e-7 of the width, and edges are 2 high. */
    check_stage(&made, variant, options, &imf_stage_geometry, frame, 5e-5 + 5e-7 * how.width);
    shot_free(&made);
}

PARITY_CASE(raw_resizing, "geometry") {
    static const resampling cases[] = {
        {"RGGB", 2, 2, "resize=1", 1, 1},
        {"rgb", 1, 3, "resize=300%", 3, 9},
        {"mono", 37, 19, "resize=50%", 19, 10},
        {"rgb", 41, 3, "resize=40", 40, 3},
        {"GRBG", 67, 45, "resize=100x7", 10, 7},
        {"BGGR", 23, 17, "resize=170%", 39, 29},
        {"GBRG", 83, 61, "crop=15,7,64,48 resize=21", 21, 16, {15, 7, 64, 48}},
        {"RGGB", 601, 75, "resize=77%", 463, 58}};
    for (size_t i = 0; i < IMF_COUNT(cases); i++)
        check_geometry(variant, cases[i], NULL);
}

PARITY_CASE(raw_warps, "geometry") {
    static const imf_warp warps[] = {
        {1, {{1.02, 0.15, -0.04, 0.01}}, {{0}}, 0.5, 0.5, {{-0.05, 0.03}}},
        {3,
         {{0.99, -0.2, 0.1, -0.03}, {1, -0.19, 0.08, -0.02}, {1.01, -0.18, 0.06, -0.01}},
         {{0.01, -0.02}, {0, 0.01}, {-0.015, 0}},
         0.43,
         0.58}};
    static const resampling cases[] = {
        {"RGGB", 2, 3, "", 2, 3},
        {"rgb", 37, 19, "", 37, 19},
        {"mono", 9, 71, "", 9, 71},
        {"GRBG", 67, 45, "resize=40%", 27, 18},
        {"GBRG", 83, 61, "crop=60,3,21,15 resize=200%", 42, 30, {60, 3, 21, 15}},
        {"BGGR", 431, 53, "", 431, 53}};
    for (size_t i = 0; i < IMF_COUNT(cases); i++)
        check_geometry(variant, cases[i], &warps[i % 2]);
    check_geometry(variant, cases[3], &warps[0]);
}

PARITY_CASE(raw_denoising, "denoise") {
    static const struct {
        const char *pattern;
        int width, height;
        double amount;
    } cases[] = {{"RGGB", 2, 2, 1},
                 {"mono", 37, 19, 1},
                 {"rgb", 17, 33, 0.5},
                 {"GRBG", 71, 35, 10},
                 {"BGGR", 397, 18, 1}};
    for (size_t i = 0; i < IMF_COUNT(cases); i++) {
        shot made = shot_create(cases[i].pattern, cases[i].width, cases[i].height, IMF_U16);
        shot_paint(&made, i);
        const imf_noise measured = imf_measure_noise(&made.frame);
        const double square = cases[i].amount * cases[i].amount;
        reference_noise noise = {square * measured.shot, square * measured.read};
        image frame = camera_colours(&made, variant, noise.gains);
        frame = replace(frame, reference_denoise(&frame, &noise));
        frame = replace(frame, reference_picture(&frame, made.frame.info.crop, 1));
        char options[128];
        snprintf(options, sizeof options, CAMERA_OPTIONS "denoise=%g", cases[i].amount);
        check_stage(&made, variant, options, &imf_stage_denoise, frame, 2e-5);
        shot_free(&made);
    }
}

PARITY_CASE(raw_noise_is_measured, "denoise") {
    static const char *const patterns[] = {"RGGB", XTRANS, "rgb"};
    const double shot_noise = 4e-4, read_noise = 4e-6;
    random_source random = {1};
    (void)variant;
    for (size_t i = 0; i < IMF_COUNT(patterns); i++) {
        shot made = shot_create(patterns[i], 800, 400, IMF_F32);
        const imf_raw_info *info = &made.frame.info;
        FOR_EACH_PIXEL(*info, x, y) {
            const double level = pow(x / 900.0, 2);
            const double spread = sqrt(3 * (shot_noise * level + read_noise));
            for (int c = 0; c < imf_raw_channels(info); c++)
                shot_set(&made, x, y, c,
                         64 + 4031 * (level + random_between(&random, -spread, spread)));
        }
        const imf_noise found = imf_measure_noise(&made.frame);
        for (int step = 1; step <= 16; step *= 4) {
            const double level = step / 32.0;
            const double ratio =
                (found.shot * level + found.read) / (shot_noise * level + read_noise);
            REQUIRE(fabs(sqrt(ratio) - 1) < 0.15, "%g times the variance at %g", ratio, level);
        }
        shot_free(&made);
    }
}
