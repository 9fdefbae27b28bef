/* What a comparison found, and the ways to tell it. */
#ifndef IMF_PIPELINE_COMPARE_FIGURES_H
#define IMF_PIPELINE_COMPARE_FIGURES_H

#include <jansson.h>

#include "pipeline/compare/operand.h"
#include "pipeline/core/options.h"

/* The tolerances between devices. */
#define IMF_PICTURE_TOLERANCE_LEVELS 1 /* of 8 bits, for any sample */
#define IMF_DATA_TOLERANCE_DB (-39.0)  /* difference energy over the reference's */

typedef struct {
    size_t x, y, z;
    int channel;
    double a[2], b[2]; /* with the imaginary part, if there is one */
} imf_worst_pixel;

/* Differences are in B's units. A figure that does not apply is NaN. Where pixels are invalid or
 * sizes differ, the difference is infinite. */
typedef struct {
    const char *a, *b; /* paths; one is NULL for a file without a partner */
    imf_operand_phrase a_form, b_form;
    bool measured; /* the sizes agree, and what follows is set */
    bool is_picture, is_complex, has_pages, profiles_differ;
    bool is_boolean; /* either side is, and so no difference is allowed by default */
    int channels;
    uint64_t pixels, differing, invalid;
    double peak;    /* full scale, or for data the largest magnitude in B */
    double allowed; /* a picture's default tolerance */
    double max_abs, mean_abs, psnr_db, error_db;
    double ssim, delta_e_mean, delta_e_max;
    double coherence, phase_rms_deg, phase_offset_deg;
    imf_worst_pixel worst;

    bool within;
    char verdict[320];
} imf_figures;

/* Those of a pair that has not been measured. */
imf_figures imf_figures_unmeasured(const char *a, const char *b);
/* `is_picture` must be set. `page_height` is pair->height unless there are pages. */
void imf_figures_derive(imf_figures *figures, const imf_pair *pair, const imf_measures *total,
                        size_t page_height);
/* Sets `within` and the verdict of measured figures. */
void imf_figures_judge(imf_figures *figures, const imform_options *options);

json_t *imf_figures_json(const imf_figures *figures);
void imf_figures_write(const imf_figures *figures, imf_text *text);
/* The same for the files of two directories. */
json_t *imf_figures_list_json(const imf_figures *list, size_t count);
void imf_figures_list_write(const imf_figures *list, size_t count, imf_text *text);

#endif
