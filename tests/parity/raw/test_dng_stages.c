/* Evening the greens, stretching, and the gains after a warp, against float64. */
#include <math.h>

#include "tests/parity/raw/stage_check.h"

static double evened(const imf_raw_info *info, const image *mosaic, int x, int y, double limit) {
    static const double taps[9] = {1, 4, 8, 12, 14, 12, 8, 4, 1};
    double means[2] = {0}; /* of the greens in this site's kind of row, and in the other */
    for (int dy = -4; dy <= 4; dy++)
        for (int dx = -4; dx <= 4; dx++)
            if (reference_colour_at(info, x + dx, y + dy) == 1)
                means[dy & 1] +=
                    taps[dx + 4] * taps[dy + 4] / 1024 * reference_at(mosaic, x + dx, y + dy, 0);
    const double move = (means[1] - means[0]) / 2, most = limit * (means[0] + means[1]) / 2;
    const double size = fabs(move) <= most ? fabs(move) : fmax((3 * most - fabs(move)) / 2, 0);
    return reference_at(mosaic, x, y, 0) + copysign(size, move);
}

PARITY_CASE(raw_green_split, "greens") {
    static const struct {
        const char *pattern;
        int width, height, split;
    } cases[] = {
        {"RGGB", 2, 2, 500}, {"GRBG", 37, 19, 5000}, {"BGGR", 403, 41, 250}, {"GBRG", 9, 70, 1000}};
    for (size_t i = 0; i < IMF_COUNT(cases); i++) {
        shot made = shot_create(cases[i].pattern, cases[i].width, cases[i].height, IMF_U16);
        const imf_raw_info *info = &made.frame.info;
        made.frame.info.green_split = cases[i].split;
        shot_paint(&made, i);
        image mosaic = reference_linearize(&made, shot_colour(&made, variant, "").gains);
        image out = image_create(mosaic.width, mosaic.height, 1);
        FOR_EACH_PIXEL(out, x, y) {
            *image_at(&out, x, y) =
                reference_colour_at(info, x, y) == 1
                    ? evened(info, &mosaic, x, y, 0.03 * sqrt(cases[i].split / 500.0))
                    : *image_at(&mosaic, x, y);
        }
        image_free(&mosaic);
        check_stage(&made, variant, "highlights=clip hot-pixels=keep", &imf_stage_greens,
                    replace(out, reference_picture(&out, info->crop, 1)), 2e-6);
        shot_free(&made);
    }
}

/* The whole frame, with its highlights rebuilt. Gives the level of clipped ones too. */
static image rebuilt_colours(const shot *made, const parity_variant *variant, double *white) {
    double levels[4] = {0};
    image frame = camera_colours(made, variant, levels);
    *white = fmax(levels[0], fmax(levels[1], levels[2]));
    if (frame.channels > 1)
        frame = replace(frame, reference_highlights(&frame, levels));
    return replace(frame, reference_picture(&frame, made->frame.info.crop, 1));
}

PARITY_CASE(raw_stretching, "geometry") {
    static const struct {
        imf_framing framing;
        int width, height;
        imf_rect kept;
    } cases[] = {{{2, 1}, 80, 24, {0, 0, 80, 24}},
                 {{0.75, 1.5, 0.1, 0.25, 0.9, 0.5}, 30, 36, {3, 9, 24, 9}},
                 {{1.5, 0.5, 0.5, 0.5, 1, 1}, 60, 12, {30, 6, 30, 6}}};
    for (size_t i = 0; i < IMF_COUNT(cases); i++) {
        shot made = shot_create("GRBG", 40, 24, IMF_U16);
        double white;
        made.frame.info.framing = cases[i].framing;
        shot_paint(&made, i);
        image frame = rebuilt_colours(&made, variant, &white);
        frame = replace(frame, reference_geometry(&frame, NULL, made.frame.info.crop,
                                                  cases[i].width, cases[i].height));
        imf_rect kept = cases[i].kept; /* this image has no border */
        kept.x -= REFERENCE_BORDER;
        kept.y -= REFERENCE_BORDER;
        check_stage(&made, variant, CAMERA_OPTIONS, &imf_stage_geometry,
                    replace(frame, reference_picture(&frame, kept, 1)), 7e-5);
        shot_free(&made);
    }
}

/* The weight of node `index` at a place among `count` nodes. */
static double tent(double place, int index, int count) {
    return fmax(1 - fabs(fmin(fmax(place, 0), count - 1) - index), 0);
}

static double late_map_gain(const imf_gain_map *map, const imf_raw_info *info, const double at[2],
                            int plane) {
    const double x = at[0] * info->width - map->area.x, y = at[1] * info->height - map->area.y;
    if (x < 0 || y < 0 || x >= map->area.width || y >= map->area.height ||
        plane < map->first_plane || plane >= map->first_plane + map->planes)
        return 1;
    double gain = 0;
    for (int i = 0; i < map->rows * map->columns; i++)
        gain += tent((at[0] - map->origin_x) / map->spacing_x, i % map->columns, map->columns) *
                tent((at[1] - map->origin_y) / map->spacing_y, i / map->columns, map->rows) *
                map->gains[i * map->grid_planes + IMF_MIN(plane, map->grid_planes - 1)];
    return gain;
}

