/* What users rely on in a picture, whatever the formulas are. */
#include <math.h>

#include "pipeline/raw/execute/chain.h"
#include "tests/parity/raw/reference.h"

static const char *const METHODS[] = {"demosaic=bilinear", "demosaic=fast", "demosaic=balanced",
                                      "demosaic=best"};
static const char *const PHASES[] = {"RGGB", "GRBG", "GBRG", "BGGR"};

#define MEASURED "neutral tone=linear color=camera"

static image develop(const shot *made, const parity_variant *variant, const char *options,
                     const char *more, imf_sample_type type) {
    char all[256];
    snprintf(all, sizeof all, "%s %s", options, more);
    return shot_develop(made, variant, (development){all, type});
}

/* Frees the picture. */
static void require_flat(image picture, const double levels[3], double full_scale, double slack) {
    for (int i = 0; i < 3 * picture.width * picture.height; i++)
        REQUIRE(fabs(picture.values[i] * full_scale - levels[i % 3]) <= slack + 1e-6,
                "%g, not %g, in sample %d", picture.values[i] * full_scale, levels[i % 3], i);
    image_free(&picture);
}

/* Frees both. */
static void require_same(image a, image b, double tolerance, const char *what) {
    require_close(&a, &b, tolerance, what);
    image_free(&a);
    image_free(&b);
}

PARITY_CASE(raw_flat_colour_stays_flat, "demosaic") {
    for (size_t i = 0; i < 4 * IMF_COUNT(METHODS); i++) {
        shot made = shot_create(PHASES[i % 4], 37, 23, IMF_U16);
        shot_paint_flat(&made, (double[]){3000, 2000, 1000});
        require_flat(develop(&made, variant, MEASURED, METHODS[i / 4], IMF_U16),
                     (double[]){48011, 32007, 16004}, 65535, 0);
        shot_free(&made);
    }
}

PARITY_CASE(raw_each_black_level_counts_once, "linearize") {
    shot made = shot_create("RGGB", 21, 13, IMF_U16);
    for (int above = 0; above <= 100; above += 100) {
        FOR_EACH_PIXEL(made.frame.info, x, y) {
            shot_set(&made, x, y, 0, imf_raw_black_at(&made.frame.info, x, y, 0) + (float)above);
        }
        const double level = above * 16.26;
        require_flat(develop(&made, variant, MEASURED, "wb=none", IMF_U16),
                     (double[]){level, level, level}, 65535, above ? 3 : 0);
    }
    shot_free(&made);
}

PARITY_CASE(raw_clipped_samples_are_white, "linearize|color|tone") {
    static const double whites[] = {4095, 15360};
    for (size_t i = 0; i < IMF_COUNT(whites); i++) {
        shot made = shot_create("RGGB", 19, 11, IMF_U16);
        made.frame.info.white = (float)whites[i];
        FOR_EACH_PIXEL(made.frame.info, x, y) {
            shot_set(&made, x, y, 0, whites[i]);
        }
        const double white[] = {65535, 65535, 65535};
        require_flat(develop(&made, variant, "neutral tone=linear", "", IMF_U16), white, 65535, 0);
        require_flat(develop(&made, variant, "", "", IMF_U16), white, 65535, 0);
        shot_free(&made);
    }
}

PARITY_CASE(raw_middle_grey_is_118, "color|tone") {
    shot made = shot_create("RGGB", 10, 10, IMF_U16);
    shot_paint_flat(&made, (double[]){737, 737, 737});
    made.frame.info.colour.baseline_exposure_ev = 1;
    const double grey[] = {118, 118, 118};
    require_flat(develop(&made, variant, "neutral", "", IMF_U8), grey, 255, 0);
    require_flat(develop(&made, variant, "tone=plain exposure=-1", "", IMF_U8), grey, 255, 0);
    shot_free(&made);
}

PARITY_CASE(raw_samples_that_are_not_numbers_stay_local, "linearize") {
    shot made = shot_create("RGGB", 20, 20, IMF_F32);
    shot_paint_flat(&made, (double[]){0, 0, 0});
    shot_set(&made, 9, 9, 0, NAN);
    require_flat(develop(&made, variant, MEASURED, "", IMF_F32), (double[]){0, 0, 0}, 1, 0);
    shot_set(&made, 9, 9, 0, INFINITY);
    shot_set(&made, 12, 9, 0, -INFINITY);
    require_flat(develop(&made, variant, MEASURED, "", IMF_F32), (double[]){0, 0, 0}, 1, 1e5);
    shot_free(&made);
}

PARITY_CASE(raw_hot_pixels_vanish_even_at_borders, "linearize") {
    static const int places[][2] = {{0, 0},   {11, 1},  {1, 10}, {20, 20},
                                    {31, 20}, {38, 28}, {39, 5}};
    shot made = shot_create("GRBG", 40, 30, IMF_U16);
    shot_paint_flat(&made, (double[]){300, 2000, 1000});
    const image clean = develop(&made, variant, "", "", IMF_U16);
    for (size_t i = 0; i < IMF_COUNT(places); i++)
        shot_set(&made, places[i][0], places[i][1], 0, 4095);
    require_same(develop(&made, variant, "", "", IMF_U16), clean, 1.0 / 65535, "repaired");
    shot_free(&made);
}

