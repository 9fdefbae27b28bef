/* The autofocus stage: finds each pulse's error from the image, and forms the image without it. */
#ifndef IMF_PIPELINE_SAR_AUTOFOCUS_AUTOFOCUS_H
#define IMF_PIPELINE_SAR_AUTOFOCUS_AUTOFOCUS_H

#include "pipeline/sar/autofocus/estimate.h"
#include "pipeline/sar/form/form.h"
#include "pipeline/sar/setup/setup.h"

extern const imf_param imf_autofocus_params[];

typedef struct {
    imf_task *task;
    const imf_placement *placement; /* with no `auto` left */
    const imf_grid *grid;
    const imf_correction *correction;
    imf_error_model model;
    int most_rounds;
} imf_autofocus_request;

/* With the model and the rounds that the task's options give. */
imf_autofocus_request imf_autofocus_request_of(imf_task *task, const imf_placement *placement,
                                               const imf_grid *grid,
                                               const imf_correction *correction);

typedef struct {
    double entropy_before, entropy_after;
    imf_error_model model;
    int points, rounds;    /* the rounds that made the image sharper */
    imf_focus_doubt doubt; /* if there were none */
} imf_autofocus_result;

/* `image` is that of the correction's echoes, before and after. Both stay as they are unless the
 * image gets sharper. The report's `autofocus` rows get the kernels' time. */
imf_status imf_autofocus(const imf_autofocus_request *request, imf_radar_image *image,
                         imf_autofocus_result *result, imf_error *error);
/* How many points are followed; 0 if the memory budget has room for too few. */
int imf_autofocus_points(const imf_run *run, const imf_echoes *echoes, const imf_grid *grid);

/* The stage in `imform sar`. */

/* Checks the options and applies --correction. imf_correction_end must follow. */
imf_status imf_autofocus_prepare(const imf_task *task, imf_radar_setup *setup, imform_paths outputs,
                                 imf_correction *correction, imf_error *error);
void imf_autofocus_explain(const imf_run *run, const imf_radar_setup *setup, imf_text *text);
/* Runs the stage, reports on it and saves the correction. */
imf_status imf_autofocus_run(imf_task *task, const imf_placement *placement,
                             const imf_radar_setup *setup, const imf_correction *correction,
                             imf_radar_image *image, imf_error *error);
/* The work of the whole job, in formations, for `auto`. */
double imf_autofocus_formations(const imform_options *options);

#endif
