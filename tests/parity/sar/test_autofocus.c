#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/sar/autofocus/measure.h"
#include "pipeline/sar/autofocus/autofocus.h"
#include "pipeline/sar/autofocus/sharpness.h"
#include "pipeline/sar/autofocus/tracker.h"
#include "pipeline/sar/form/form.h"
#include "tests/parity/harness.h"
#include "tests/parity/sar/scenes.h"

/* Followed with no correction, a point's chips must add up to the defining sum there. */
static double chips_error_db(const scene *made, imf_tracker *tracker, size_t step) {
    const imf_echoes *echoes = &made->echoes;
    const size_t points = imf_grid_points(&made->grid);
    double along = echoes->range_step != 0, wrong = 0, energy = 0;
    for (size_t k = 0; echoes->range_step == 0 && k < echoes->sample_count; k++)
        along += echoes->window ? echoes->window[k] : 1;
    for (int k = 0; k < tracker->point_count; k++) {
        double complex sum = 0;
        double weights = 1e-300;
        for (size_t p = 0, i = (size_t)k * tracker->pulses; p < tracker->pulses; p++, i++) {
            const imf_complex gate = tracker->gates[i].at[IMF_PROMPT];
            sum += echoes->pulses[p].weight * (gate.re + I * gate.im) / 0.5;
            weights += tracker->chips[i].gain != 0 ? echoes->pulses[p].weight : 0;
        }
        const double *truth = made->truth + 2 * ((size_t)k * step % points);
        wrong += pow(cabs(sum / (weights * along) - (truth[0] + I * truth[1])), 2);
        energy += truth[0] * truth[0] + truth[1] * truth[1];
    }
    return 10 *
           log10(wrong / fmax(energy, made->incoherent * tracker->point_count / (double)points));
}

PARITY_CASE(autofocus_chips_add_up_to_the_image, "autofocus") {
    random_source random = {9};
    for (int round = 0; round < 24; round++) {
        scene_recipe recipe = random_recipe(&random);
        recipe.profiles = false;
        recipe.taper =
            TAPER_NONE; /* Chips leave a point's own taper out, lest it pass for fading. */
        recipe.pulses = IMF_MAX(recipe.pulses, 16);
        scene made = scene_create(&recipe, &random);
        const int count = random_integer(&random, 8, IMF_MOST_CHIP_POINTS);
        const size_t step = 37, pulses = made.echoes.pulse_count;
        guarded_buffer chips = guarded_create(NULL, (size_t)count * pulses * sizeof(imf_chip));
        imf_gathering gathering = {
            &made.echoes,
            round % 3 ? variant->device : IMF_CPU,
            variant->device,
            round % 2 ? 1 << 14 : 1 << 26,
            {.count = count, .gain = 0.5f, .chips = chips.host, .stride = pulses}};
        for (int k = 0; k < count; k++)
            imf_vector_store(
                gathering.cutting.points[k],
                imf_grid_point(&made.grid, (size_t)k * step % imf_grid_points(&made.grid)));
        parity_run run;
        imf_tracker tracker;
        imf_error error;
        parity_run_begin(&run, variant, IMFORM_JOB_SAR, "");
        REQUIRE_OK(imf_gather(&run.task, &gathering, &error));
        guarded_fetch(&chips);
        REQUIRE_OK(imf_tracker_init(&tracker, &run.run, &gathering, &error));
        const double found = chips_error_db(&made, &tracker, step);
        REQUIRE(found < -30, "scene %d is wrong by %.1f dB", round, found);
        imf_arena_free(&tracker.arena);
        parity_run_end(&run);
        guarded_free(&chips);
        scene_free(&made);
    }
}

