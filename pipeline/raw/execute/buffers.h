/* A developer's memory on both devices. It is kept from piece to piece and frame to frame. */
#ifndef IMF_PIPELINE_RAW_EXECUTE_BUFFERS_H
#define IMF_PIPELINE_RAW_EXECUTE_BUFFERS_H

#include "pipeline/raw/execute/piece.h"
#include "pipeline/runtime/buffer.h"

/* Starts zeroed. */
typedef struct {
    imf_buffer of[IMF_BUFFER_COUNT]; /* by imf_buffer_role */
} imf_piece_buffers;

bool imf_piece_buffers_suffice(const imf_piece_buffers *buffers, const imf_piece *piece,
                               imf_device device);
/* Makes a device's buffers large enough. One that is replaced loses its contents. */
imf_status imf_piece_buffers_reserve(imf_piece_buffers *buffers, const imf_piece *piece,
                                     imf_device device, imf_error *error);
/* Releases what earlier frames left, if with the piece's needs it would pass `memory`. */
void imf_piece_buffers_trim(imf_piece_buffers *buffers, const imf_piece *piece, size_t memory);
void imf_piece_buffers_free(imf_piece_buffers *buffers);

/* Where the output of group number `group` lies on a device. */
imf_planes imf_piece_buffers_planes(const imf_piece_buffers *buffers, const imf_chain *chain,
                                    const imf_piece *piece, int group, imf_device device);

#endif
