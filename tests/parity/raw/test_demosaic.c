/* --demosaic best and half, X-Trans and four colours, against float64. */
#include "tests/parity/raw/reference_demosaic.h"

static const char XTRANS[] = "GGRGGBGGBGGRBRGRBGGGBGGRGGRGGBRBGBRG";
/* The blends magnify the rounding of float32. This is a fortieth of a level in 8 bits. */
static const double TOLERANCE = 1e-4;

typedef struct {
    const char *name;
    reference_demosaic_fn *reference;
} method;

static const method BEST = {"best", reference_best}, HALF = {"half", reference_half},
                    SEPARATE = {"bilinear", reference_separate},
                    LINEAR = {"fast", reference_linear},
                    DIRECTIONAL = {"balanced", reference_directional};

static image every_other(const image *bordered, imf_rect *crop) {
    const image out = image_create(bordered->width, bordered->height, bordered->channels);
    FOR_EACH_PIXEL(out, x, y) {
        for (int c = 0; c < out.channels; c++)
            image_at(&out, x, y)[c] =
                reference_at(bordered, 2 * x - REFERENCE_BORDER, 2 * y - REFERENCE_BORDER, c);
    }
    *crop = (imf_rect){crop->x / 2, crop->y / 2, crop->width / 2, crop->height / 2};
    return out;
}

static void check_stage(const imf_stage *stage, const image *output, const void *expected) {
    if (stage == &imf_stage_demosaic.stage)
        require_close(output, expected, TOLERANCE, "the kernel alone");
}

static void check_colours(const shot *made, const parity_variant *variant, method how) {
    const imf_raw_info *info = &made->frame.info;
    char options[64];
    snprintf(options, sizeof options, "neutral demosaic=%s", how.name);
    const imf_colour_solution colour = shot_colour(made, variant, options);
    image mosaic = reference_linearize(made, colour.gains), camera = how.reference(info, &mosaic);
    imf_rect crop = info->crop;
    if (how.reference == reference_half) {
        image whole = camera;
        camera = every_other(&whole, &crop);
        image_free(&whole);
    }
    image expected = reference_picture(&camera, crop, 1);
    shot_run_kernels(made, variant, options, check_stage, &expected);

    image rgb = reference_color(&camera, &colour, 0);
    image turned = reference_picture(&rgb, crop, info->orientation);
    image found = shot_develop(
        made, variant,
        (development){options, IMF_F32, .band_rows = 29, .last_stage = &imf_stage_color.stage});
    require_close(&found, &turned, 3 * TOLERANCE, options);
    image *const all[] = {&mosaic, &camera, &expected, &rgb, &turned, &found};
    for (size_t i = 0; i < IMF_COUNT(all); i++)
        image_free(all[i]);
}

/* With the default look, fused or not, a picture is within a level of the baseline CPU's. */
static void check_devices_agree(const shot *made, const parity_variant *variant, method how) {
    static const char *const plans[] = {"device=cpu isa=baseline", "", "no-fuse"};
    image pictures[IMF_COUNT(plans)];
    for (size_t i = 0; i < IMF_COUNT(plans); i++) {
        char options[64];
        snprintf(options, sizeof options, "demosaic=%s %s", how.name, plans[i]);
        pictures[i] = shot_develop(made, variant, (development){options, IMF_U8});
        require_close(&pictures[i], &pictures[0], 1.001 / 255, options);
    }
    for (size_t i = 0; i < IMF_COUNT(plans); i++)
        image_free(&pictures[i]);
}

/* Paints the shot, and frees it. */
static void check(shot made, const parity_variant *variant, method how) {
    shot_paint(&made, made.frame.info.width);
    check_colours(&made, variant, how);
    check_devices_agree(&made, variant, how);
    shot_free(&made);
}

static shot cropped(shot made, int orientation) {
    imf_raw_info *info = &made.frame.info;
    info->crop = (imf_rect){15, 7, info->width - 16 - orientation, info->height - 9};
    info->orientation = orientation;
    return made;
}

static void check_bayer(const parity_variant *variant, method how) {
    static const char *const phases[] = {"RGGB", "GRBG", "GBRG", "BGGR"};
    static const int sizes[][2] = {{2, 2}, {3, 5}, {7, 2}, {37, 19}, {9, 71}, {33, 34}};
    for (size_t i = 0; i < IMF_COUNT(sizes); i++)
        check(shot_create(phases[i % 4], sizes[i][0], sizes[i][1], IMF_U16), variant, how);
    for (int orientation = 2; orientation <= 8; orientation += 2)
        check(cropped(shot_create(phases[orientation / 2 - 1], 53, 41, IMF_F32), orientation),
              variant, how);
    /* Large enough for several tiles. */
    check(shot_create("GBRG", 403, variant->stream ? 211 : 37, IMF_U16), variant, how);
}

PARITY_CASE(raw_demosaic_best, "demosaic") {
    check_bayer(variant, BEST);
}

PARITY_CASE(raw_demosaic_half, "demosaic") {
    check_bayer(variant, HALF);
}

static shot xtrans_shot(int phase, int width, int height) {
    char shifted[37] = {0};
    for (int i = 0; i < 36; i++)
        shifted[i] = XTRANS[(i / 6 + phase / 6) % 6 * 6 + (i + phase) % 6];
    return shot_create(shifted, width, height, IMF_U16);
}

PARITY_CASE(raw_demosaic_xtrans, "demosaic") {
    check(xtrans_shot(0, 6, 6), variant, DIRECTIONAL);
    check(cropped(xtrans_shot(8, 431, 43), 7), variant, DIRECTIONAL);
    check(xtrans_shot(13, 7, 37), variant, LINEAR);
    check(cropped(xtrans_shot(23, 211, 21), 3), variant, LINEAR);
    check(xtrans_shot(34, 29, 11), variant, SEPARATE);
    check(xtrans_shot(3, 7, 6), variant, HALF);
    check(cropped(xtrans_shot(19, 233, 38), 6), variant, HALF);
}

/* The colour indices of a pattern, row by row. */
static shot four_colour_shot(const char *digits, int columns, int width, int height) {
    shot made = shot_create("RGEB", width, height, IMF_U16);
    imf_raw_info *info = &made.frame.info;
    info->pattern_width = columns;
    info->pattern_height = (int)strlen(digits) / columns;
    for (int i = 0; digits[i]; i++)
        info->pattern[i / columns][i % columns] = (uint8_t)(digits[i] - '0');
    return made;
}

PARITY_CASE(raw_demosaic_four_colours, "demosaic|color") {
    const method methods[] = {DIRECTIONAL, LINEAR, SEPARATE, HALF};
    for (size_t i = 0; i < IMF_COUNT(methods); i++) {
        check(four_colour_shot("0132", 2, 2, 3), variant, methods[i]);
        check(cropped(four_colour_shot("01231023", 2, 101, 23), 5), variant, methods[i]);
        check(four_colour_shot("012301", 3, 25, 9), variant, methods[i]);
    }
}