/* Bin b of pulse p holds b + j p. The points lie before, at the start, inside and at the end. */
PARITY_CASE(autofocus_chips_end_with_a_ready_profile, "autofocus") {
    enum { PULSES = 3, BINS = 50, POINTS = 4 };
    static const double ranges[POINTS] = {-1, 2.25, 24.5, 48.75};
    guarded_buffer buffers[] = {guarded_create(variant->stream, sizeof(imf_complex[PULSES][BINS])),
                                guarded_create(variant->stream, sizeof(imf_pulse[PULSES])),
                                guarded_create(variant->stream, sizeof(imf_chip[POINTS][PULSES]))};
    imf_chip_cutting cutting = {
        .count = POINTS, .gain = 2, .chips = buffers[2].data, .stride = PULSES};
    for (int i = 0; i < PULSES * BINS; i++)
        ((imf_complex *)buffers[0].host)[i] =
            (imf_complex){(float)(i % BINS), (float)(i - i % BINS) / BINS};
    for (int p = 0; p < PULSES; p++)
        ((imf_pulse *)buffers[1].host)[p] = (imf_pulse){.ref = 10, .weight = p != 1};
    for (int k = 0; k < POINTS; k++)
        cutting.points[k][0] = 10 + ranges[k];
    guarded_send(&buffers[0]);
    guarded_send(&buffers[1]);
    const imf_backprojection constants = {
        .bins_per_m = 1, .bins = BINS, .stride = BINS, .max_range = INFINITY};
    const imf_pulse_block block = {buffers[0].data, buffers[1].data, .count = PULSES};
    imf_error error;
    if (variant->stream)
        REQUIRE_OK(imf_cut_chips_gpu(&constants, &block, &cutting, variant->stream, &error));
    else
        imf_cut_chips_cpu(&constants, &block, &cutting, 2);
    guarded_fetch(&buffers[2]);
    for (int i = 0; i < POINTS * PULSES * IMF_CHIP_TAPS; i++) {
        const int tap = i % IMF_CHIP_TAPS, p = i / IMF_CHIP_TAPS % PULSES,
                  k = i / IMF_CHIP_TAPS / PULSES;
        const int bin = (int)ranges[k] - 15 + tap,
                  gain = 2 * (k > 0 && p != 1 && bin >= 0 && bin < BINS);
        const imf_complex found = ((imf_chip *)buffers[2].host)[k * PULSES + p].taps[tap];
        REQUIRE(found.re == (float)(gain * bin) && found.im == (float)(gain * p),
                "tap %d of point %d and pulse %d is wrong", tap, k, p);
    }
    for (size_t i = 0; i < IMF_COUNT(buffers); i++)
        guarded_free(&buffers[i]);
}

PARITY_CASE(autofocus_measures_entropy, "autofocus") {
    static const size_t shapes[][3] = {{1, 1, 1}, {301, 77, 1}, {5003, 1, 1}, {9, 14, 23}};
    for (size_t s = 0; s < IMF_COUNT(shapes); s++) {
        const imf_grid grid = {{0, 1, shapes[s][0]}, {0, 1, shapes[s][1]}, {0, 1, shapes[s][2]}};
        const size_t count = imf_grid_points(&grid), brightest = count * 2 / 3;
        imf_complex *image = allocate(count, sizeof *image);
        random_source random = {count};
        double total = 0, sum = 0;
        for (size_t i = 0; i < count; i++) {
            const double size = i == brightest ? 2
                                : i % 7        ? pow(random_between(&random, 0, 1), 9)
                                               : 0;
            image[i] = (imf_complex){(float)(0.6 * size), (float)(-0.8 * size)};
            total += size * size;
            sum += size > 0 ? size * size * log(size * size) : 0;
        }
        parity_run run;
        imf_sharpness found;
        imf_error error;
        parity_run_begin(&run, variant, IMFORM_JOB_SAR, "");
        REQUIRE_OK(imf_measure_sharpness(&run.run, &grid, image, &found, &error));
        REQUIRE(fabs(found.entropy - (log(total) - sum / total)) < 1e-4, "the entropy is %g",
                found.entropy);
        REQUIRE(imf_distance(imf_vector_of(found.points[0]), imf_grid_point(&grid, brightest)) ==
                        0 &&
                    fabs(found.peak - 2) < 1e-6,
                "the first point is not the brightest");
        parity_run_end(&run);
        free(image);
    }
}
