/* What is made of the formed image for its sinks, and the options of the detect stage: looks, and
 * the display's scale. */
#ifndef IMF_PIPELINE_SAR_DETECT_DETECT_H
#define IMF_PIPELINE_SAR_DETECT_DETECT_H

#include "kernels/sar/detect.h"
#include "pipeline/sar/form/form.h"

extern const imf_param imf_detect_params[];

typedef enum {
    IMF_COMPLEX_VALUES, /* imf_complex, for every point */
    IMF_MAGNITUDES,     /* float */
    IMF_LEVELS,         /* uint16_t; see kernels/sar/detect.h */
    IMF_PRODUCT_COUNT
} imf_product_kind;

/* Its rows are counted through all layers, with y ascending. A list of voxels has one in each row.
 */
typedef struct {
    bool wanted;
    int looks[2];     /* the pixels along x and y whose power is averaged */
    imf_axis axes[3]; /* of the results, each at the middle of its looks */
} imf_product;

static inline size_t imf_product_row_bytes(const imf_product *products, imf_product_kind kind) {
    static const size_t sizes[] = {sizeof(imf_complex), sizeof(float), sizeof(uint16_t)};
    return products[kind].axes[0].count * sizes[kind];
}

/* Sets all of the products but `wanted`. If the grid's step is automatic and --looks is not given,
 * the levels get as many looks as bring them to a size that can be viewed. */
void imf_products_lay_out(const imform_options *options, const imf_grid *layout, bool automatic,
                          imf_product products[IMF_PRODUCT_COUNT]);
/* Refuses more looks than the grid has pixels. */
imf_status imf_detect_check(const imform_options *options, const imf_grid *layout,
                            imf_error *error);

/* A whole image's results. */
typedef struct {
    imf_axis axes[3];
    uint16_t *levels;  /* [z][y][x] */
    float *magnitudes; /* NULL unless they were asked for */
} imf_detected;

/* Detects an image that is held whole. imf_detected_free must follow, even after a failure. */
imf_status imf_detect(imf_task *task, imf_device device, const imf_grid *layout,
                      const imf_radar_image *image, bool magnitudes, imf_detected *detected,
                      imf_error *error);
/* Accepts a zeroed result. */
void imf_detected_free(imf_detected *detected);

/* The decibels that a picture shows as its darkest and its brightest colour. */
typedef struct {
    double black, white;
} imf_display;

/* From the options, and what they leave open from the `histogram` of IMF_LEVEL_COUNT levels. */
imf_display imf_choose_display(const imform_options *options, const size_t *histogram);

static inline double imf_level_db(size_t level) {
    return ((double)level - IMF_LEVEL_OF_ONE) / IMF_LEVELS_PER_DB;
}

#endif
