/* Generated camera frames, and ways to run the stages on them between guard bands. */
#ifndef IMF_TESTS_PARITY_RAW_SHOT_H
#define IMF_TESTS_PARITY_RAW_SHOT_H

#include "pipeline/raw/stages/stage.h"
#include "tests/parity/harness.h"

/* Interleaved values in float64. Full scale is 1. */
typedef struct {
    double *values;
    int width, height, channels;
} image;

image image_create(int width, int height, int channels);
void image_free(image *picture);

static inline double *image_at(const image *picture, int x, int y) {
    return picture->values + ((size_t)y * picture->width + x) * picture->channels;
}

/* Fails unless the sizes agree and no value differs by more than `tolerance`. */
void require_close(const image *found, const image *expected, double tolerance, const char *what);

typedef struct {
    imf_raw_frame frame;
    guarded_buffer samples;
} shot;

/* A 12-bit frame with a black pattern, gains and a camera matrix. `pattern` is "mono", "rgb" or a
 * square of letters from RGBE, row by row, such as "GRBG". Its samples are not set yet. */
shot shot_create(const char *pattern, int width, int height, imf_sample_type type);
void shot_free(shot *made);
void shot_set(const shot *made, int x, int y, int channel, double value);
double shot_get(const shot *made, int x, int y, int channel);
/* Waves, edges and noise, with parts below black, parts clipped and some hot and dead pixels. */
void shot_paint(const shot *made, uint64_t seed);
/* Black 0 and gains of 1. Then gives every sample its colour's level. */
void shot_paint_flat(shot *made, const double levels[3]);

typedef struct {
    const char *options; /* as for parity_run_begin */
    imf_sample_type output;
    int band_rows; /* 0 for all at once */
    const imf_stage *last_stage;
} development;

/* Through the developer, as the program does. */
image shot_develop(const shot *made, const parity_variant *variant, development how);

/* Hears of the area of a stage's output, not turned, unless a later stage crops it. */
typedef void stage_check_fn(const imf_stage *stage, const image *output, const void *context);

/* Calls each stage's kernel directly, with buffers of exactly the promised size that hold NaN
 * wherever the kernel may not rely on them. */
void shot_run_kernels(const shot *made, const parity_variant *variant, const char *options,
                      stage_check_fn *check, const void *context);

/* The gains and the matrix that the stages will be given. */
imf_colour_solution shot_colour(const shot *made, const parity_variant *variant,
                                const char *options);

#endif
