/* PNG's row filters, which replace each byte by its difference from a prediction. */
#ifndef IMF_IO_ENCODE_PNG_FILTER_H
#define IMF_IO_ENCODE_PNG_FILTER_H

#include "base/types.h"

/* The values are those in the file. */
typedef enum {
    IMF_FILTER_NONE,
    IMF_FILTER_SUB,
    IMF_FILTER_UP,
    IMF_FILTER_AVERAGE,
    IMF_FILTER_PAETH
} imf_png_filter;

typedef struct {
    const uint8_t *bytes, *above; /* `above` is all zeros for the first row */
    size_t size, pixel_size;
} imf_png_row;

void imf_png_filter_row(imf_png_filter filter, const imf_png_row *row, uint8_t *target);
/* The filter that leaves the smallest differences or, if `thorough`, those of least entropy.
 * Overwrites row->size bytes of `scratch`. */
imf_png_filter imf_png_choose_filter(const imf_png_row *row, bool thorough, uint8_t *scratch);

#endif
