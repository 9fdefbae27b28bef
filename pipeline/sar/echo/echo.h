/* Simulated echoes, referenced and signed as their pulses say. */
#ifndef IMF_PIPELINE_SAR_ECHO_ECHO_H
#define IMF_PIPELINE_SAR_ECHO_ECHO_H

#include "base/error.h"
#include "base/radar.h"
#include "io/radar/vector.h"

typedef struct {
    imf_vector place;
    double re, im;
} imf_point_target;

/* Adds a target's exact echo to one pulse's samples. */
void imf_add_echo(const imf_pulse *pulse, int sign, imf_point_target target, size_t count,
                  imf_complex *samples);

/* Scatterers on a lattice in the plane z = 0. */
typedef struct {
    imf_axis x, y;
    imf_complex *values; /* [y][x] */
} imf_clutter;

/* Sets [pulse][sample] to the clutter's echoes, to about -35 dB, for monostatic pulses with sign
 * -1. */
imf_status imf_clutter_echoes(const imf_clutter *clutter, const imf_pulse *pulses,
                              size_t pulse_count, size_t sample_count, int threads,
                              imf_complex *samples, imf_error *error);

/* Fills the clutter's values with an island: fields, woods, a town, an airfield and a harbour. */
void imf_paint_island(const imf_clutter *clutter, int threads);

#endif
