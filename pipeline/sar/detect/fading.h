/* Dims the ends of a strip. A pixel there is the mean of few pulses, so a target keeps its value,
 * but noise and clutter rise as one over their count, and would pass for signal. */
#ifndef IMF_PIPELINE_SAR_DETECT_FADING_H
#define IMF_PIPELINE_SAR_DETECT_FADING_H

#include "pipeline/sar/detect/detect.h"

typedef struct {
    const imf_echoes
        *echoes;          /* NULL unless the pixels of a straight track have their own apertures */
    const imf_grid *grid; /* in the pulses' frame */
    size_t first, last;   /* the valid pulses at the track's ends */
    double heard[2];      /* the ranges d from which any echo was recorded; may be infinite */
} imf_strip;

/* Takes rows of magnitudes or levels. The power of levels is multiplied by the share of the longest
 * aperture that a pixel has, which keeps the background even. Magnitudes are measured, and so stay
 * as they are down to half of it. Ground beyond the ranges heard becomes 0. */
void imf_fade_strip_ends(const imf_strip *strip, const imf_product *products, imf_product_kind kind,
                         size_t first_row, size_t rows, void *data, int threads);

#endif
