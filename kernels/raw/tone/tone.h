/* From linear light to encoded values in 0..1: a look, and then a transfer function. */
#ifndef IMF_KERNELS_RAW_TONE_TONE_H
#define IMF_KERNELS_RAW_TONE_TONE_H

#include "kernels/raw/kernel.h"

enum { IMF_POWER_OCTAVES = 32, IMF_POWER_TERMS = 6, IMF_SEGMENTS = 8, IMF_SEGMENT_TERMS = 4 };

/* encoded = linear < knee ? slope * linear : scale * linear^exponent - offset */
typedef struct {
    float knee, slope, scale, exponent, offset; /* the knee is at least 2^-31 */
    /* The CPU forms scale * linear^exponent from a float's exponent and mantissa: */
    float octaves[IMF_POWER_OCTAVES]; /* 2^((i - 31) * exponent) */
    float terms[IMF_POWER_TERMS];     /* scale * m^exponent for m in 1..2, lowest power first */
} imf_transfer_constants;

/* The curve takes x to x times the gain (a x + b) / (x^2 + c x + d) + line. */
typedef struct {
    float a, b, c, d, line;
} imf_look_constants;

/* The CPU's short cut; see segments.h. */
typedef struct {
    bool usable;
    float scale, offset; /* scale * linear + offset lies in the octaves from 1 to 256 */
    /* Lowest power first, in units of 2^-15: the low bytes of 16-bit integers, then the high. */
    uint8_t terms[IMF_SEGMENT_TERMS][2][IMF_SEGMENTS];
} imf_segment_constants;

typedef struct {
    bool look; /* the standard look comes first */
    imf_look_constants curve;
    imf_transfer_constants transfer;
    imf_segment_constants segments;
} imf_tone_constants;

IMF_BEGIN_C
/* Fills in the fields that the CPU needs, from the others. */
void imf_transfer_tabulate(imf_transfer_constants *transfer);
/* For 8-bit pictures, once the transfer function is tabulated. Sets `usable` if the segments are
 * within a twentieth of a level of it. */
void imf_tone_fit_segments(imf_tone_constants *k);

IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_tone);
IMF_RAW_GPU_KERNEL(imf_tone_gpu);
IMF_END_C

#endif
