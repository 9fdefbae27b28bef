/* Compensated Phase History Data (NGA.STND.0068), versions 1.0 and 1.1. */
#ifndef IMF_IO_RADAR_CPHD_H
#define IMF_IO_RADAR_CPHD_H

#include "io/array.h"
#include "io/radar/earth.h"
#include "io/radar/provenance.h"

/* The parameters of one vector (a pulse), under the standard's names in the comments. Positions
 * and velocities are in Earth coordinates. */
typedef struct {
    double tx_time, rx_time;
    imf_vector tx, tx_velocity, rx, rx_velocity;
    imf_vector reference; /* SRPPos */
    double scale;         /* AmpSF; 1 if the file has none */
    double doppler;       /* aFDOP */
    double rate_terms[2]; /* aFRR1, aFRR2 */
    double band[2];       /* FX1, FX2 */
    double delays[2];     /* TOA1, TOA2: the saved swath, in seconds from the reference's echo */
    double troposphere;   /* TDTropoSRP */
    double first, step;   /* SC0, SCSS */
    double signal;        /* SIGNAL: 0 empty, 1 normal or absent, 2 noise only, 3 corrupted */
} imf_cphd_vector;

/* A per-vector parameter as the file names it and as imf_cphd_vector holds it. */
typedef struct {
    const char *name;
    size_t member, words;
    bool optional;
} imf_cphd_field;

enum { IMF_CPHD_FIELD_COUNT = 19, IMF_CPHD_MAX_VECTOR_BYTES = 1 << 16 };

/* In the order of the standard's schema. */
extern const imf_cphd_field imf_cphd_fields[IMF_CPHD_FIELD_COUNT];

enum { IMF_CPHD_TERMS = 16 };

/* The sum of terms[m][n] x^m y^n, in image coordinates. */
typedef struct {
    double terms[IMF_CPHD_TERMS][IMF_CPHD_TERMS];
} imf_cphd_polynomial;

double imf_cphd_polynomial_at(const imf_cphd_polynomial *polynomial, double x, double y);

/* A pixel is formed from the vectors whose reference times lie within half the duration of the
 * centre. */
typedef struct {
    imf_cphd_polynomial centre, duration;
} imf_cphd_dwell;

/* One channel of a file. */
typedef struct {
    char version[16], format[8];
    imf_provenance provenance;
    char channel[256], channels[512]; /* the latter lists all, with commas */
    size_t channel_count;
    int sign;
    bool models_troposphere; /* it states the refractivity behind its delays */
    imf_site site;
    double area[2][2]; /* the image area: [x or y][low or high] */
    /* NULL, or the element that gave the area because ImageArea, which follows, contradicts it. */
    const char *area_source;
    double stated_area[2][2];
    bool has_dwell, prefers_dwell_array; /* the latter is UseDTA */
    imf_cphd_dwell dwell;
    imf_array signal; /* [vector, sample] */
    uint64_t vectors_offset;
    size_t vector_bytes;
    ptrdiff_t field_offsets[IMF_CPHD_FIELD_COUNT]; /* bytes; -1 if absent */
} imf_cphd;

bool imf_cphd_recognise(const imf_file *file);
/* A NULL `channel` picks the reference channel. Checks that the file holds all of it. */
imf_status imf_cphd_read_header(const imf_file *file, const char *channel, imf_cphd *cphd,
                                imf_error *error);
imf_status imf_cphd_read_vectors(const imf_file *file, const imf_cphd *cphd, size_t first,
                                 size_t count, imf_cphd_vector *vectors, imf_error *error);

/* A monostatic spotlight collection on a plane, referenced to the plane's origin. */
typedef struct {
    imf_site site;
    double area[2][2];
    size_t vector_count, sample_count;
    const imf_cphd_vector *vectors;
    const imf_complex *samples; /* with sign -1 */
} imf_cphd_contents;

/* Writes version 1.1.0 with one channel of CF8 samples. */
imf_status imf_cphd_write(const char *path, bool replace, const imf_cphd_contents *contents,
                          imf_error *error);

#endif
