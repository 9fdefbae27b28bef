/* The factorized method against the defining sum. Scenes this small would go direct, so the cases
 * ask the planner to go on even where it is slower. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pipeline/runtime/device.h"
#include "pipeline/sar/factorized/factorization.h"
#include "pipeline/sar/form/executor.h"
#include "tests/parity/harness.h"
#include "tests/parity/sar/flights.h"

typedef struct {
    imf_complex *image; /* NULL after a refusal */
    const char *refusal;
    int levels;
    size_t blocks;
} outcome;

static outcome factorize(const parity_variant *variant, const imf_echoes *echoes,
                         const imf_grid *grid, double accuracy_db, size_t memory, int threads) {
    parity_run job;
    parity_run_begin(&job, variant, IMFORM_JOB_SAR, "");
    job.run.threads = threads;
    const imf_pass_request request = {&job.task,
                                      {accuracy_db, .compress_device = variant->device,
                                       .backproject_device = variant->device, .threads = threads,
                                       .isa = variant->isa},
                                      memory,
                                      memory,
                                      .even_if_slower = true};
    imf_error error;
    imf_pass pass;
    REQUIRE_OK(imf_pass_plan(&pass, "factorized", &request, echoes, grid, &error));
    outcome found = {NULL, pass.refusal, pass.merge_levels};
    if (!pass.refusal) {
        const imf_blocking blocking = pass.blocking;
        assert_true(((const imf_factorization *)pass.detail)->stack.work_bytes +
                        (variant->stream ? blocking.gpu_bytes : blocking.host_bytes) <=
                    memory);
        found.blocks = IMF_DIV_UP(echoes->pulse_count, blocking.block_pulses);
        found.image = allocate(imf_grid_points(grid), sizeof(imf_complex));
        REQUIRE_OK(imf_execute(&job.task, &pass, found.image, &error));
    }
    imf_pass_free(&pass);
    parity_run_end(&job);
    return found;
}

static const size_t AMPLE = (size_t)1 << 30;

#define X_BAND .pixel = 0.2, .carrier = 1e10, .bandwidth = 5e8
static const flight FLIGHTS[] = {
    {"straight", 270, 259, 701, 64, 7e3, X_BAND, 0, 0.03, .straight = true, .fewest_levels = 2},
    {"diagonal", 200, 131, 509, 61, 7e3, X_BAND, 2.3, 0.03, .straight = true, .conjugated = true},
    {"orbit", 70, 150, 307, 40, 6e5, X_BAND, 1.2, 0.04, .coupled = true},
    {"wobbling", 140, 140, 601, 48, 1e3, X_BAND, 4, 0.04, .wobble = 0.5, .straight = true},
    {"jittering", 140, 140, 601, 48, 2e3, X_BAND, 0.5, 0.04, .jitter = 0.02, .hopping = 1e-5},
    {"hills", 161, 140, 503, 48, 3e3, X_BAND, 5, 0.04, .wobble = 0.3, .hills = 4},
    {"gaps", 100, 129, 499, 33, 5e3, X_BAND, 1.6, 0.05, .gaps = true, .chirped = true},
    {"bistatic", 130, 90, 401, 48, 4e3, X_BAND, 0.4, 0.08, .bistatic = true},
    {"circle", 140, 130, 1009, 32, 300, 0.1, 4e8, 3e8, 0, 2 * IMF_PI},
    {"near", 130, 130, 701, 48, 30, 0.1, 6e9, 8e8, 1, 0.2, .straight = true, .chirped = true},
    {"satellite", 140, 130, 401, 32, 7e5, X_BAND, 2, 0.04, .hills = 3, .baseline = 35},
    {"curved ground", 150, 140, 401, 32, 2e4, X_BAND, 1, 0.04, .hills = 2, .warp_radius = 1e4},
    {"beam", 60, 420, 901, 32, 2e3, X_BAND, 0, 0.08, .straight = true, .fewest_levels = 2,
     .seen = 0.5},
    {"tapered beam", 300, 140, 901, 32, 3e3, X_BAND, 1.4, 0.07, .gaps = true, .wobble = 0.1,
     .straight = true, .seen = 0.6, .squint = 0.01, .taper = TAPER_TAYLOR},
    {"dwell", 150, 270, 801, 32, 3e3, X_BAND, 0.3, 0.06, .straight = true, .seen = 0.6,
     .dwells = true, .taper = TAPER_TAYLOR, .warp_radius = 1e5},
    {"past the ends", 40, 900, 701, 32, 2e3, X_BAND, 0, 0.06, .straight = true, .hills = 1,
     .seen = 0.7, .dwells = true, .taper = TAPER_HANN},
    {"one row", 300, 1, 211, 16, 7e3, X_BAND, 1.5, 0.03},
};

