/* Chips: the bins of each pulse's range profile around a few points. They hold all that autofocus
 * needs to try other tracks and other places for the points, without reading the pulses again. */
#ifndef IMF_KERNELS_SAR_AUTOFOCUS_CHIPS_H
#define IMF_KERNELS_SAR_AUTOFOCUS_CHIPS_H

#include "kernels/sar/backproject/backproject.h"

enum {
    IMF_CHIP_TAPS = 32,
    IMF_CHIP_CENTRE = IMF_CHIP_TAPS / 2 - 1, /* the tap at or below the point */
    IMF_MOST_CHIP_POINTS = 64
};

typedef struct {
    imf_complex taps[IMF_CHIP_TAPS];
    float position; /* of the point, in taps */
    float gain;     /* that the taps were given; 0 if the pulse is invalid or misses the point */
} imf_chip;

typedef struct {
    double points[IMF_MOST_CHIP_POINTS][3];
    int count;
    float gain;
    imf_chip *chips; /* [point][pulse], in the memory of the device that cuts them */
    size_t stride;   /* chips from one point to the next */
} imf_chip_cutting;

IMF_BEGIN_C
void imf_cut_chips_cpu(const imf_backprojection *constants, const imf_pulse_block *block,
                       const imf_chip_cutting *cutting, int threads);
IMF_CUDA_FUNCTION(imf_status imf_cut_chips_gpu(const imf_backprojection *constants,
                                               const imf_pulse_block *block,
                                               const imf_chip_cutting *cutting,
                                               const imf_gpu_stream *stream, imf_error *error));
IMF_END_C

#endif
