/* Image formation: streams echoes through the compress and backproject stages. */
#ifndef IMF_PIPELINE_SAR_FORM_H
#define IMF_PIPELINE_SAR_FORM_H

#include "pipeline/core/run.h"
#include "pipeline/sar/echoes.h"

extern const imf_stage imf_stage_compress, imf_stage_backproject;

typedef struct {
    imf_complex *host; /* [z][y][x] */
    /* The same image, if it was formed whole on the GPU; else NULL. It spares a stage that follows
     * there an upload. */
    imf_complex *device;
} imf_radar_image;

/* Roughly what formation costs on the run's CPU threads and on a GPU, for `auto`. */
void imf_form_estimate(const imf_run *run, const imf_echoes *echoes, const imf_grid *grid,
                       double *cpu_ms, double *gpu_ms);

/* For --explain: upsampling, tiles, arithmetic, blocks and memory. Reads no samples. */
imf_status imf_form_explain(imf_task *task, const imf_placement *placement,
                            const imf_echoes *echoes, const imf_grid *grid, imf_text *text,
                            imf_error *error);

/* Allocates and forms the image, divided by the sum of the weights. Records the rows for read,
 * compress, backproject and the copies, and reports progress. `placement` has no `auto` left. */
imf_status imf_form_image(imf_task *task, const imf_placement *placement, const imf_echoes *echoes,
                          const imf_grid *grid, imf_radar_image *image, imf_error *error);
/* Accepts a zeroed image. */
void imf_radar_image_free(imf_radar_image *image);

#endif
