/* Tracks that suit the factorized method, noise recorded on them, and its defining sum. */
#ifndef IMF_TESTS_PARITY_SAR_FLIGHTS_H
#define IMF_TESTS_PARITY_SAR_FLIGHTS_H

#include "tests/parity/sar/scenes.h"

enum { CHECKED = 160 };

/* A track around the origin. Lengths are in metres, angles in radians. */
typedef struct {
    const char *name;
    size_t columns, rows, pulses, samples;
    double distance, pixel, carrier, bandwidth, heading, aperture;
    double wobble, jitter, hills;
    double hopping; /* of each pulse's frequencies, relative */
    bool straight, bistatic, gaps, chirped, coupled, conjugated;
    int fewest_levels;
    double seen; /* 0, or the share of the track in a pixel's own aperture */
    double squint;
    bool dwells;
    taper_kind taper;
    double warp_radius;
    double baseline; /* by which the receiver is ahead */
} flight;

typedef struct {
    imf_echoes echoes;
    imf_grid grid;
    imf_pulse *pulses;
    imf_coupling *couplings;
    imf_beam *beams;
    imf_dwell dwell;
    imf_scene_warp warp;
    imf_complex *samples;
    double *heights;
    size_t checked[CHECKED];
    double complex truth[CHECKED];
} recording;

recording *record(const flight *how, random_source *random);
void discard(recording *made);
/* At the checked pixels. Every pixel must be finite. */
double error_db_of(const recording *made, const imf_complex *image);

#endif
