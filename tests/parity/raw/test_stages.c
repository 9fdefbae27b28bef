/* Every stage alone, and all of them fused and not, against float64. */
#include <math.h>

#include "tests/parity/raw/reference.h"

/* Options, and what they should mean. */
typedef struct {
    const char *options;
    reference_demosaic_fn *demosaic;
    bool repair, tone, look;
    double stops;
    double amount, radius, threshold; /* of sharpening */
} recipe;

#define DEFAULT_LOOK .repair = true, .tone = true, .look = true, .amount = 0.8, 0.6, 0.004

enum { STAGE_COUNT = 5 };
static const imf_raw_stage *const STAGES[STAGE_COUNT] = {&imf_stage_linearize, &imf_stage_demosaic,
                                                         &imf_stage_color, &imf_stage_tone,
                                                         &imf_stage_sharpen};
/* Repairs and curves have steep parts, which magnify the rounding of float32. */
static const double TOLERANCES[STAGE_COUNT] = {1e-5, 2e-5, 5e-5, 2e-4, 2e-4};

typedef struct {
    const imf_raw_info *info;
    image outputs[STAGE_COUNT]; /* empty for a stage that has nothing to do */
    const image *last;
} expectation;

static void expect(expectation *all, const shot *made, const parity_variant *variant, recipe how) {
    const imf_colour_solution colour = shot_colour(made, variant, how.options);
    image *out = all->outputs;
    double levels[4] = {0};
    const double white = strstr(how.options, "neutral")
                             ? 1
                             : reference_clipping(&made->frame.info, colour.gains, levels);
    *all =
        (expectation){&made->frame.info, {reference_linearize_to(made, colour.gains, white)}, out};
    if (out->channels == 1) {
        image unrepaired = *out;
        *out = reference_repair(all->info, &unrepaired, how.repair);
        image_free(&unrepaired);
    }
    if (all->info->kind == IMF_SENSOR_BAYER) {
        out[1] = how.demosaic(all->info, all->last);
        all->last = &out[1];
    }
    image rebuilt = white > 1 ? reference_highlights(all->last, levels) : (image){0};
    out[2] = reference_color(white > 1 ? &rebuilt : all->last, &colour, how.stops);
    image_free(&rebuilt);
    all->last = &out[2];
    if (how.tone) {
        out[3] =
            reference_tone(all->last, colour.space, how.look * fmax(white * exp2(how.stops), 1));
        all->last = &out[3];
    }
    if (how.amount > 0) {
        out[4] = reference_sharpen(all->last, how.amount, how.radius, how.threshold);
        all->last = &out[4];
    }
}

static void check_stage(const imf_stage *stage, const image *output, const void *context) {
    const expectation *all = context;
    int i = 0;
    while (i < STAGE_COUNT && stage != &STAGES[i]->stage)
        i++;
    REQUIRE(i < STAGE_COUNT && all->outputs[i].values, "%s should have nothing to do", stage->name);
    image expected = reference_picture(&all->outputs[i], all->info->crop, 1);
    require_close(output, &expected, TOLERANCES[i], stage->name);
    image_free(&expected);
}

static void check_picture(const shot *made, const parity_variant *variant, const expectation *all,
                          recipe how, const char *more, imf_sample_type type) {
    char options[256];
    snprintf(options, sizeof options, "%s %s", how.options, more);
    image found = shot_develop(made, variant, (development){options, type});
    image expected = reference_picture(all->last, all->info->crop, all->info->orientation);
    for (int i = 0; i < 3 * expected.width * expected.height && (how.tone || type != IMF_F32); i++)
        expected.values[i] = fmin(fmax(expected.values[i], 0), 1);
    const double rounding = type == IMF_U8 ? 0.5 / 255 : type == IMF_U16 ? 0.5 / 65535 : 0;
    /* For 8 bits the CPU fits the look to a tenth of a level, which sharpening may double. */
    const double fit = how.look && type == IMF_U8 ? 0.2 / 255 : 0;
    require_close(&found, &expected, TOLERANCES[STAGE_COUNT - 1] + rounding + fit, options);
    image_free(&found);
    image_free(&expected);
}

/* Paints the shot, and frees it. */
static void check(shot made, const parity_variant *variant, recipe how) {
    expectation all;
    shot_paint(&made, made.frame.info.width);
    expect(&all, &made, variant, how);
    shot_run_kernels(&made, variant, how.options, check_stage, &all);
    for (imf_sample_type type = IMF_U8; type <= IMF_F32; type++) {
        check_picture(&made, variant, &all, how, "", type);
        check_picture(&made, variant, &all, how, "no-fuse", type);
    }
    if (variant->device == IMF_GPU) {
        check_picture(&made, variant, &all, how, "device=cpu,demosaic=gpu,sharpen=gpu", IMF_U8);
        check_picture(&made, variant, &all, how, "device=gpu,linearize=cpu,sharpen=cpu", IMF_U16);
        check_picture(&made, variant, &all, how, "device=gpu,demosaic=cpu", IMF_U8);
        check_picture(&made, variant, &all, how, "device=gpu,tone=cpu", IMF_F32);
    }
    for (int i = 0; i < STAGE_COUNT; i++)
        image_free(&all.outputs[i]);
    shot_free(&made);
}

