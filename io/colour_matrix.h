/* Small matrices, and the colorimetry that camera matrices need. */
#ifndef IMF_IO_COLOUR_MATRIX_H
#define IMF_IO_COLOUR_MATRIX_H

#include "io/colour_space.h"

/* Up to 4 x 4; a vector is one column. */
typedef struct {
    int rows, columns;
    double at[4][4];
} imf_matrix;

/* `stride` is the number of values from one row of `values` to the next. */
imf_matrix imf_matrix_from(int rows, int columns, const void *values, int stride);
void imf_matrix_store(imf_matrix m, void *values, int stride);
imf_matrix imf_matrix_identity(int size);
imf_matrix imf_matrix_diagonal(imf_matrix vector);
imf_matrix imf_matrix_product(imf_matrix a, imf_matrix b);
/* weight * a + (1 - weight) * b */
imf_matrix imf_matrix_blend(imf_matrix a, imf_matrix b, double weight);
/* The least-squares inverse if `m` is not square. Not finite if there is none. */
imf_matrix imf_matrix_inverse(imf_matrix m);
/* Scales each row so that it sums to 1. */
imf_matrix imf_matrix_unit_rows(imf_matrix m);
bool imf_matrix_is_finite(imf_matrix m);

/* The XYZ vector with Y = 1 of a CIE xy chromaticity. */
imf_matrix imf_xyz_of(const double xy[2]);
imf_matrix imf_xyz_d50(void);
imf_matrix imf_xyz_d65(void);
/* Bradford's adaptation of XYZ from one white to another. */
imf_matrix imf_adaptation(imf_matrix from_white, imf_matrix to_white);
/* A space's linear RGB to XYZ, under the space's own white or adapted to D50. */
imf_matrix imf_space_to_xyz(imf_colour_space space);
imf_matrix imf_space_to_xyz_d50(imf_colour_space space);

#endif
