/* A picture is made in pieces that fit the memory budget. A piece passes through every group before
 * the next one starts, and between groups it lies in float planes. */
#ifndef IMF_PIPELINE_RAW_EXECUTE_PIECE_H
#define IMF_PIPELINE_RAW_EXECUTE_PIECE_H

#include "pipeline/raw/execute/cpu.h"

typedef enum {
    IMF_HOST_PLANES, /* two, used in turn */
    IMF_HOST_WORKSPACE = IMF_HOST_PLANES + 2,
    IMF_GPU_PLANES, /* two; from here on they are the GPU's */
    IMF_GPU_SCRATCH = IMF_GPU_PLANES + 2,
    IMF_GPU_SAMPLES,
    IMF_GPU_PICTURE,
    IMF_GPU_TABLES,
    IMF_BUFFER_COUNT
} imf_buffer_role;

typedef struct {
    imf_rect window; /* of the last step's pixels; on the GPU a little more than was asked for */
    imf_windows windows;
    imf_cpu_tiles tiles[IMF_MAX_STAGES]; /* of each group on the CPU */
    size_t bytes[IMF_BUFFER_COUNT];
} imf_piece;

/* `part` is a rectangle of the upright picture. */
void imf_piece_lay_out(imf_piece *piece, const imf_chain *chain, imf_rect part,
                       const imf_cpu_limits *limits);
size_t imf_piece_bytes(const size_t bytes[IMF_BUFFER_COUNT], imf_device device);

/* The largest piece that keeps within `memory` bytes on each device, as a part in the middle of the
 * picture, and its layout. */
imf_status imf_piece_choose(const imf_chain *chain, const imf_cpu_limits *limits, size_t memory,
                            imf_rect *part, imf_piece *piece, imf_error *error);

/* The buffer that holds the output of group number `group` on a device. */
static inline imf_buffer_role imf_planes_role(imf_device device, int group) {
    return (device == IMF_GPU ? IMF_GPU_PLANES : IMF_HOST_PLANES) + group % 2;
}

/* On the GPU, rows and tables start at multiples of this many bytes. */
enum { IMF_GPU_ALIGNMENT = 128 };

/* With room to shift the rows, so that blocks can be loaded whole. */
static inline size_t imf_gpu_samples_stride(const imf_raw_samples *samples) {
    const size_t pixel = samples->channels * imf_sample_size(samples->type);
    return IMF_ROUND_UP((samples->rect.width + IMF_FUSED_BLOCK) * pixel, IMF_GPU_ALIGNMENT);
}

static inline size_t imf_gpu_picture_stride(const imf_chain *chain, imf_rect window) {
    const size_t row = imf_chain_turned(chain, window).width * imf_chain_pixel_size(chain);
    return IMF_ROUND_UP(row, IMF_GPU_ALIGNMENT);
}

#endif