static void check_bayer(const parity_variant *variant, recipe how) {
    static const char *const phases[] = {"RGGB", "GRBG", "GBRG", "BGGR"};
    static const int sizes[][2] = {{2, 2}, {3, 5}, {7, 2}, {37, 19}, {16, 16}, {9, 71}, {33, 34}};
    for (size_t i = 0; i < IMF_COUNT(sizes); i++)
        check(shot_create(phases[i % 4], sizes[i][0], sizes[i][1], IMF_U16), variant, how);
    /* Large enough for several tiles, some of which touch no border. */
    check(shot_create("BGGR", 403, variant->stream ? 211 : 45, IMF_U16), variant, how);
    shot inner = shot_create("GRBG", 150, 60, IMF_U16);
    inner.frame.info.crop = (imf_rect){19, 18, 90, 23};
    check(inner, variant, how);
}

PARITY_CASE(raw_bilinear, "linearize|demosaic|color|tone|sharpen") {
    check_bayer(variant, (recipe){"demosaic=bilinear neutral", reference_bilinear, .tone = true});
}

PARITY_CASE(raw_fast, "linearize|demosaic|color|tone|sharpen") {
    check_bayer(variant, (recipe){"demosaic=fast", reference_malvar, DEFAULT_LOOK});
}

PARITY_CASE(raw_balanced, "linearize|demosaic|color|tone|sharpen") {
    check_bayer(variant, (recipe){"", reference_gbtf, DEFAULT_LOOK});
    recipe kept = {"hot-pixels=keep", reference_gbtf, DEFAULT_LOOK};
    kept.repair = false;
    check(shot_create("GBRG", 67, 45, IMF_U16), variant, kept);
}

PARITY_CASE(raw_other_sensors_and_float_samples, "linearize|color") {
    static const char *const patterns[] = {"mono", "rgb", "GBRG"};
    const recipe how = {"demosaic=fast", reference_malvar, DEFAULT_LOOK};
    for (size_t i = 0; i < IMF_COUNT(patterns); i++) {
        check(shot_create(patterns[i], 41, 23, IMF_U16), variant, how);
        check(shot_create(patterns[i], 21, 9, IMF_F32), variant, how);
    }
    check(shot_create("mono", 1, 1, IMF_U16), variant, how);
    check(shot_create("rgb", 1, 3, IMF_U16), variant, how);
}

PARITY_CASE(raw_long_black_pattern, "linearize") {
    shot made = shot_create("GRBG", 45, 21, IMF_U16);
    made.frame.info.black_width = 3;
    made.frame.info.black_height = 4;
    made.frame.info.black[3][2][0] = 90.5F;
    check(made, variant, (recipe){"demosaic=fast", reference_malvar, DEFAULT_LOOK});
}

PARITY_CASE(raw_hot_pixels_and_rims_in_other_patterns, "linearize") {
    static const char *const patterns[] = {"GGRGGBGGBGGRBRGRBGGGBGGRGGRGGBRBGBRG", "RGEB"};
    for (size_t i = 0; i < IMF_COUNT(patterns); i++) {
        shot made = shot_create(patterns[i], 59, 31, IMF_U16);
        shot_paint(&made, i);
        const imf_colour_solution colour = shot_colour(&made, variant, "");
        double levels[4];
        const double white = reference_clipping(&made.frame.info, colour.gains, levels);
        image scaled = reference_linearize_to(&made, colour.gains, white);
        image repaired = reference_repair(&made.frame.info, &scaled, true);
        image expected = reference_picture(&repaired, made.frame.info.crop, 1);
        image found = shot_develop(
            &made, variant, (development){"", IMF_F32, .last_stage = &imf_stage_linearize.stage});
        require_close(&found, &expected, TOLERANCES[0], patterns[i]);
        image_free(&scaled), image_free(&repaired), image_free(&expected), image_free(&found);
        shot_free(&made);
    }
}

PARITY_CASE(raw_spaces_and_curves, "color|tone") {
    static const recipe recipes[] = {
        {"neutral color=p3 exposure=1.5", .tone = true, .stops = 1.5},
        {"neutral color=adobe exposure=-6", .tone = true, .stops = -6},
        {"neutral color=rec2020", .tone = true},
        {"neutral color=prophoto tone=standard", .tone = true, .look = true},
        {"exposure=3", .tone = true, .look = true, .stops = 3, .amount = 0.8, 0.6, 0.004},
        {"exposure=-2 color=rec2020 sharpen=0", .tone = true, .look = true, .stops = -2},
        {"neutral color=camera", .tone = true},
        {"neutral tone=linear exposure=1", .stops = 1},
    };
    for (size_t i = 0; i < IMF_COUNT(recipes); i++)
        check(shot_create("rgb", 35, 27, IMF_U16), variant, recipes[i]);
}

PARITY_CASE(raw_sharpening_radii, "sharpen") {
    check(shot_create("RGGB", 43, 29, IMF_U16), variant,
          (recipe){"neutral demosaic=fast sharpen=1.5 sharpen-radius=1.3 sharpen-threshold=0.02",
                   reference_malvar, .tone = true, .amount = 1.5, 1.3, 0.02});
    check(shot_create("rgb", 5, 3, IMF_U16), variant,
          (recipe){"tone=linear sharpen-radius=5 sharpen-threshold=0", .amount = 0.8, 5, 0});
}

PARITY_CASE(raw_crops_and_orientations, "linearize|demosaic|color|tone|sharpen") {
    for (int orientation = 1; orientation <= 8; orientation++) {
        shot made = shot_create(orientation % 2 ? "GRBG" : "GBRG", 83, 61, IMF_U16);
        made.frame.info.crop = (imf_rect){15, 7, 59 + orientation, 53 - orientation};
        made.frame.info.orientation = orientation;
        check(made, variant,
              orientation % 3 ? (recipe){"demosaic=fast", reference_malvar, DEFAULT_LOOK}
                              : (recipe){"", reference_gbtf, DEFAULT_LOOK});
    }
}
