/* Random radar scenes, and their images by the defining sum in float64. */
#ifndef IMF_TESTS_PARITY_SAR_SCENES_H
#define IMF_TESTS_PARITY_SAR_SCENES_H

#include <complex.h>

#include "tests/parity/sar/apertures.h"
#include "tests/support/testing.h"

static inline double complex widened(imf_complex value) {
    return value.re + I * (double)value.im;
}

typedef enum { GRID_FLAT, GRID_VOLUME, GRID_HEIGHTS, GRID_LIST, GRID_KIND_COUNT } grid_kind;

typedef struct {
    grid_kind grid;
    size_t counts[3], pulses, samples;
    double distance, pixel, resolution, carrier; /* metres and hertz */
    double aperture;                             /* radians of azimuth */
    double noise;                                /* beside targets of amplitude 1 */
    bool bistatic, profiles, window, beams, couplings, chirped, frequencies_vary, far_reference;
    bool dwells; /* these three count only with beams */
    taper_kind taper;
    double beam_extents; /* by how many extents of the grid they are wider than about one */
    double warp_radius;  /* 0 for no warp */
} scene_recipe;

typedef struct {
    imf_echoes echoes; /* its source is the samples */
    imf_grid grid;
    imf_complex *samples;
    imf_pulse *pulses;
    imf_coupling *couplings;
    imf_beam *beams;
    imf_dwell *dwell;
    imf_scene_warp *warp;
    double *window, *points;
    double *truth;     /* [point][re, im] */
    double incoherent; /* the image energy that noise of the samples' power would give */
} scene;

/* IMFORM_SCENES asks for a longer search. */
int scene_count(int usual);

/* Near or far, squinted, bistatic, coarse or fine, down to one pulse, sample or point. */
scene_recipe random_recipe(random_source *random);
scene scene_create(const scene_recipe *recipe, random_source *random);
void scene_free(scene *made);

/* The error of an image in dB, as --accuracy defines it. NaN in the image gives infinity. */
double scene_error_db(const scene *made, const imf_complex *image);

#endif
