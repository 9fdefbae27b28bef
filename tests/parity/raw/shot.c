#include "tests/parity/raw/shot.h"

#include <math.h>
#include <stdlib.h>

image image_create(int width, int height, int channels) {
    return (image){allocate((size_t)width * height * channels, sizeof(double)), width, height,
                   channels};
}

void image_free(image *picture) {
    free(picture->values);
    *picture = (image){0};
}

void require_close(const image *found, const image *expected, double tolerance, const char *what) {
    REQUIRE(found->width == expected->width && found->height == expected->height &&
                found->channels == expected->channels,
            "%s: %d x %d x %d, not %d x %d x %d", what, found->width, found->height,
            found->channels, expected->width, expected->height, expected->channels);
    for (int i = 0; i < found->width * found->height * found->channels; i++)
        REQUIRE(fabs(found->values[i] - expected->values[i]) <= tolerance,
                "%s: %.8g, not %.8g, in channel %d at (%d, %d) of %d x %d", what, found->values[i],
                expected->values[i], i % found->channels, i / found->channels % found->width,
                i / found->channels / found->width, found->width, found->height);
}

static void set_pattern(imf_raw_info *info, const char *pattern) {
    static const char letters[] = "RGBE";
    const bool mono = strcmp(pattern, "mono") == 0;
    info->pattern_width = info->pattern_height = 1;
    info->kind = mono ? IMF_SENSOR_MONO : IMF_SENSOR_RGB;
    info->colours = mono ? 1 : 3;
    if (mono || strcmp(pattern, "rgb") == 0)
        return;
    const int side = (int)lround(sqrt((double)strlen(pattern)));
    info->pattern_width = info->pattern_height = side;
    info->colours = strchr(pattern, 'E') ? 4 : 3;
    info->kind = info->colours == 4 ? IMF_SENSOR_FOUR_COLOUR
                 : side == 2        ? IMF_SENSOR_BAYER
                                    : IMF_SENSOR_XTRANS;
    for (int i = 0; i < side * side; i++)
        info->pattern[i / side][i % side] = (uint8_t)(strchr(letters, pattern[i]) - letters);
}

static imf_camera_colour some_camera(void) {
    return (imf_camera_colour){
        .illuminant_count = 1,
        .illuminants = {{.kelvin = 6504,
                         .xyz_to_camera = {{0.72, -0.14, -0.07},
                                           {-0.48, 1.25, 0.25},
                                           {-0.09, 0.19, 0.66},
                                           {-0.55, 1.05, 0.45}},
                         .calibration = {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}}},
        .analog_balance = {1, 1, 1, 1},
        .has_gains = true,
        .gains = {2, 1, 1.5, 1.1}};
}

shot shot_create(const char *pattern, int width, int height, imf_sample_type type) {
    shot made = {
        .frame.info = {.width = width,
                       .height = height,
                       .type = type,
                       .black_width = 2,
                       .black_height = 2,
                       .black = {{{60, 61, 62}, {64, 65, 63}}, {{66, 58, 67}, {70, 69, 68}}},
                       .white = 4095,
                       .crop = {0, 0, width, height},
                       .orientation = 1,
                       .colour = some_camera()}};
    set_pattern(&made.frame.info, pattern);
    made.frame.samples = imf_raw_samples_at(&made.frame.info, NULL);
    made.samples = guarded_create(NULL, made.frame.samples.stride * height);
    made.frame.samples.data = made.samples.host;
    return made;
}

void shot_free(shot *made) {
    guarded_fetch(&made->samples);
    guarded_free(&made->samples);
}

void shot_set(const shot *made, int x, int y, int channel, double value) {
    const imf_picture *samples = &made->frame.samples;
    void *row = imf_picture_row(samples, y);
    if (samples->type == IMF_F32)
        ((float *)row)[x * samples->channels + channel] = (float)value;
    else
        ((uint16_t *)row)[x * samples->channels + channel] = (uint16_t)lround(value);
}

double shot_get(const shot *made, int x, int y, int channel) {
    const imf_picture *samples = &made->frame.samples;
    const void *row = imf_picture_row(samples, y);
    const int i = x * samples->channels + channel;
    return samples->type == IMF_F32 ? ((const float *)row)[i] : (float)((const uint16_t *)row)[i];
}

void shot_paint(const shot *made, uint64_t seed) {
    const imf_raw_info *info = &made->frame.info;
    random_source random = {seed};
    for (int y = 0; y < info->height; y++) {
        for (int x = 0; x < info->width; x++) {
            for (int channel = 0; channel < imf_raw_channels(info); channel++) {
                const int colour = imf_raw_colour_at(info, x, y, channel);
                const double wave = 1 + sin(0.21 * x + 0.13 * y + colour) * cos(0.08 * y);
                const double patches[] = {500, 0, 1200, 200, 3500};
                const double value = 64 + patches[((x + y / 3) / 13 + y / 11) % 5] * wave +
                                     random_between(&random, -25, 25);
                const bool hot = random_integer(&random, 0, 60) == 0;
                const bool dead = (7 * x + 13 * y) % 97 == 0;
                const double spoilt = fmin(value + hot * random_between(&random, 0, 4000), 4200);
                shot_set(made, x, y, channel, dead ? spoilt * (x % 5) / 10 : spoilt);
            }
        }
    }
}

void shot_paint_flat(shot *made, const double levels[3]) {
    imf_raw_info *info = &made->frame.info;
    memset(info->black, 0, sizeof info->black);
    for (int colour = 0; colour < 4; colour++)
        info->colour.gains[colour] = 1;
    for (int y = 0; y < info->height; y++)
        for (int x = 0; x < info->width; x++)
            for (int channel = 0; channel < imf_raw_channels(info); channel++)
                shot_set(made, x, y, channel, levels[imf_raw_colour_at(info, x, y, channel)]);
}

imf_colour_solution shot_colour(const shot *made, const parity_variant *variant,
                                const char *options) {
    parity_run run;
    imf_error error;
    imf_colour_solution solution;
    parity_run_begin(&run, variant, IMFORM_JOB_RAW, options);
    REQUIRE_OK(imf_colour_solve(run.options, &made->frame, NULL, &solution, &error));
    parity_run_end(&run);
    return solution;
}
