/* Streams the rows of a large HDF5 matrix. libhdf5 inflates on one thread, so deflated chunks are
 * taken as they are stored and inflated here, a band of them at a time. */
#ifndef IMF_IO_RADAR_HDF5_ROWS_H
#define IMF_IO_RADAR_HDF5_ROWS_H

#include "io/radar/hdf5.h"

/* Starts zeroed but for the first part. One thread uses it at a time. */
typedef struct {
    imf_hdf5 *file;
    imf_mat_variable matrix;
    int threads;

    bool surveyed, inflates;
    imf_hdf5_chunking chunking;
    imf_array band; /* the rows in hand, of which there are none at first */
    size_t first_row;
    char *bytes;
} imf_hdf5_rows;

/* Brings a band that holds `row` into `band` and `bytes`. */
imf_status imf_hdf5_rows_seek(imf_hdf5_rows *rows, size_t row, imf_error *error);
void imf_hdf5_rows_free(imf_hdf5_rows *rows);

#endif
