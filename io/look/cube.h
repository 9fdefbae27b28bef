/* Colour look-up tables in .cube files, as Adobe specifies them and DaVinci Resolve extends them:
 * a curve for each colour, a 3-D table, or the first followed by the second. */
#ifndef IMF_IO_LOOK_CUBE_H
#define IMF_IO_LOOK_CUBE_H

#include "io/file_reader.h"

enum { IMF_CUBE_MAX_BYTES = 128 << 20, IMF_CUBE_MAX_CURVE = 65536, IMF_CUBE_MAX_SIDE = 129 };

typedef struct {
    int size;               /* entries along an axis; 0 if the file has no such table */
    double low[3], high[3]; /* the inputs of the first and the last */
} imf_cube_axes;

typedef struct {
    imf_cube_axes curves, cube;
    /* Red, green and blue of each entry: the curves', then the cube's with red changing fastest. */
    float values[];
} imf_cube;

static inline size_t imf_cube_entries(const imf_cube *cube) {
    const size_t side = (size_t)cube->cube.size;
    return (size_t)cube->curves.size + side * side * side;
}

/* The caller frees `*cube`, which is NULL after a failure. */
imf_status imf_cube_read(const imf_file *file, imf_cube **cube, imf_error *error);

#endif
