/* Finds an image that is blank or not finite, from its pieces where they lie. */
#ifndef IMF_PIPELINE_SAR_FORM_SOUNDNESS_H
#define IMF_PIPELINE_SAR_FORM_SOUNDNESS_H

#include "pipeline/sar/form/executor.h"

/* Starts zeroed, and keeps its buffer. */
typedef struct {
    bool lit;
    size_t spoilt, points;
    imf_buffer peak; /* on the GPU */
} imf_soundness;

/* A piece that starts at point 0 begins a new image. */
imf_status imf_soundness_add(imf_soundness *soundness, const imf_formed_piece *piece, int threads,
                             imf_error *error);
void imf_soundness_warn(const imf_soundness *soundness, imf_task *task);

#endif
