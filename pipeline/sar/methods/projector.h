/* A design's running sums on a device, and direct backprojection into them. */
#ifndef IMF_PIPELINE_SAR_METHODS_PROJECTOR_H
#define IMF_PIPELINE_SAR_METHODS_PROJECTOR_H

#include "pipeline/sar/design/design.h"

typedef struct {
    imf_queue *queue;
    imf_backprojection constants;
    imf_sums sums;
    double scale;
} imf_projector;

enum { IMF_USEFUL_SLICE_MEMORY = 256 << 20 }; /* more would take longer to allocate than it saves */

/* Bytes of running sums for one point in one slice. */
size_t imf_sum_bytes(bool keeps_residue, bool has_beams);

/* On the CPU the caller sets sums.image. On the GPU it makes as many slices as fill the device with
 * blocks of `block_pulses`, within `slice_memory` bytes. */
imf_status imf_projector_init(imf_projector *projector, const imf_design *design, imf_queue *queue,
                              size_t block_pulses, size_t slice_memory, imf_error *error);
imf_status imf_projector_clear(const imf_projector *projector, imf_error *error);
/* The block is on the device, and IMF_PROFILE_PADDING zeros must follow its last profile. `threads`
 * counts only on the CPU, where nothing fails. */
imf_status imf_projector_add(const imf_projector *projector, const imf_pulse_block *block,
                             int threads, imf_error *error);
/* Leaves the image at the start of sums.image. */
imf_status imf_projector_finish(const imf_projector *projector, imf_error *error);

#endif