PARITY_CASE(factorized_images_keep_the_accuracy_on_any_track, "backproject") {
    for (size_t i = 0; i < IMF_COUNT(FLIGHTS); i++) {
        random_source random = {i + 1};
        recording *made = record(&FLIGHTS[i], &random);
        for (int accuracy = 30; accuracy <= 50; accuracy += 10) {
            const outcome found =
                factorize(variant, &made->echoes, &made->grid, accuracy, AMPLE, 1);
            REQUIRE(found.image, "%s at %d dB: %s", FLIGHTS[i].name, accuracy, found.refusal);
            const double error_db = error_db_of(made, found.image);
            REQUIRE(error_db <= -accuracy && found.levels >= FLIGHTS[i].fewest_levels,
                    "%s at %d dB: %.1f dB in %d levels", FLIGHTS[i].name, accuracy, error_db,
                    found.levels);
            free(found.image);
        }
        discard(made);
    }
}

/* Small enough for a race checker, and with profiles of one to four strips. */
PARITY_CASE(factorized_profiles_may_have_any_length, "backproject") {
    for (int step = 1; step <= 5; step++) {
        const flight how = {"small",
                            40,
                            33,
                            67,
                            16,
                            7e3,
                            0.2,
                            1e10,
                            1.2e8 * step,
                            0,
                            0.01,
                            .wobble = 0.1,
                            .bistatic = step == 2};
        random_source random = {(uint64_t)step};
        recording *made = record(&how, &random);
        const outcome found = factorize(variant, &made->echoes, &made->grid, 30, AMPLE, 2);
        REQUIRE(found.image && error_db_of(made, found.image) <= -30, "at step %d", step);
        free(found.image);
        discard(made);
    }
}

/* A block may hold any part of a tile's pulses, or none. */
PARITY_CASE(factorized_blocks_may_cut_through_apertures, "backproject") {
    const flight how = {"strip",      40,
                        600,          1201,
                        32,           2e3,
                        X_BAND,       0,
                        0.1,          .straight = true,
                        .seen = 0.45, .taper = TAPER_TAYLOR};
    random_source random = {2};
    recording *made = record(&how, &random);
    const outcome one = factorize(variant, &made->echoes, &made->grid, 40, 1 << 20, 1);
    const outcome five = factorize(variant, &made->echoes, &made->grid, 40, 1 << 20, 5);
    REQUIRE(one.image && five.image && one.blocks > 2 && one.levels > 1, "%zu blocks, %d levels",
            one.blocks, one.levels);
    assert_true(error_db_of(made, one.image) <= -40);
    assert_memory_equal(one.image, five.image, imf_grid_points(&made->grid) * sizeof(imf_complex));
    free(one.image);
    free(five.image);
    discard(made);
}

PARITY_CASE(factorized_blocks_keep_to_the_memory_and_threads_change_no_bit, "backproject") {
    random_source random = {1};
    recording *made = record(&FLIGHTS[0], &random);
    const outcome one = factorize(variant, &made->echoes, &made->grid, 40, 1 << 20, 1);
    const outcome five = factorize(variant, &made->echoes, &made->grid, 40, 1 << 20, 5);
    REQUIRE(one.image && five.image && one.blocks > 1 && one.levels > 1, "%zu blocks, %d levels",
            one.blocks, one.levels);
    assert_true(error_db_of(made, one.image) <= -40);
    assert_memory_equal(one.image, five.image, imf_grid_points(&made->grid) * sizeof(imf_complex));
    const outcome none = factorize(variant, &made->echoes, &made->grid, 40, 9000, 1);
    assert_true(none.refusal && strstr(none.refusal, "memory"));
    free(none.image);
    free(one.image);
    free(five.image);
    discard(made);
}

