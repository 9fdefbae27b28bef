/* Arrays in the user's files (.npy, .npz, .mat, .h5 and .wav, where FILE:NAME picks one of
 * several), or in memory. */
#ifndef IMF_PIPELINE_SAR_SOURCES_STORED_H
#define IMF_PIPELINE_SAR_SOURCES_STORED_H

#include <limits.h>

#include "io/radar/column_names.h"
#include "io/radar/hdf5.h"
#include "pipeline/core/run.h"

typedef enum {
    IMF_HOLDS_UNKNOWN,
    IMF_HOLDS_NPY,
    IMF_HOLDS_NPZ,
    IMF_HOLDS_MAT,
    IMF_HOLDS_WAV,
    IMF_HOLDS_CPHD,
    IMF_HOLDS_HDF5,
} imf_file_contents;

/* An open file, as the user named it. */
typedef struct {
    char path[PATH_MAX];
    const char *variable; /* NULL if none is named */
    imf_file file;
    imf_file_contents contents;
    imf_mat mat;    /* the arrays of a MAT or .npz file */
    imf_hdf5 *hdf5; /* NULL unless it is an HDF5 file */
    imf_file *spill;
    const imform_array *view; /* NULL, or the array in memory that stands for a .npy file */
} imf_named_file;

/* Gives the file's own name, and returns the variable's or NULL. */
const char *imf_split_name(const char *name, char path[PATH_MAX]);
imf_file_contents imf_file_contents_of(const imf_file *file, const char *path);

/* imf_named_file_close must follow, even after a failure. Compressed arrays go to `spill`. */
imf_status imf_named_file_open(imf_named_file *named, const imform_options *options,
                               const char *name, imf_file *spill, imf_error *error);
/* `view` is packed in either order, and must last. */
void imf_named_file_over(imf_named_file *named, const char *name, const imform_array *view);
void imf_named_file_close(imf_named_file *named);
/* The array of a .npy file. Of several, the one named, else the only one, else (if that is wanted)
 * the only complex one. A WAV file is [frame, channel], or [frame] if it has or names one channel.
 */
imf_status imf_named_file_array(const imf_named_file *named, bool prefer_complex,
                                imf_mat_variable *found, imf_error *error);

/* A small array in memory, the last index fastest. */
typedef struct {
    imf_array array;
    size_t count;
    double *values; /* two for each complex element; the caller frees them */
} imf_numbers;

imf_status imf_named_file_load(const imf_named_file *named, const imf_mat_variable *variable,
                               imf_numbers *numbers, imf_error *error);
/* Reads finite numbers from an array, or from a table's column for `what`, in metres, seconds and
 * hertz. IMF_COLUMN_REAL asks for complex numbers, of which each gives two values. Messages name
 * the file. The caller frees the values, even after a failure. */
imf_status imf_load_numbers(imf_task *task, const char *name, imf_quantity what,
                            imf_numbers *numbers, imf_error *error);

#endif
