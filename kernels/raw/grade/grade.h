/* The user's own changes to encoded values: contrast, saturation, curves and a 3-D table. */
#ifndef IMF_KERNELS_RAW_GRADE_GRADE_H
#define IMF_KERNELS_RAW_GRADE_GRADE_H

#include "kernels/raw/kernel.h"

/* The tables, in the order that they are applied. Each entry is red, green and blue. The first two
 * are a curve for each colour. In the last, red's index changes fastest, and blue's slowest. */
enum { IMF_GRADE_CURVE, IMF_GRADE_SHAPER, IMF_GRADE_CUBE, IMF_GRADE_TABLES };

/* A colour's value v lies at entry v * scale + offset, held within 0 and size - 1. */
typedef struct {
    int size; /* 0 without a table, or else at least 2 */
    float scale[3], offset[3];
} imf_lookup_constants;

typedef struct {
    bool encoded; /* the values lie in 0..1; else they are linear light, and may lie anywhere */
    /* Contrast takes x to x + bend * x (1 - x) (x - pivot). */
    float bend, pivot;
    float saturation; /* the factor on the colours' distances from grey */
    float luminance[3];
    imf_lookup_constants lookups[IMF_GRADE_TABLES];
} imf_grade_constants;

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_grade);
IMF_RAW_GPU_KERNEL(imf_grade_gpu);
IMF_END_C

#endif
