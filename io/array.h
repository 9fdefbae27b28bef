/* An array of numbers that lies in a file, read piece by piece as floats or doubles. The formats
 * (.npy, MAT, CPHD, bare dumps) only have to describe it. */
#ifndef IMF_IO_ARRAY_H
#define IMF_IO_ARRAY_H

#include "io/file_reader.h"

typedef enum {
    IMF_NUMBER_U8,
    IMF_NUMBER_I8,
    IMF_NUMBER_U16,
    IMF_NUMBER_I16,
    IMF_NUMBER_U32,
    IMF_NUMBER_I32,
    IMF_NUMBER_U64,
    IMF_NUMBER_I64,
    IMF_NUMBER_F16,
    IMF_NUMBER_F32,
    IMF_NUMBER_F64
} imf_number_type;

enum { IMF_ARRAY_MAX_RANK = 8 };

typedef struct {
    imf_number_type type; /* of a real element, or of each half of a complex one */
    bool is_complex, big_endian;
    bool fortran_order;  /* the first index changes fastest in the file */
    bool paired_columns; /* in Fortran order, the parts alternate along the last axis */
    int rank;
    size_t shape[IMF_ARRAY_MAX_RANK];
    uint64_t offset;
    uint64_t imaginary_offset;      /* of separate imaginary parts; 0 if the parts alternate */
    imf_number_type imaginary_type; /* of separate imaginary parts */
    bool is_boolean;                /* bytes that stand for false and true */
} imf_array;

size_t imf_number_size(imf_number_type type);
/* These give SIZE_MAX on overflow. */
size_t imf_array_count(const imf_array *array);
size_t imf_array_bytes(const imf_array *array);

typedef struct {
    char text[200];
} imf_array_phrase;

/* "complex64 [469, 424]" */
imf_array_phrase imf_array_describe(const imf_array *array);

/* These read `count` elements from element `first`, counted with the last index fastest whatever
 * the file's order. A complex element gives two numbers. Several threads may read at once. An array
 * in Fortran order costs one read for each value of the last index, so ask for many rows. */
imf_status imf_array_read_floats(const imf_file *file, const imf_array *array, size_t first,
                                 size_t count, float *target, imf_error *error);
imf_status imf_array_read_doubles(const imf_file *file, const imf_array *array, size_t first,
                                  size_t count, double *target, imf_error *error);
/* The same, with an imaginary part of 0 for a real element. */
imf_status imf_array_read_complex(const imf_file *file, const imf_array *array, size_t first,
                                  size_t count, imf_complex *target, imf_error *error);

#endif
