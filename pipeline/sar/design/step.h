/* A stage that works on blocks of pulses, on their way from the source to a method. */
#ifndef IMF_PIPELINE_SAR_DESIGN_STEP_H
#define IMF_PIPELINE_SAR_DESIGN_STEP_H

#include "pipeline/runtime/queue.h"

struct imf_design;

typedef struct {
    /* Whether the options ask for it. NULL means always. */
    bool (*is_wanted)(const imform_options *options);
    /* Sets it up on the queue's device. `state` has `state_bytes` of zeros, and any other memory
     * comes from the queue. */
    imf_status (*begin)(void *state, const struct imf_design *design, imf_queue *queue,
                        imf_error *error);
    /* Both blocks are in that device's memory. A rehearsal has no pulses. */
    imf_status (*run)(const void *state, const imf_complex *in, size_t pulses, imf_complex *out,
                      imf_error *error);
    size_t state_bytes;
} imf_pulse_kernel;

typedef struct {
    const char *name; /* of its row in the report */
    const imf_pulse_kernel *kernel;
    imf_device device;
} imf_pulse_step;

enum { IMF_MOST_SAMPLE_STEPS = 3 };

/* The steps before range compression, which turn samples into as many other samples. */
typedef struct {
    imf_pulse_step items[IMF_MOST_SAMPLE_STEPS];
    int count;
} imf_sample_steps;

#endif
