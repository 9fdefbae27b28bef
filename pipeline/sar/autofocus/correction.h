/* The error of each pulse, and its removal from a collection. */
#ifndef IMF_PIPELINE_SAR_AUTOFOCUS_CORRECTION_H
#define IMF_PIPELINE_SAR_AUTOFOCUS_CORRECTION_H

#include "pipeline/core/options.h"
#include "pipeline/sar/sources/echoes.h"

/* One row of a correction's file. */
typedef struct {
    double phase;    /* radians; the samples are multiplied by exp(-j phase) */
    double shift[3]; /* metres: the antennas' true position less the recorded one */
} imf_pulse_error;

/* Must stay where it is while the echoes are read. */
typedef struct {
    imf_echoes *echoes, recorded;
    imf_pulse_error *errors; /* those that are removed now */
    imf_pulse *pulses;
    int threads;
} imf_correction;

/* From here on `echoes` gives corrected pulses, at first with errors of 0. imf_correction_end must
 * follow, even after a failure. */
imf_status imf_correction_begin(imf_correction *correction, imf_echoes *echoes, int threads,
                                imf_error *error);
/* Call it after changing `errors`. */
void imf_correction_update(const imf_correction *correction);
/* Accepts a zeroed one. */
void imf_correction_end(imf_correction *correction);

/* The files are float64 .npy, [pulse, 4]. Their messages name the file. */
imf_status imf_correction_load(const imf_correction *correction, const imform_options *options,
                               const char *name, imf_error *error);
imf_status imf_correction_save(const imf_correction *correction, const char *path, bool replace,
                               imf_error *error);

#endif