/* Stars as sharp as a lens can make them, and lines one pixel wide. */
static double fine_detail(int x, int y) {
    if (y >= 36)
        return x == 5 || y == 45 || x - y == -30 || x + y == 96;
    const double dx = x % 9 - 4 - 0.1 * (y / 9 % 5), dy = y % 9 - 4;
    return exp(-(dx * dx + dy * dy) / (2 * 0.5 * 0.5));
}

PARITY_CASE(raw_fine_detail_is_not_taken_for_hot_pixels, "linearize") {
    shot made = shot_create("RGGB", 63, 60, IMF_U16);
    FOR_EACH_PIXEL(made.frame.info, x, y) {
        const double gain =
            made.frame.info.colour.gains[imf_raw_colour_at(&made.frame.info, x, y, 0)];
        shot_set(&made, x, y, 0, 100 + 3500 * fine_detail(x, y) / gain);
    }
    require_same(develop(&made, variant, "", "", IMF_U16),
                 develop(&made, variant, "hot-pixels=keep", "", IMF_U16), 0, "stars and lines");
    shot_free(&made);
}

PARITY_CASE(raw_sharpening_changes_no_colour_difference, "sharpen") {
    shot made = shot_create("RGGB", 40, 30, IMF_U16);
    shot_paint(&made, 1);
    image soft = develop(&made, variant, "tone=linear sharpen=0", "", IMF_F32);
    image sharp = develop(&made, variant, "tone=linear sharpen=2", "", IMF_F32);
    double largest = 0;
    FOR_EACH_PIXEL(soft, x, y) {
        const double *a = image_at(&soft, x, y), *b = image_at(&sharp, x, y);
        largest = fmax(largest, b[1] - a[1]);
        for (int c = 0; c < 3; c += 2)
            REQUIRE(fabs((b[c] - b[1]) - (a[c] - a[1])) < 1e-6, "a fringe at (%d, %d)", x, y);
    }
    REQUIRE(largest > 0.1, "nothing was sharpened");
    image_free(&soft), image_free(&sharp);
    shot_free(&made);
}

PARITY_CASE(raw_the_sensors_orientation_can_be_kept, "sharpen") {
    shot made = shot_create("RGGB", 24, 10, IMF_U16);
    shot_paint(&made, 2);
    const image unturned = develop(&made, variant, "", "", IMF_U8);
    made.frame.info.orientation = 6;
    require_same(develop(&made, variant, "orientation=sensor", "", IMF_U8), unturned, 0, "kept");
    shot_free(&made);
}

PARITY_CASE(raw_pieces_and_fusion_change_nothing, "linearize|demosaic|color|tone|sharpen") {
    static const char *const cuts[] = {"no-fuse", "no-fuse memory=1M", "memory=1M threads=1"};
    for (int i = 0; i < 4; i++) {
        shot made = shot_create(PHASES[i], i == 0 ? 2500 : 421, i == 0 ? 70 : 301, IMF_U16);
        const char *method = METHODS[2 - i % 2];
        made.frame.info.orientation = (int[]){1, 6, 4, 3}[i];
        shot_paint(&made, i);
        image whole = develop(&made, variant, method, "", IMF_U16);
        image banded = shot_develop(&made, variant, (development){method, IMF_U16, 13});
        require_close(&banded, &whole, 0, "in bands");
        for (size_t cut = 0; cut < IMF_COUNT(cuts); cut++) {
            image other = develop(&made, variant, method, cuts[cut], IMF_U16);
            require_close(&other, &whole, 0, cuts[cut]);
            image_free(&other);
        }
        require_same(develop(&made, variant, method, "", IMF_U8),
                     develop(&made, variant, method, "no-fuse", IMF_U8), 0, "8 bits, not fused");
        require_same(develop(&made, variant, method, "", IMF_U8),
                     develop(&made, variant, method, "device=cpu isa=baseline", IMF_U8),
                     1.001 / 255, "against the baseline");
        image_free(&whole), image_free(&banded);
        shot_free(&made);
    }
}

/* If it did not, pictures would still be right, but far slower. */
PARITY_CASE(raw_the_default_look_fits_its_fixed_point_curve, "tone") {
    shot made = shot_create("RGGB", 4, 4, IMF_U16);
    parity_run run;
    imf_error error;
    imf_chain chain = {0};
    parity_run_begin(&run, variant, IMFORM_JOB_RAW, "sharpen=0");
    const imf_develop_settings settings = {run.run.placement, 1, run.run.memory, IMF_U8};
    for (int tenths = 10; tenths <= 30; tenths++) {
        made.frame.info.colour.gains[0] = made.frame.info.colour.gains[2] = tenths / 10.0;
        REQUIRE_OK(imf_chain_prepare(&chain, &run.task, &made.frame, &settings, &error));
        imf_tone_constants tone;
        memcpy(&tone, chain.steps[chain.schedule.stage_count - 1].constants, sizeof tone);
        REQUIRE(tone.segments.usable, "no fit with gains of %g", tenths / 10.0);
    }
    imf_chain_free(&chain);
    parity_run_end(&run);
    shot_free(&made);
}
