/* Turns the pieces of an image into bands of its products on the host. A piece on the GPU is
 * detected there, and only the products come back, one band while the band before is written. */
#ifndef IMF_PIPELINE_SAR_DETECT_BANDS_H
#define IMF_PIPELINE_SAR_DETECT_BANDS_H

#include "pipeline/sar/detect/fading.h"

/* Rows of one product. They are valid until the call returns, and follow those before. */
typedef struct {
    imf_product_kind kind;
    size_t first_row, rows;
    const void *data;
} imf_band;

typedef imf_status imf_band_fn(void *owner, const imf_band *band, imf_error *error);

/* Starts zeroed but for the first part, and keeps its buffers from piece to piece. */
typedef struct {
    const imf_task *task;
    const imf_product *products; /* IMF_PRODUCT_COUNT of them */
    imf_device detect_device;
    imf_band_fn *take;
    void *owner;
    imf_strip strip;

    imf_queue gpu;
    imf_buffer on_gpu[IMF_PRODUCT_COUNT], on_host[2][IMF_PRODUCT_COUNT];
    imf_fence arrived[2];
} imf_band_maker;

/* A piece must be whole layers, or a multiple of so many rows of one layer unless it ends that. */
size_t imf_products_row_multiple(const imf_product *products);
imf_status imf_bands_make(imf_band_maker *maker, const imf_formed_piece *piece, imf_error *error);
/* Frees the buffers, and leaves the first part as it is. */
void imf_band_maker_clear(imf_band_maker *maker);

#endif
