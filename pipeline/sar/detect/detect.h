/* The detect stage: looks, magnitudes, decibels and the display's scale. */
#ifndef IMF_PIPELINE_SAR_DETECT_DETECT_H
#define IMF_PIPELINE_SAR_DETECT_DETECT_H

#include "kernels/sar/detect.h"
#include "pipeline/sar/form/form.h"

extern const imf_param imf_detect_params[];

typedef struct {
    imf_axis axes[3];  /* of the results, each at the middle of its looks */
    uint16_t *levels;  /* [z][y][x]; see kernels/sar/detect.h */
    float *magnitudes; /* NULL unless they were asked for */
} imf_detected;

/* Refuses more looks than the grid has pixels. */
imf_status imf_detect_check(const imform_options *options, const imf_grid *layout,
                            imf_error *error);
/* imf_detected_free must follow, even after a failure. */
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
