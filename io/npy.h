/* NumPy's .npy format, versions 1 to 3: arrays of integers, booleans, floats and complex numbers,
 * in either byte order and either index order. io/array.h reads the elements. */
#ifndef IMF_IO_NPY_H
#define IMF_IO_NPY_H

#include "io/array.h"
#include "io/file_writer.h"

bool imf_npy_recognise(const imf_file *file);
/* Checks that the file holds all of the array. Its rank may be 0, and an axis may be empty. */
imf_status imf_npy_read_header(const imf_file *file, imf_array *array, imf_error *error);
/* The same for a .npy file that begins `start` bytes into another. */
imf_status imf_npy_read_header_at(const imf_file *file, uint64_t start, imf_array *array,
                                  imf_error *error);

typedef struct {
    char bytes[384];
    size_t size;
} imf_npy_header;

/* The start of a file whose elements follow in the machine's byte order. Of `array` it uses the
 * type, is_complex, the rank and the shape. */
imf_npy_header imf_npy_header_of(const imf_array *array);
/* Writes a whole file from memory. */
imf_status imf_npy_write(const char *path, bool replace, const imf_array *array,
                         const void *elements, imf_error *error);

#endif
