/* Frames that a TIFF file keeps under a single directory, where libtiff sees only the first. */
#ifndef IMF_IO_READ_TIFF_STACK_H
#define IMF_IO_READ_TIFF_STACK_H

#include <tiffio.h>

#include "base/types.h"

typedef struct {
    uint64_t frames; /* 1 for an ordinary directory */
    /* Frames can be read if they are slices of tiles, or follow each other this many bytes apart.
     */
    bool in_tiles;
    uint64_t step;
} imf_tiff_stack;

/* Knows ImageDepth, ImageJ's and tifffile's descriptions, and MetaMorph's STK. The last three count
 * all the frames of a file, so they mean a stack only if the file has no other page. */
imf_tiff_stack imf_tiff_stack_of(TIFF *tiff, bool only_page);

#endif
