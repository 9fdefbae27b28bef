/* Whole formations, through the planner and the executor. */
#include <stdlib.h>
#include <string.h>

#include "pipeline/runtime/device.h"
#include "pipeline/sar/form/form.h"
#include "tests/parity/harness.h"
#include "tests/parity/sar/scenes.h"

static imf_status try_form(const parity_variant *variant, const scene *made, const char *options,
                           imf_radar_image *image, imf_error *error) {
    parity_run job;
    parity_run_begin(&job, variant, IMFORM_JOB_SAR, options);
    const imf_status status =
        imf_form_image(&job.task, &job.run.placement, &made->echoes, &made->grid, image, error);
    parity_run_end(&job);
    return status;
}

static imf_radar_image form(const parity_variant *variant, const scene *made, const char *options,
                            double accuracy_db) {
    imf_radar_image image;
    imf_error error;
    REQUIRE_OK(try_form(variant, made, options, &image, &error));
    const double error_db = scene_error_db(made, image.host);
    REQUIRE(error_db <= -accuracy_db, "%s: %.1f dB", options, error_db);
    return image;
}

static void check(const parity_variant *variant, const scene *made, const char *options,
                  double accuracy_db) {
    imf_radar_image image = form(variant, made, options, accuracy_db);
    imf_radar_image_free(&image);
}

static scene far_scene(grid_kind grid, size_t columns, size_t rows, size_t layers, size_t pulses,
                       bool profiles) {
    const scene_recipe recipe = {grid,
                                 {columns, rows, layers},
                                 pulses,
                                 pulses > 100 ? 97 : 5,
                                 .distance = 9e3,
                                 .pixel = 0.2,
                                 .resolution = 0.3,
                                 .carrier = 1e10,
                                 .aperture = 0.1,
                                 .noise = 1,
                                 .profiles = profiles,
                                 .window = true,
                                 .beams = profiles,
                                 .far_reference = true};
    random_source random = {pulses};
    return scene_create(&recipe, &random);
}

PARITY_CASE(pulses_stream_in_blocks_under_any_placement, "compress|backproject") {
    for (int profiles = 0; profiles < 2; profiles++) {
        scene made = far_scene(GRID_FLAT, 13, 9, 1, 1501, profiles);
        check(variant, &made, "memory=1M", 45);
        check(variant, &made, "memory=1M no-fuse accuracy=100", 100);
        check(variant, &made, "arithmetic=float64 accuracy=80", 80);
        if (variant->device == IMF_GPU) {
            check(variant, &made, "memory=1M device=cpu,compress=gpu", 45);
            check(variant, &made, "memory=1M device=cpu,backproject=gpu", 45);
        }
        scene_free(&made);
    }
}

PARITY_CASE(an_image_beyond_the_budget_is_formed_in_pieces, "backproject") {
    static const struct {
        grid_kind grid;
        size_t counts[3];
    } shapes[] = {{GRID_HEIGHTS, {301, 210, 1}},
                  {GRID_VOLUME, {45, 41, 37}},
                  {GRID_LIST, {200, 150, 1}},
                  {GRID_HEIGHTS, {31000, 2, 1}}};
    for (size_t i = 0; i < IMF_COUNT(shapes); i++) {
        const size_t *counts = shapes[i].counts;
        scene made = far_scene(shapes[i].grid, counts[0], counts[1], counts[2], 2, false);
        imf_radar_image image = form(variant, &made, "memory=1M", 45);
        REQUIRE(!image.gpu.data, "shape %zu was formed whole on the GPU", i);
        imf_radar_image_free(&image);
        scene_free(&made);
    }
}

PARITY_CASE(the_bits_do_not_depend_on_the_thread_count, "compress|backproject") {
    for (grid_kind grid = GRID_FLAT; grid < GRID_KIND_COUNT; grid++) {
        scene made = far_scene(grid, 131, 70, 1, 9, false);
        imf_radar_image one = form(variant, &made, "threads=1", 45);
        imf_radar_image five = form(variant, &made, "threads=5", 45);
        assert_memory_equal(one.host, five.host, imf_grid_points(&made.grid) * sizeof(imf_complex));
        imf_radar_image_free(&one);
        imf_radar_image_free(&five);
        scene_free(&made);
    }
}

static imf_status fail_late(void *source, size_t first, size_t count, imf_complex *samples,
                            imf_error *error) {
    const scene *made = source;
    if (first > 900)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "the disk is gone");
    memcpy(samples, made->samples, count * made->echoes.sample_count * sizeof *samples);
    return IMF_OK;
}

PARITY_CASE(a_failed_read_leaves_no_image, "backproject") {
    scene made = far_scene(GRID_FLAT, 3, 3, 1, 1501, false);
    made.echoes.read = fail_late;
    made.echoes.source = &made;
    imf_radar_image image;
    imf_error error;
    assert_int_equal(try_form(variant, &made, "memory=1M", &image, &error), IMF_ERROR_INPUT);
    assert_string_equal(error.message, "the disk is gone");
    assert_null(image.host);
    scene_free(&made);
}
