/* A developer's memory on both devices. It is kept from piece to piece and frame to frame. */
#ifndef IMF_PIPELINE_RAW_EXECUTE_BUFFERS_H
#define IMF_PIPELINE_RAW_EXECUTE_BUFFERS_H

#include "pipeline/raw/execute/piece.h"

/* Starts zeroed. */
typedef struct {
    void *data[IMF_BUFFER_COUNT];
    size_t bytes[IMF_BUFFER_COUNT];
} imf_buffers;

bool imf_buffers_suffice(const imf_buffers *buffers, const imf_piece *piece, imf_device device);
/* Makes a device's buffers large enough. One that is replaced loses its contents. */
imf_status imf_buffers_reserve(imf_buffers *buffers, const imf_piece *piece, imf_device device,
                               imf_error *error);
/* Releases what earlier frames left, if with the piece's needs it would pass `memory`. */
void imf_buffers_trim(imf_buffers *buffers, const imf_piece *piece, size_t memory);
void imf_buffers_free(imf_buffers *buffers);

/* Where the output of group number `group` lies on a device. */
imf_planes imf_buffers_planes(const imf_buffers *buffers, const imf_chain *chain,
                              const imf_piece *piece, int group, imf_device device);

#endif