/* Two threads each take whole parents of leaves. Five are too many for that, and share each. */
PARITY_CASE(factorized_threads_may_work_alone_or_together, "backproject") {
    const flight how = {"wide",           130,        400, 701, 16, 2e3, X_BAND, 0, 0.08,
                        .straight = true, .seen = 0.6};
    random_source random = {3};
    recording *made = record(&how, &random);
    const outcome two = factorize(variant, &made->echoes, &made->grid, 30, AMPLE, 2);
    const outcome five = factorize(variant, &made->echoes, &made->grid, 30, AMPLE, 5);
    REQUIRE(two.image && five.image && two.levels > 1, "%d levels", two.levels);
    assert_true(error_db_of(made, two.image) <= -30);
    assert_memory_equal(two.image, five.image, imf_grid_points(&made->grid) * sizeof(imf_complex));
    free(two.image);
    free(five.image);
    discard(made);
}

static double decades(random_source *random, double low, double high) {
    return exp(random_between(random, log(low), log(high)));
}

static bool sometimes(random_source *random) {
    return random_integer(random, 0, 3) == 0;
}

/* From tracks that merge well to ones that cannot, some of them over the grid. */
static flight random_flight(random_source *random) {
    flight how = {"random", .samples = 12};
    how.columns = (size_t)decades(random, 1, 300);
    how.rows = (size_t)decades(random, 20, 200);
    how.pulses = (size_t)decades(random, 4, 900);
    how.carrier = decades(random, 3e8, 1e11);
    how.bandwidth = how.carrier * decades(random, 0.01, 1);
    how.pixel = IMF_LIGHT_SPEED / 2 / how.bandwidth * decades(random, 0.1, 2);
    how.distance = how.pixel * decades(random, 30, 1e6);
    how.heading = random_between(random, 0, 2 * IMF_PI);
    how.aperture = how.bandwidth / how.carrier * decades(random, 0.1, 2);
    how.wobble = sometimes(random) * how.distance * how.aperture * decades(random, 1e-4, 0.05);
    how.jitter = sometimes(random) * how.distance * how.aperture * decades(random, 1e-6, 0.01);
    how.hills = sometimes(random) * how.pixel * decades(random, 1, 30);
    how.hopping = sometimes(random) * decades(random, 1e-7, 1e-2);
    how.straight = sometimes(random);
    how.bistatic = sometimes(random);
    how.gaps = sometimes(random);
    how.conjugated = sometimes(random);
    how.chirped = sometimes(random);
    how.coupled = sometimes(random) && !how.bistatic;
    how.seen = random_integer(random, 0, 1) * decades(random, 0.1, 2);
    how.dwells = random_integer(random, 0, 1);
    how.taper = (taper_kind)random_integer(random, 0, TAPER_KIND_COUNT - 1);
    how.warp_radius = sometimes(random) * how.pixel * decades(random, 1e4, 1e7);
    how.baseline = how.coupled ? 0 : sometimes(random) * how.distance * decades(random, 1e-6, 1e-2);
    return how;
}

PARITY_CASE(a_factorized_plan_is_right_or_refused, "backproject") {
    const int trials = scene_count(80);
    int formed = 0;
    for (int trial = 0; trial < trials; trial++) {
        random_source random = {(uint64_t)trial + 100};
        const flight how = random_flight(&random);
        const double accuracy = random_between(&random, 20, 60);
        recording *made = record(&how, &random);
        const outcome found = factorize(variant, &made->echoes, &made->grid, accuracy, AMPLE, 1);
        const double error_db = found.image ? error_db_of(made, found.image) : -INFINITY;
        REQUIRE(error_db <= -accuracy, "trial %d at %.1f dB: %.1f dB", trial, accuracy, error_db);
        formed += found.image != NULL;
        free(found.image);
        discard(made);
    }
    REQUIRE(formed > trials / 2 && formed < trials, "%d were formed", formed);
}
