/* The numeric arrays of a MATLAB file. Versions 5 to 7 are parsed here, since matio inflates a
 * compressed array from its start for every piece that is read. matio is loaded for versions 4
 * and 7.3. */
#ifndef IMF_IO_RADAR_MAT_H
#define IMF_IO_RADAR_MAT_H

#include "io/array.h"

enum { IMF_MAT_NAME_SIZE = 200, IMF_MAT_MAX_DEPTH = 8, IMF_MAT_MAX_VARIABLES = 1 << 16 };

typedef struct {
    char name[IMF_MAT_NAME_SIZE]; /* "data.fp" for a field of a struct */
    imf_array array;
    bool spilled; /* it lies in the spill file (spill.h), not in the MAT file */
} imf_mat_variable;

typedef struct {
    imf_mat_variable *items;
    size_t count;
} imf_mat;

/* True for version 5 and later; version 4 has no signature. */
bool imf_mat_recognise(const imf_file *file);
/* Lists the arrays that are not empty. matio reads the file again by its `path`; if that is NULL,
 * its versions are refused. The caller frees mat->items, even after a failure. */
imf_status imf_mat_list(const imf_file *file, const char *path, imf_file *spill, imf_mat *mat,
                        imf_error *error);
/* NULL if there is none. */
const imf_mat_variable *imf_mat_find(const imf_mat *mat, const char *name);

/* For the two readers: */
imf_status imf_mat_add(imf_mat *mat, const imf_mat_variable *variable, imf_error *error);
imf_status imf_mat_list_with_matio(const char *path, bool is_hdf5, imf_file *spill, imf_mat *mat,
                                   imf_error *error);

#endif
