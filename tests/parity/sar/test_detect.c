#include <math.h>
#include <stdlib.h>

#include "pipeline/sar/detect/detect.h"
#include "tests/parity/harness.h"

typedef struct {
    size_t width, height, layers;
    int looks_x, looks_y;
} shape;

/* Magnitudes over 600 dB, and some zeros. */
static void fill_image(imf_complex *image, size_t count) {
    random_source random = {count};
    for (size_t i = 0; i < count; i++) {
        const double size = i % 17 == 3 ? 0 : pow(10, random_between(&random, -15, 15));
        const double phase = random_between(&random, 0, 2 * IMF_PI);
        image[i] = (imf_complex){(float)(size * cos(phase)), (float)(size * sin(phase))};
    }
}

static void check_results(shape s, const imf_complex *image, const uint16_t *levels,
                          const float *magnitudes) {
    const size_t width = s.width / s.looks_x, height = s.height / s.looks_y;
    for (size_t i = 0; i < width * height * s.layers; i++) {
        const size_t layer = i / (width * height), top = i / width % height * s.looks_y;
        double power = 0;
        for (int look = 0; look < s.looks_x * s.looks_y; look++) {
            const imf_complex pixel = image[(layer * s.height + top + look / s.looks_x) * s.width +
                                            i % width * s.looks_x + look % s.looks_x];
            power += (pow(pixel.re, 2) + pow(pixel.im, 2)) / (s.looks_x * s.looks_y);
        }
        const double level = power > 0 ? 32768 + 640 * log10(power) : 0;
        REQUIRE(fabs(levels[i] - level) < 0.55, "level %zu is %d, not %f", i, levels[i], level);
        REQUIRE(fabs(magnitudes[i] - sqrt(power)) <= 1e-6 * sqrt(power),
                "magnitude %zu is %g, not %g", i, magnitudes[i], sqrt(power));
    }
}

static void run_kernel(const parity_variant *variant, const imf_detection *d) {
    static imf_detect_row_fn *const versions[] = IMF_SIMD_TABLE(imf_detect_row);
    imf_error error;
    if (variant->stream)
        REQUIRE_OK(imf_detect_gpu(variant->stream, d, &error));
    for (size_t row = 0; !variant->stream && row < d->height * d->layers; row++)
        versions[variant->isa](d, row);
}

PARITY_CASE(detect_kernel, "detect") {
    static const shape shapes[] = {
        {1, 1, 1, 1, 1}, {531, 3, 2, 1, 1}, {1100, 7, 3, 2, 3}, {5, 4, 1, 5, 1}};
    for (const shape *s = shapes; s < shapes + IMF_COUNT(shapes); s++) {
        imf_detection d = {NULL,
                           s->width,
                           s->height,
                           s->looks_x,
                           s->looks_y,
                           s->width / s->looks_x,
                           s->height / s->looks_y,
                           s->layers};
        const size_t pixels = s->width * s->height * s->layers,
                     count = d.width * d.height * d.layers;
        guarded_buffer buffers[] = {guarded_create(variant->stream, pixels * sizeof(imf_complex)),
                                    guarded_create(variant->stream, count * sizeof(uint16_t)),
                                    guarded_create(variant->stream, count * sizeof(float))};
        fill_image(buffers[0].host, pixels);
        guarded_send(&buffers[0]);
        d.image = buffers[0].data;
        d.levels = buffers[1].data;
        d.magnitudes = buffers[2].data;
        run_kernel(variant, &d);
        for (size_t i = 0; i < IMF_COUNT(buffers); i++)
            guarded_fetch(&buffers[i]);
        check_results(*s, buffers[0].host, buffers[1].host, buffers[2].host);
        for (size_t i = 0; i < IMF_COUNT(buffers); i++)
            guarded_free(&buffers[i]);
    }
}

/* The budget splits the first shape's layers into bands on a GPU, and groups the second's. */
PARITY_CASE(detect_in_bands, "detect") {
    static const shape shapes[] = {{301, 200, 2, 2, 3}, {61, 50, 11, 2, 3}};
    for (const shape *s = shapes; s < shapes + IMF_COUNT(shapes); s++) {
        const imf_grid grid = {{0, 1, s->width}, {0, 1, s->height}, {0, 1, s->layers}};
        const imf_radar_image image = {allocate(imf_grid_points(&grid), sizeof(imf_complex))};
        fill_image(image.host, imf_grid_points(&grid));
        parity_run run;
        parity_run_begin(&run, variant, IMFORM_JOB_SAR, "looks=2,3 memory=1M");
        imf_detected detected;
        imf_error error;
        REQUIRE_OK(imf_detect(&run.task, variant->device, &grid, &image, true, &detected, &error));
        check_results(*s, image.host, detected.levels, detected.magnitudes);
        REQUIRE(detected.axes[1].first == 1 && detected.axes[1].step == 3,
                "the looks' axis is wrong");
        imf_detected_free(&detected);
        parity_run_end(&run);
        free(image.host);
    }
}
