/* The radar's kernels, each on buffers with guard bands. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pipeline/sar/design/compressor.h"
#include "pipeline/sar/methods/projector.h"
#include "tests/parity/harness.h"
#include "tests/parity/sar/scenes.h"

static guarded_buffer guarded_copy(const parity_variant *variant, const void *source, size_t size,
                                   size_t zeros_after) {
    guarded_buffer buffer = guarded_create(variant->stream, size + zeros_after);
    memcpy(buffer.host, source, size);
    memset((char *)buffer.host + size, 0, zeros_after);
    guarded_send(&buffer);
    return buffer;
}

/* With zeros after the last profile, as backprojection needs. */
static guarded_buffer compress(const parity_variant *variant, const imf_design *design,
                               const imf_complex *samples, size_t pulses) {
    const size_t size = pulses * imf_profile_stride(design->compression.bins) * sizeof *samples;
    const size_t padding = IMF_PROFILE_PADDING * sizeof *samples;
    guarded_buffer input =
        guarded_copy(variant, samples, pulses * design->compression.samples * sizeof *samples, 0);
    guarded_buffer output = guarded_create(variant->stream, size);
    imf_compressor compressor;
    imf_error error;
    imf_queue queue = imf_queue_over(variant->stream, variant->isa, 1);
    REQUIRE_OK(imf_compression.begin(&compressor, design, &queue, &error));
    REQUIRE_OK(imf_compression.run(&compressor, input.data, pulses, output.data, &error));
    guarded_fetch(&output);
    const guarded_buffer profiles = guarded_copy(variant, output.host, size, padding);
    imf_queue_close(&queue);
    guarded_free(&input);
    guarded_free(&output);
    return profiles;
}

static void check_compression(const parity_variant *variant, int samples, int bins) {
    enum { PULSES = 3, CHECKED_BINS = 200 };
    random_source random = {(uint64_t)samples};
    imf_complex *data = allocate((size_t)PULSES * samples, sizeof *data);
    float *gains = allocate((size_t)samples, sizeof *gains);
    for (int i = 0; i < PULSES * samples; i++) {
        data[i].re = (float)random_between(&random, -1, 1);
        data[i].im = (float)random_between(&random, -1, 1);
        gains[i % samples] = (float)random_between(&random, 0.5, 1);
    }
    const imf_design design = {.compression = {samples, samples / 2, bins, gains}};
    guarded_buffer profiles = compress(variant, &design, data, PULSES);
    const imf_complex *found = profiles.host;
    const int stride = (int)imf_profile_stride(bins);
    for (int i = 0; i < PULSES * stride; i++)
        REQUIRE(isfinite(found[i].re + found[i].im), "%d to %d: bin %d is unset", samples, bins, i);
    double wrong = 0, energy = 0;
    for (int n = 0; n < CHECKED_BINS; n++) {
        const int pulse = n % PULSES,
                  bin = n < 24 ? stride - 1 - n : random_integer(&random, 0, bins - 1);
        double complex sum = 0;
        for (int k = 0; k < samples; k++) {
            const imf_complex sample = data[pulse * samples + k];
            sum += gains[k] * widened(sample) *
                   cexp(2 * I * IMF_PI * (k - design.compression.centre_sample) * bin / bins);
        }
        wrong += pow(cabs(sum - widened(found[pulse * stride + bin])), 2);
        energy += pow(cabs(sum), 2);
    }
    REQUIRE(sqrt(wrong / energy) < 5e-7, "%d to %d: error %g", samples, bins, sqrt(wrong / energy));
    guarded_free(&profiles);
    free(data);
    free(gains);
}

PARITY_CASE(range_compression_is_the_padded_transform, "compress") {
    static const int sizes[][2] = {{1, 16},       {2, 16},       {7, 16},       {5, 32},
                                   {13, 64},      {31, 128},     {3, 4096},     {64, 256},
                                   {101, 1024},   {424, 8192},   {999, 2048},   {2048, 8192},
                                   {2049, 65536}, {5001, 16384}, {26000, 32768}};
    for (size_t i = 0; i < IMF_COUNT(sizes); i++)
        check_compression(variant, sizes[i][0], sizes[i][1]);
}

