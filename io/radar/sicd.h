/* Sensor Independent Complex Data (NGA.STND.0024), version 1.3.0, in a NITF 2.1 file: a monostatic
 * image on a plane, as big-endian complex floats. */
#ifndef IMF_IO_RADAR_SICD_H
#define IMF_IO_RADAR_SICD_H

#include "base/polynomial.h"
#include "io/bulk_writer.h"
#include "io/radar/provenance.h"
#include "io/radar/xml_writer.h"

enum { IMF_SICD_MOST_PIXELS_A_SIDE = 1000000 };

/* Rows or columns. Polynomials take the metres from the scene's centre along the rows' direction
 * and along the columns'. Spatial frequencies are in cycles a metre. */
typedef struct {
    size_t count, centre_index;
    imf_vector direction; /* in which the index grows, in Earth coordinates */
    double step, half_power_width;
    double bandwidth, carrier;           /* the pixels have had the carrier taken off */
    imf_polynomial band_centre;          /* less the carrier */
    const char *window;                  /* as "TAYLOR" */
    const char *window_parameters[2][2]; /* names and values; NULL if there are fewer */
} imf_sicd_axis;

/* Times count from provenance.start. */
typedef struct {
    imf_provenance provenance;
    imf_vector centre;     /* of the scene, in Earth coordinates */
    imf_sicd_axis axes[2]; /* rows lead away from the radar, and rows x columns is up */
    int sign;
    imf_polynomial aperture_time;           /* the middle of each pixel's aperture */
    imf_vector track[IMF_POLYNOMIAL_TERMS]; /* the factors of each power of time */
    double times[2], band[2];               /* the first and last; the band is in hertz */
    bool autofocused;
} imf_sicd;

/* The first row's first and last pixel, and then the last row's last and first. Gives latitudes and
 * longitudes in degrees, rounded to eight decimals. */
void imf_sicd_corners(const imf_sicd *sicd, double corners[4][2]);
void imf_sicd_describe(const imf_sicd *sicd, imf_xml_document *xml);

/* Must stay where it is while it is open. */
typedef struct {
    imf_bulk_writer file;
    size_t columns, segment_rows, header_bytes;
    uint64_t size;
} imf_sicd_writer;

/* Refuses an image that is too large. One beyond 10 GB gets several segments. */
imf_status imf_sicd_lay_out(imf_sicd_writer *writer, const imf_sicd *sicd, imf_error *error);
/* Writes all but the pixels, once the caller has opened the file with the writer's size. */
imf_status imf_sicd_write_headers(imf_sicd_writer *writer, const imf_sicd *sicd, imf_error *error);
/* Writes a run of pixels within a row, and leaves `pixels` big-endian. Any thread may call it. */
imf_status imf_sicd_write(imf_sicd_writer *writer, size_t row, size_t column, imf_complex *pixels,
                          size_t count, imf_error *error);

#endif
