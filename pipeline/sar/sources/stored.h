/* Arrays in the user's files (FILE.npy, FILE.mat, or FILE.mat:NAME for one variable), or in memory.
 */
#ifndef IMF_PIPELINE_SAR_SOURCES_STORED_H
#define IMF_PIPELINE_SAR_SOURCES_STORED_H

#include <limits.h>

#include "io/radar/mat.h"
#include "pipeline/core/options.h"

typedef enum { IMF_HOLDS_UNKNOWN, IMF_HOLDS_NPY, IMF_HOLDS_MAT, IMF_HOLDS_CPHD } imf_file_contents;

/* An open file, as the user named it. */
typedef struct {
    char path[PATH_MAX];
    const char *variable; /* NULL if none is named */
    imf_file file;
    imf_file_contents contents;
    imf_mat mat;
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
/* The array of a .npy file; of a MAT file the one named, else the only one, else (if that is
 * wanted) the only complex one. */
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
/* Reads an array or a table of one column. With `is_complex` each number gives two values, and a
 * table has two columns. The caller frees the values, even after a failure. */
imf_status imf_load_numbers(const imform_options *options, const char *name, bool is_complex,
                            imf_numbers *numbers, imf_error *error);
/* Reads exactly `count` finite numbers, one for each of `what` ("pulses"), in the same way.
 * Messages name the file. */
imf_status imf_load_list(const imform_options *options, const char *name, size_t count,
                         const char *what, bool is_complex, double **values, imf_error *error);

#endif