static double backprojection_error_db(const parity_variant *variant, const scene *made,
                                      const imf_design *design) {
    const imf_echoes *echoes = &made->echoes;
    const size_t pulses = echoes->pulse_count;
    guarded_buffer buffers[5] = {
        design->compresses ? compress(variant, design, made->samples, pulses)
                           : guarded_copy(variant, made->samples,
                                          pulses * echoes->sample_count * sizeof(imf_complex),
                                          IMF_PROFILE_PADDING * sizeof(imf_complex)),
        guarded_copy(variant, made->pulses, pulses * sizeof(imf_pulse), 0),
        guarded_copy(variant, made->couplings, pulses * sizeof(imf_coupling), 0),
        guarded_copy(variant, made->beams, pulses * sizeof(imf_beam), 0)};
    const imf_pulse_block block = {buffers[0].data, buffers[1].data,
                                   echoes->couplings ? buffers[2].data : NULL,
                                   echoes->beams ? buffers[3].data : NULL, pulses};
    imf_projector projector;
    imf_error error;
    imf_queue queue = imf_queue_over(variant->stream, variant->isa, 1);
    const size_t image_size = imf_grid_points(&made->grid) * sizeof(imf_complex);
    REQUIRE_OK(
        imf_projector_init(&projector, design, &queue, pulses, pulses % 4 * image_size, &error));
    buffers[4] = guarded_create(variant->stream, image_size * (size_t)projector.constants.slices);
    projector.sums.image = buffers[4].data;
    REQUIRE_OK(imf_projector_clear(&projector, &error));
    REQUIRE_OK(imf_projector_add(&projector, &block, 1, &error));
    REQUIRE_OK(imf_projector_finish(&projector, &error));
    guarded_fetch(&buffers[4]);
    const double error_db = scene_error_db(made, buffers[4].host);
    for (size_t i = 0; i < IMF_COUNT(buffers); i++)
        guarded_free(&buffers[i]);
    imf_queue_close(&queue);
    return error_db;
}

/* Returns the share of the work that the design leaves to float64. */
static double check_scene(const parity_variant *variant, const scene *made,
                          imf_design_request request, int seed) {
    imf_design design;
    imf_error error;
    request.compress_device = request.backproject_device = variant->device;
    request.threads = 1;
    request.isa = variant->isa;
    REQUIRE_OK(imf_design_create(&design, &request, &made->echoes, &made->grid, &error));
    const double error_db = backprojection_error_db(variant, made, &design);
    REQUIRE(error_db <= -request.accuracy_db, "seed %d, model %d, look-up %d: %.1f dB, not -%g",
            seed, design.backprojection.model, design.backprojection.lookup, error_db,
            request.accuracy_db);
    const double exact_share = design.survey.exact_share;
    imf_design_free(&design);
    return exact_share;
}

PARITY_CASE(accuracy_holds_for_random_geometries, "compress|backproject") {
    static const double accuracies[] = {30, 45, 60, 90, 120};
    for (int seed = 0; seed < scene_count(120); seed++) {
        random_source random = {(uint64_t)seed};
        const scene_recipe recipe = random_recipe(&random);
        scene made = scene_create(&recipe, &random);
        for (size_t i = 0; i < IMF_COUNT(accuracies); i++)
            check_scene(variant, &made, (imf_design_request){accuracies[i]}, seed);
        scene_free(&made);
    }
}

static bool can_force(const scene_recipe *recipe, const parity_variant *variant, int model,
                      int lookup) {
    if (imf_is_plane_model((imf_range_model)model) ? recipe->grid > GRID_VOLUME
                                                   : recipe->bistatic && model < IMF_MODEL_LEGS)
        return false;
    if (model == IMF_MODEL_SPLIT_PLANE && variant->device == IMF_GPU &&
        (recipe->beams || lookup == IMF_LOOKUP_PACKED))
        return false;
    if (recipe->profiles)
        return lookup == IMF_LOOKUP_LINEAR;
    return lookup != IMF_LOOKUP_PACKED || variant->device == IMF_GPU;
}

/* The planner would avoid a model just where its error bound matters most. */
PARITY_CASE(every_model_and_lookup_keeps_its_bound, "backproject") {
    int taken[IMF_MODEL_COUNT][IMF_LOOKUP_COUNT] = {{0}};
    for (int seed = 1000; seed < 1000 + scene_count(120); seed++) {
        random_source random = {(uint64_t)seed};
        const scene_recipe recipe = random_recipe(&random);
        scene made = scene_create(&recipe, &random);
        for (int way = 0; way < IMF_MODEL_EXACT * IMF_LOOKUP_COUNT; way++) {
            const int model = way / IMF_LOOKUP_COUNT, lookup = way % IMF_LOOKUP_COUNT;
            const double accuracy =
                random_between(&random, 30,
                               lookup == IMF_LOOKUP_CUBIC || recipe.profiles
                                   ? (model == IMF_MODEL_SPLIT_PLANE ? 120 : 100)
                                   : 60);
            const imf_design_request request = {accuracy, ~(1u << model), ~(1u << lookup)};
            if (can_force(&recipe, variant, model, lookup))
                taken[model][lookup] += check_scene(variant, &made, request, seed) < 0.5;
        }
        scene_free(&made);
    }
    for (int model = 0; model < IMF_MODEL_EXACT; model++)
        for (int lookup = 0; lookup < IMF_LOOKUP_PACKED + (variant->device == IMF_GPU &&
                                                           model != IMF_MODEL_SPLIT_PLANE);
             lookup++)
            REQUIRE(taken[model][lookup] >= 3, "model %d, look-up %d was hardly run", model,
                    lookup);
}

