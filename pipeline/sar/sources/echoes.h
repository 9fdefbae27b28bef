/* A radar collection as image formation sees it: all its geometry, and a way to read samples. */
#ifndef IMF_PIPELINE_SAR_SOURCES_ECHOES_H
#define IMF_PIPELINE_SAR_SOURCES_ECHOES_H

#include "base/error.h"
#include "base/radar.h"

/* Turns a pulse's samples in time, s, into `count` samples over frequency. Number k of those is
 *
 *     response[k] sum_n s[n] exp(-2j pi (first_bin - sign k) n / length). */
typedef struct {
    size_t length, count; /* `length` is a power of two */
    ptrdiff_t first_bin;
    const imf_complex *response; /* NULL if the samples are not in time */
} imf_time_filter;

typedef struct {
    size_t pulse_count, sample_count;
    const imf_pulse *pulses;
    const imf_coupling *couplings; /* NULL, or one a pulse */
    const imf_beam *beams;         /* NULL, or one a pulse */
    int sign;                      /* -1 or +1 */

    /* Samples over frequency, as they are read or as the filter makes them: */
    imf_time_filter filter;
    const double *band;   /* the first and last frequency that hold signal; NULL for all */
    const double *window; /* one weight a frequency; NULL for none */
    double chirp_slope;   /* Hz/s of a dechirped sweep whose residual video phase is to go, or 0 */

    /* Or ready range profiles, if range_step is not 0: */
    double range_step, carrier;
    double max_range; /* INFINITY for no limit */

    /* Gives [count][sample_count] finite samples. It is called by one thread at a time, for pulses
     * in any order and perhaps more than once. Its messages name the file. */
    imf_status (*read)(void *source, size_t first, size_t count, imf_complex *samples,
                       imf_error *error);
    void *source;
    /* NULL, or all the samples on the GPU, in place of `read`. The first stage then runs there. */
    const imf_complex *gpu_samples;

    /* Only with beams: */
    const imf_dwell *dwell; /* NULL, or what replaces their angles */
    imf_taper taper;
} imf_echoes;

/* How many frequencies a pulse's f0 and df, and the window, run over. */
static inline size_t imf_frequency_count(const imf_echoes *echoes) {
    return echoes->filter.response ? echoes->filter.count : echoes->sample_count;
}

#endif
