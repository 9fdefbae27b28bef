/* --demosaic learned against float64. */
#include <math.h>

#include "tests/parity/raw/reference_learned.h"

typedef struct {
    const char *pattern;
    int width, height;
    double amount; /* of denoising */
    bool shaded;
} learned_case;

static const imf_noise PROFILE = {4e-4, 4e-6};
static const imf_raw_opcodes VIGNETTED = {.vignette = {true, {1.5}, 0.5, 0.5}};

typedef struct {
    const image *expected;
    double tolerance;
} expectation;

static void check_kernel(const imf_stage *stage, const image *output, const void *context) {
    const expectation *wanted = context;
    REQUIRE(stage != &imf_stage_denoise.stage, "the network has already denoised");
    if (stage == &imf_stage_demosaic.stage)
        require_close(output, wanted->expected, wanted->tolerance, "the kernel alone");
}

static image developed(const shot *made, const parity_variant *variant, const char *options,
                       int band_rows, const imf_raw_stage *last) {
    return shot_develop(made, variant, (development){options, IMF_F32, band_rows, &last->stage});
}

/* From the program's own balanced samples, which other cases check. */
static image expected_of(const shot *made, const parity_variant *variant, const char *options,
                         learned_case which) {
    const imf_raw_info *info = &made->frame.info;
    const double square = pow(fmax(which.amount, 1), 2);
    reference_noise noise = {square * PROFILE.shot, square * PROFILE.read};
    reference_clipping(info, shot_colour(made, variant, options).gains, noise.gains);
    image mosaic = developed(made, variant, options, 0, &imf_stage_linearize);
    const image expected = reference_learned(info, &mosaic, which.amount > 0 ? &noise : NULL,
                                             which.shaded ? &VIGNETTED.vignette : NULL);
    FOR_EACH_PIXEL(expected, x, y) {
        double *pixel = image_at(&expected, x, y);
        const double removed = *image_at(&mosaic, x, y) - pixel[imf_raw_colour_at(info, x, y, 0)];
        for (int colour = 0; colour < 3; colour++)
            pixel[colour] += 0.65 * fmax(1 - which.amount, 0) * removed;
    }
    image_free(&mosaic);
    return expected;
}

static shot shot_of(learned_case which, char options[128]) {
    shot made = shot_create(which.pattern, which.width, which.height, IMF_U16);
    shot_paint(&made, which.width);
    made.frame.opcodes = which.shaded ? &VIGNETTED : NULL;
    for (int colour = 0; colour < 3; colour++)
        made.frame.info.noise[colour] = PROFILE;
    snprintf(options, 128, "neutral demosaic=learned denoise=%g", which.amount);
    return made;
}

/* The GPU rounds to 16 bits between layers. The program knows shading only on a coarse grid. */
static double tolerance_of(const parity_variant *variant, learned_case which) {
    return (variant->stream ? 4e-3 : 2e-5) + (which.shaded ? 4e-3 : 0);
}

PARITY_CASE(raw_demosaic_learned, "demosaic") {
    const learned_case cases[] = {{"RGGB", 2, 2, 0},     {"BGGR", 5, 3, 1},
                                  {"GRBG", 37, 11, 0},   {"GBRG", 10, 29, 2},
                                  {"GRBG", 35, 9, 0.25}, {"RGGB", 48, 32, 1, true},
                                  {"BGGR", 263, 101, 0}}; /* several blocks of a GPU */
    for (size_t i = 0; i < IMF_COUNT(cases) - !variant->stream; i++) {
        char options[128];
        shot made = shot_of(cases[i], options);
        image expected = expected_of(&made, variant, options, cases[i]);
        const expectation wanted = {&expected, tolerance_of(variant, cases[i])};
        shot_run_kernels(&made, variant, options, check_kernel, &wanted);
        image_free(&expected);
        shot_free(&made);
    }
}

PARITY_CASE(raw_demosaic_learned_has_no_seams, "demosaic") {
    const learned_case which = {"GRBG", variant->stream ? 403 : 150, variant->stream ? 211 : 14, 1,
                                true};
    char options[128], cut[160];
    shot made = shot_of(which, options);
    snprintf(cut, sizeof cut, "%s memory=%s threads=1", options, variant->stream ? "3M" : "1M");
    image whole = developed(&made, variant, options, 0, &imf_stage_demosaic);
    image pieces = developed(&made, variant, cut, 11, &imf_stage_demosaic);
    require_close(&pieces, &whole, 0, cut);
    image_free(&whole), image_free(&pieces);
    shot_free(&made);
}
