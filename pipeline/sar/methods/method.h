/* A method is what becomes of the range profiles in a pass over the pulses: direct or factorized
 * backprojection, or the gathering of chips for autofocus. See docs/stages.md. */
#ifndef IMF_PIPELINE_SAR_METHODS_METHOD_H
#define IMF_PIPELINE_SAR_METHODS_METHOD_H

#include "pipeline/sar/design/route.h"
#include "pipeline/sar/methods/projector.h"

typedef struct {
    const imf_task *task; /* gets the time of planning */
    imf_design_request design;
    size_t host_memory, gpu_memory; /* for the blocks, and for the method's own buffers */
    bool even_if_slower;            /* A method is not to refuse because another would be faster. */
    void *argument;                 /* for a method that needs more than a grid */
} imf_pass_request;

/* A pass as its method planned it. */
typedef struct {
    const struct imf_method *method;
    const char *refusal; /* NULL, or why the method that was asked for does not suit */
    const imf_design *design;
    imf_blocking blocking;
    size_t slice_memory; /* bytes of the GPU's that copies of the running sums may take */
    int merge_levels;    /* 0 unless pulses are merged, and tiles share that work */
    void *detail;        /* the method's own */

    /* A rank of a team narrows a copy of the pass to its share. */
    size_t first_pulse; /* among those that were planned for, the design's first */
    size_t points;      /* of the design's grid, those that lie in its tiles */
} imf_pass;

/* A pass, set up on a device. */
typedef struct {
    const imf_pass *pass;
    imf_queue *queue;
    imf_projector projector; /* of a method that forms an image */
    void *own;               /* `state_bytes` of the method's own */
} imf_pass_state;

typedef struct imf_method {
    const char *name;
    /* Fills in the pass from the geometry alone. A refusal is no failure. */
    imf_status (*plan)(imf_pass *pass, const imf_pass_request *request, const imf_echoes *echoes,
                       const imf_grid *grid, imf_error *error);
    /* Frees what `detail` points to. */
    void (*release)(void *detail);
    /* For --explain; NULL for a method that forms no image. */
    void (*describe)(const imf_pass *pass, imf_text *text);
    /* Takes its memory from the state's queue. */
    imf_status (*begin)(imf_pass_state *state, imf_error *error);
    /* Queues and times the work on a block, which is on the device and starts at the design's pulse
     * `first`. A rehearsal has no pulses. */
    imf_status (*add)(imf_pass_state *state, const imf_pulse_block *block, size_t first,
                      imf_error *error);
    size_t detail_bytes, state_bytes; /* Both start as zeros. */
} imf_method;

extern const imf_method imf_method_direct, imf_method_factorized, imf_method_gather;

/* Plans a pass by the method of this name. imf_pass_free must follow, even if this fails. */
imf_status imf_pass_plan(imf_pass *pass, const char *method, const imf_pass_request *request,
                         const imf_echoes *echoes, const imf_grid *grid, imf_error *error);
/* Accepts a zeroed pass. */
void imf_pass_free(imf_pass *pass);

/* The report's measure of so many pulses. */
static inline imf_work imf_pass_work(const imf_pass *pass, size_t pulses) {
    return (imf_work){"backproject", (double)pass->points * (double)pulses, "bp"};
}

#endif