static double table_gain(const imf_gain_table *table, const double at[2], const double rgb[3]) {
    const double inputs[5] = {rgb[0], rgb[1], rgb[2], fmin(rgb[0], fmin(rgb[1], rgb[2])),
                              fmax(rgb[0], fmax(rgb[1], rgb[2]))};
    double sum = 0, gain = 0;
    for (int i = 0; i < 5; i++)
        sum += table->weights[i] * inputs[i];
    const double level = pow(fmin(fmax(sum, 0), 1), table->gamma) * table->points;
    for (int i = 0; i < table->rows * table->columns * table->points; i++) {
        const int node = i / table->points;
        gain +=
            tent((at[0] - table->origin_x) / table->spacing_x, node % table->columns,
                 table->columns) *
            tent((at[1] - table->origin_y) / table->spacing_y, node / table->columns, table->rows) *
            tent(level, i % table->points, table->points) * table->gains[i];
    }
    return gain;
}

/* `frame` shows the whole active area, at any size. */
static void apply_gains(const shot *made, const imf_colour_solution *prophoto, double white,
                        const image *frame) {
    const imf_raw_info *info = &made->frame.info;
    const imf_raw_opcodes *opcodes = made->frame.opcodes;
    FOR_EACH_PIXEL(*frame, x, y) {
        const double at[2] = {(x + 0.5) / frame->width, (y + 0.5) / frame->height};
        double *pixel = image_at(frame, x, y), rgb[3] = {0};
        for (int c = 0; c < frame->channels && opcodes->gain_map_count > 0; c++) {
            double gain = reference_vignette(&opcodes->vignette_after_warp, info, at[0], at[1]);
            for (int i = 0; i < opcodes->gain_map_count; i++)
                gain *= late_map_gain(&opcodes->gain_maps[i], info, at, c);
            const double shaded = fmin(pixel[c] * gain, white);
            const double clipped = fmin(fmax((pixel[c] / white - 0.95) / 0.05, 0), 1);
            pixel[c] = shaded + clipped * fmax(pixel[c] - shaded, 0);
        }
        for (int i = 0; i < 3 * frame->channels; i++)
            rgb[i % 3] += exp2(info->colour.baseline_exposure_ev) * prophoto->matrix[i % 3][i / 3] *
                          pixel[i / 3];
        const double gain =
            opcodes->gain_table.gains ? table_gain(&opcodes->gain_table, at, rgb) : 1;
        for (int c = 0; c < frame->channels; c++)
            pixel[c] *= gain;
    }
}

typedef struct {
    const char *pattern;
    int width, height;
    float gamma; /* 0 for no table */
    int maps;
    int enlarged; /* times */
} gain_case;

static void check_gains(const parity_variant *variant, gain_case how) {
    float gains[3 * 4 * 5];
    random_source random = {(uint64_t)how.width};
    for (size_t i = 0; i < IMF_COUNT(gains); i++)
        gains[i] = (float)random_between(&random, 0.7, 1.6);
    const imf_rect whole = {0, 0, how.width, how.height};
    const imf_rect inner = {1, 1, how.width / 2, how.height - 1};
    const imf_raw_opcodes opcodes = {
        how.maps,
        {{whole, 1, 1, 0, 3, true, 4, 5, 3, -0.1, 0, 0.4, 0.25, gains, true},
         {inner, 1, 1, 1, 1, true, 3, 1, 1, 0.2, 0, 0.25, 1, gains + 7, true}},
        .vignette_after_warp = {how.maps > 0, {0.4, 0, -0.2, 0, 0.1}, 0.55, 0.3},
        .gain_table = {4,
                       3,
                       5,
                       0.1,
                       -0.05,
                       0.25,
                       0.45,
                       {0.1F, 0.2F, 0.05F, 0.08F, 0.15F},
                       how.gamma,
                       how.gamma > 0 ? gains : NULL}};
    shot made = shot_create(how.pattern, how.width, how.height, IMF_U16);
    made.frame.opcodes = &opcodes;
    made.frame.info.colour.baseline_exposure_ev = 0.7;
    shot_paint(&made, how.width);
    double white;
    image frame = rebuilt_colours(&made, variant, &white);
    frame = replace(frame, reference_geometry(&frame, NULL, whole, how.enlarged * how.width,
                                              how.enlarged * how.height));
    const imf_colour_solution prophoto = shot_colour(&made, variant, "color=prophoto");
    apply_gains(&made, &prophoto, white, &frame);
    char options[128];
    snprintf(options, sizeof options, CAMERA_OPTIONS "resize=%d%%", 100 * how.enlarged);
    check_stage(&made, variant, options, &imf_stage_gain, frame, 2e-4);
    shot_free(&made);
}

PARITY_CASE(raw_gain_tables_and_late_maps, "gain") {
    static const gain_case cases[] = {{"RGGB", 2, 2, 1, 2, 1},   {"rgb", 37, 19, 0.5F, 0, 1},
                                      {"mono", 9, 33, 2, 1, 1},  {"GRBG", 23, 17, 1, 2, 2},
                                      {"BGGR", 401, 9, 1, 0, 1}, {"GBRG", 35, 21, 0, 2, 1}};
    for (size_t i = 0; i < IMF_COUNT(cases); i++)
        check_gains(variant, cases[i]);
}
