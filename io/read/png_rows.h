/* The pixels of an ordinary PNG: 8 or 16 bits, no palette, not interlaced. With ISA-L and vectors
 * they take half to two thirds of the time that libpng and zlib need; see docs/architecture.md. */
#ifndef IMF_IO_READ_PNG_ROWS_H
#define IMF_IO_READ_PNG_ROWS_H

#include "io/file_reader.h"

/* `offset` is that of the first IDAT chunk. Both kinds of checksum are verified. */
imf_status imf_png_read_rows(const imf_file *file, uint64_t offset, const imf_picture *picture,
                             imf_error *error);

#endif
