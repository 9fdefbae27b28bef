/* Cuts a grid that is too large for a device into parts that follow each other in the image. */
#ifndef IMF_PIPELINE_SAR_FORM_PIECES_H
#define IMF_PIPELINE_SAR_FORM_PIECES_H

#include "base/radar.h"

/* The part that starts at point `first`, where the one before ended, and has at most `most_points`:
 * whole layers if one fits, else whole rows, else a part of a row. */
imf_grid imf_grid_piece(const imf_grid *grid, size_t first, size_t most_points);

/* The most points, up to `most_points`, for pieces of whole tiles. Unless `row_multiple` is 0, a
 * piece is a multiple of so many rows, even if that is more. */
size_t imf_piece_points(const imf_grid *grid, size_t most_points, size_t row_multiple);

#endif
