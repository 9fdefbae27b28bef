/* Raw echoes in NISAR's Level 0B layout (RRSD), which is also used for other satellites' data. */
#ifndef IMF_IO_RADAR_NISAR_H
#define IMF_IO_RADAR_NISAR_H

#include "io/radar/hdf5_rows.h"
#include "io/radar/provenance.h"
#include "io/radar/track_table.h"

enum { IMF_NISAR_MOST_SUBSWATHS = 16, IMF_NISAR_MOST_NUMBERS = 1 << 26 };

/* One frequency and polarisation of a file. Times count from provenance.start. */
typedef struct {
    imf_hdf5 *file;
    imf_provenance provenance;
    char radar;                     /* 'L' or 'S' */
    char channel[8], channels[128]; /* "A/HH"; the latter lists all, with commas */
    size_t channel_count;
    imf_array echoes; /* [pulse, sample] */
    imf_hdf5_rows rows;

    double carrier, slope, duration, rate, first_range;
    bool looks_left;
    double height; /* the mean of the scene's outline, above the ellipsoid */
    double *times; /* at which the pulses begin */
    imf_points orbit;
    imf_vector boresight; /* in Earth coordinates, at the middle pulse; zero if it is unknown */

    double *table; /* NULL, or what each stored number stands for */
    size_t table_count;
    double *valid[IMF_NISAR_MOST_SUBSWATHS]; /* [pulse][first, end]: the samples between gaps */
    int subswath_count;
} imf_nisar;

bool imf_nisar_recognise(imf_hdf5 *file);
/* `channel` is NULL for the first, or as "HV" or "B/HH". imf_nisar_close must follow, even after a
 * failure. */
imf_status imf_nisar_open(imf_nisar *nisar, const char *path, const char *channel, int threads,
                          imf_error *error);
void imf_nisar_close(imf_nisar *nisar);
/* Decodes pulses, with zeros in their gaps. */
imf_status imf_nisar_read(imf_nisar *nisar, size_t first, size_t count, imf_complex *samples,
                          imf_error *error);

#endif
