/* Reduces an image for an overview while its rows pass by, from the bottom up. */
#ifndef IMF_IO_RADAR_OVERVIEW_H
#define IMF_IO_RADAR_OVERVIEW_H

#include "base/error.h"
#include "base/types.h"

/* Rows of pixels of one float, or of two for a complex one. */
typedef struct {
    const float *data;
    size_t first_row, rows;
} imf_float_rows;

/* A result is the root of the mean power of a square, counted from the top left corner. A complex
 * result holds that as its real part. Starts zeroed but for the first part. */
typedef struct {
    size_t width, height; /* of the source */
    size_t channels, factor;

    float *results, *pending; /* the second holds the powers of a row that is not yet whole */
    size_t capacity;          /* of the results, in rows */
} imf_overview;

/* Gives the rows that the source's rows complete. They are valid until the next call. */
imf_status imf_overview_add(imf_overview *overview, imf_float_rows source, int threads,
                            imf_float_rows *reduced, imf_error *error);
void imf_overview_free(imf_overview *overview);

#endif
