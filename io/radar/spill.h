/* A nameless temporary file for unpacked data, so that it can be read in any order without being
 * held in memory. It lies in TMPDIR, else in /var/tmp, and goes when it is closed. */
#ifndef IMF_IO_RADAR_SPILL_H
#define IMF_IO_RADAR_SPILL_H

#include "io/file_reader.h"

/* Creates the file if `spill` is zeroed, and lets it grow. imf_file_close releases it. */
imf_status imf_spill_write(imf_file *spill, uint64_t offset, const void *bytes, size_t size,
                           imf_error *error);

/* A deflated stream in a file. */
typedef struct {
    uint64_t offset, size, most_bytes; /* the last once it is unpacked */
    bool bare;                         /* it lacks zlib's header and checksum, as in a ZIP file */
    uint32_t checksum;                 /* is set to the CRC-32 of what a bare one held */
} imf_deflated;

/* Appends what the stream holds. */
imf_status imf_spill_inflate(imf_file *spill, const imf_file *file, imf_deflated *packed,
                             imf_error *error);

#endif
