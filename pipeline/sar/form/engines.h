/* The two stages of a design, set up on a device. Blocks of pulses must be in its memory. */
#ifndef IMF_PIPELINE_SAR_FORM_ENGINES_H
#define IMF_PIPELINE_SAR_FORM_ENGINES_H

#include "pipeline/core/holdings.h"
#include "pipeline/sar/form/design.h"

typedef struct {
    const imf_gpu_stream *stream; /* NULL for the CPU */
    imf_isa isa;
    int threads;
    imf_holdings *holdings; /* which own the engine's buffers */
} imf_engine_site;

typedef struct {
    imf_engine_site site;
    imf_range_compression constants;
    float *scratch;
} imf_compressor;

imf_status imf_compressor_init(imf_compressor *compressor, const imf_design *design,
                               imf_engine_site site, imf_error *error);
imf_status imf_compressor_run(const imf_compressor *compressor, const imf_complex *samples,
                              size_t pulses, imf_complex *profiles, imf_error *error);

typedef struct {
    imf_engine_site site;
    imf_backprojection constants;
    imf_sums sums;
    double scale;
} imf_projector;

enum { IMF_USEFUL_SLICE_MEMORY = 256 << 20 }; /* more would take longer to allocate than it saves */

/* Bytes of running sums for one point in one slice. */
size_t imf_sum_bytes(bool keeps_residue, bool has_beams);

/* On the CPU it sums into `host_image`. On the GPU it makes as many slices as fill the device with
 * blocks of `block_pulses`, within `slice_memory` bytes. */
imf_status imf_projector_init(imf_projector *projector, const imf_design *design,
                              imf_engine_site site, imf_complex *host_image, size_t block_pulses,
                              size_t slice_memory, imf_error *error);
imf_status imf_projector_clear(const imf_projector *projector, imf_error *error);
/* IMF_PROFILE_PADDING zeros must follow the block's last profile. */
imf_status imf_projector_add(const imf_projector *projector, const imf_pulse_block *block,
                             imf_error *error);
/* Leaves the image at the start of sums.image. */
imf_status imf_projector_finish(const imf_projector *projector, imf_error *error);

#endif