/* Several tiles and runs of pulses, in which pairs inside, outside and on an edge alternate. */
PARITY_CASE(edges_of_a_beam_keep_every_model, "backproject") {
    for (int kind = 0; kind < 3 * GRID_KIND_COUNT; kind++) {
        const grid_kind grid = (grid_kind)(kind % GRID_KIND_COUNT);
        const bool tapered = kind >= GRID_KIND_COUNT;
        const scene_recipe recipe = {grid,
                                     {131, 9, grid == GRID_VOLUME ? 2 : 1},
                                     300,
                                     8,
                                     .distance = 80,
                                     .pixel = 0.02,
                                     .resolution = 0.3,
                                     .carrier = 2e9,
                                     .aperture = 0.5,
                                     .noise = 1,
                                     .window = true,
                                     .beams = true,
                                     .far_reference = true,
                                     .dwells = kind >= 2 * GRID_KIND_COUNT,
                                     .taper = tapered ? TAPER_TAYLOR : TAPER_NONE,
                                     .beam_extents = tapered ? 20 : 0,
                                     .warp_radius = kind % 3 ? 0 : 1e4};
        random_source random = {11};
        scene made = scene_create(&recipe, &random);
        for (int way = 0; way < IMF_MODEL_EXACT * IMF_LOOKUP_COUNT; way++) {
            const int model = way / IMF_LOOKUP_COUNT, lookup = way % IMF_LOOKUP_COUNT;
            const imf_design_request request = {55, ~(1u << model), ~(1u << lookup)};
            if (can_force(&recipe, variant, model, lookup))
                REQUIRE(check_scene(variant, &made, request, 11) == 0,
                        "kind %d: model %d, look-up %d left pairs to float64", kind, model, lookup);
        }
        scene_free(&made);
    }
}

/* More pulses than the GPU takes at once, in the far field that the model is for. */
PARITY_CASE(the_split_model_reaches_120_db_without_float64, "backproject") {
    for (int profiles = 0; profiles < 2; profiles++) {
        const scene_recipe recipe = {GRID_FLAT,
                                     {70, 9, 1},
                                     300,
                                     profiles ? 4096 : 16,
                                     .distance = 5e4,
                                     .pixel = 0.1,
                                     .resolution = 1,
                                     .carrier = 1e10,
                                     .aperture = 0.05,
                                     .noise = 1,
                                     .profiles = profiles,
                                     .far_reference = true};
        random_source random = {5};
        scene made = scene_create(&recipe, &random);
        assert_true(check_scene(variant, &made,
                                (imf_design_request){120, ~(1u << IMF_MODEL_SPLIT_PLANE)}, 5) == 0);
        scene_free(&made);
    }
}

/* Like terms round the same way, so a long coherent sum is the hardest on float32. */
PARITY_CASE(long_apertures_keep_their_accuracy, "backproject") {
    const scene_recipe recipe = {GRID_FLAT,
                                 {3, 2, 1},
                                 70001,
                                 2,
                                 .distance = 1e4,
                                 .pixel = 0.01,
                                 .resolution = 1,
                                 .carrier = 1e9,
                                 .aperture = 1e-4,
                                 .far_reference = true};
    random_source random = {7};
    scene made = scene_create(&recipe, &random);
    for (int accuracy = 60; accuracy <= 120; accuracy += 20)
        check_scene(variant, &made, (imf_design_request){accuracy}, 7);
    scene_free(&made);
}

PARITY_CASE(points_on_the_first_and_last_bin_are_inside, "backproject") {
    const scene_recipe recipe = {
        GRID_FLAT,       {37, 1, 1},      1, 33, .distance = 1, .pixel = 1, .resolution = 0.2,
        .carrier = 79e9, .profiles = true};
    random_source random = {3};
    scene made = scene_create(&recipe, &random);
    made.grid =
        (imf_grid){{0.5, 0.1, 37}, {0, 1, 1}, {0, 1, 1}}; /* bins -2 to 34, but for rounding */
    made.pulses[0] = (imf_pulse){.ref = 0.7, .weight = 1};
    made.echoes.max_range = INFINITY;
    for (int i = 0; i < 37; i++) {
        const imf_complex bin = i >= 2 && i <= 34 ? made.samples[i - 2] : (imf_complex){0};
        const double turns = -made.echoes.sign * 2 * 79e9 * (i - 2) * 0.1 / IMF_LIGHT_SPEED;
        const double complex value = widened(bin) * cexp(2 * I * IMF_PI * turns);
        made.truth[2 * i] = creal(value);
        made.truth[2 * i + 1] = cimag(value);
    }
    for (int model = 0; model < IMF_MODEL_COUNT; model++)
        check_scene(variant, &made, (imf_design_request){60, ~(1u << model)}, 3);
    scene_free(&made);
}
