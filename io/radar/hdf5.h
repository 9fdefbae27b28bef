/* The numeric arrays and texts of an HDF5 file, through libhdf5, which is loaded only now. Any
 * thread may call these; they take turns. */
#ifndef IMF_IO_RADAR_HDF5_H
#define IMF_IO_RADAR_HDF5_H

#include <pthread.h>

#include "io/radar/mat.h"

#define IMF_HDF5_EXTENSIONS "h5|hdf5|hdf|he5"

/* libhdf5's state belongs to the process, and most builds of it are not thread-safe. Whoever uses
 * it in another way, as matio does, holds this. */
extern pthread_mutex_t imf_hdf5_lock;

typedef struct imf_hdf5 imf_hdf5;

bool imf_hdf5_recognise(const imf_file *file);
/* imf_hdf5_close must follow, even after a failure. */
imf_status imf_hdf5_open(imf_hdf5 **file, const char *path, imf_error *error);
/* Accepts NULL. */
void imf_hdf5_close(imf_hdf5 *file);

/* Whether there is a numeric array of that name that is not empty: real numbers, or pairs of like
 * numbers, which are complex. Its offset is 0 unless it lies in the file just as described. */
bool imf_hdf5_find(imf_hdf5 *file, const char *name, imf_array *array);
/* Lists all such arrays, each under its path from "/". The caller frees arrays->items. */
imf_status imf_hdf5_list(imf_hdf5 *file, imf_mat *arrays, imf_error *error);
/* Reads `count` values of an array's first index, as the bytes that imf_hdf5_find describes. */
imf_status imf_hdf5_read_rows(imf_hdf5 *file, const char *name, size_t first, size_t count,
                              void *bytes, imf_error *error);

typedef struct {
    size_t shape[2];
    bool shuffled;
} imf_hdf5_chunking;

/* Whether it is a matrix in deflated chunks, with no other filter but a shuffle before. */
bool imf_hdf5_find_chunking(imf_hdf5 *file, const char *name, imf_hdf5_chunking *chunking);
/* The stored bytes of the chunk that begins there, for the caller to free. NULL if it is missing,
 * or has skipped a filter. */
uint8_t *imf_hdf5_load_chunk(imf_hdf5 *file, const char *name, size_t row, size_t column,
                             size_t *size);

/* Copies an array to the end of the spill file (spill.h), unless it can be read where it lies. */
imf_status imf_hdf5_unpack(imf_hdf5 *file, imf_mat_variable *variable, imf_file *spill,
                           imf_error *error);
/* A dataset that is one text, or a dataset's attribute if that is not NULL. "" if there is none. */
void imf_hdf5_text(imf_hdf5 *file, const char *name, const char *attribute, char *text,
                   size_t size);

#endif
