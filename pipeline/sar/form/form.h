/* Image formation: fits the job into the memory budget, and forms the image piece by piece, each in
 * one pass over the pulses. Placements have no `auto` left. */
#ifndef IMF_PIPELINE_SAR_FORM_FORM_H
#define IMF_PIPELINE_SAR_FORM_FORM_H

#include "pipeline/sar/form/executor.h"
#include "pipeline/sar/methods/gather.h"

typedef struct {
    imf_complex *host; /* [z][y][x] */
    /* The same image, if it was formed whole on the GPU. It spares a stage that follows there an
     * upload. */
    imf_buffer gpu;
} imf_radar_image;

/* Accepts a zeroed image. */
void imf_radar_image_free(imf_radar_image *image);

/* What the run's options and a placement ask of a design. */
imf_design_request imf_design_request_of(const imf_run *run, const imf_placement *placement);
/* Roughly what formation costs on the run's CPU threads and on a GPU, for `auto`. */
void imf_form_estimate(const imf_run *run, const imf_echoes *echoes, const imf_grid *grid,
                       double *cpu_ms, double *gpu_ms);

/* One geometry on its devices. It keeps its pass and its buffers from image to image. */
typedef struct imf_formation imf_formation;

/* Where the pieces of an image go. */
typedef struct {
    /* The grid's points in the shape by which they are cut; see imf_piece_points. */
    const imf_grid *layout;
    size_t row_multiple;
    bool held_whole; /* on the host, so that the CPU gains nothing from pieces */
    /* The piece is valid until this returns, and follows the one before. */
    imf_status (*take)(void *owner, const imf_formed_piece *piece, imf_error *error);
    void *owner;
} imf_piece_taker;

/* The task, the echoes and the grid must outlive it. imf_formation_destroy must follow, even if
 * this fails. */
imf_status imf_formation_create(imf_formation **formation, const imf_task *task,
                                const imf_placement *placement, const imf_echoes *echoes,
                                const imf_grid *grid, const imf_piece_taker *taker,
                                imf_error *error);
/* Accepts NULL. */
void imf_formation_destroy(imf_formation *formation);
/* For --explain: upsampling, tiles, arithmetic, blocks and memory. Reads no samples. */
imf_status imf_formation_explain(imf_formation *formation, imf_text *text, imf_error *error);
/* Forms the image, divided by the sum of the weights. The CPU forms it in `image`, unless that is
 * NULL. Records its rows and reports progress. Between calls the samples
 * may change, but not whether they are on the GPU. After a failure it can only be destroyed. */
imf_status imf_formation_run(imf_formation *formation, imf_complex *image, imf_error *error);

/* Allocates and forms one image. */
imf_status imf_form_image(const imf_task *task, const imf_placement *placement,
                          const imf_echoes *echoes, const imf_grid *grid, imf_radar_image *image,
                          imf_error *error);
/* One pass that cuts chips. The report gets a formation's rows, with the cutting as `backproject`.
 */
imf_status imf_gather(const imf_task *task, imf_gathering *gathering, imf_error *error);

/* A piece of the image, with all that another process needs to plan it in just the same way. */
typedef struct {
    imf_placement placement;
    size_t host_memory, gpu_memory; /* for the pass */
    size_t first_point, most_points;
    imf_progress_span progress;
} imf_image_piece;

/* Plans by --method, or directly if that refuses. imf_pass_free must follow, even if this fails. */
imf_status imf_piece_plan(imf_pass *pass, const imf_task *task, const imf_image_piece *piece,
                          const imf_echoes *echoes, const imf_grid *grid, imf_error *error);

/* Set in a run, it forms the pieces of one image in place of this process alone. */
typedef struct imf_piece_delegate {
    const imf_echoes *echoes;
    const imf_grid *grid;
    imf_status (*form)(void *owner, const imf_task *task, const imf_image_piece *piece,
                       imf_complex *image, imf_error *error);
    void (*describe)(const imf_pass *pass, int ranks, imf_text *text);
    void *owner;
} imf_piece_delegate;

#endif
