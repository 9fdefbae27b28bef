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

/* What lets another rank of a team plan a piece of the image just as the leader does. */
typedef struct {
    imf_device compress_device, backproject_device;
    size_t block_memory, gpu_memory;
    size_t first_point, most_points;
} imf_piece_order;

/* A follower's part in the leader's imf_form_image; see crew/crew.h. */
imf_status imf_form_ordered_piece(imf_task *task, const imf_piece_order *order,
                                  const imf_echoes *echoes, const imf_grid *grid, imf_error *error);

/* What forming one image from a geometry leaves for the next. */
typedef struct imf_formation imf_formation;

typedef struct {
    const imf_complex *gpu_samples; /* see imf_execution */
    imf_complex *image;
} imf_radar_frame;

/* Like imf_form_image, into the caller's image. `*kept` starts as NULL. While it is not, the other
 * arguments but `frame` must stay the same, and so must whether there are gpu_samples. */
imf_status imf_form_frame(imf_formation **kept, imf_task *task, const imf_placement *placement,
                          const imf_echoes *echoes, const imf_grid *grid, imf_radar_frame frame,
                          imf_error *error);
/* Accepts NULL in `*kept`, and leaves it. */
void imf_formation_drop(imf_formation **kept);

#endif
