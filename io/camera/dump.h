/* Bare sensor dumps: rows of samples with no header that tells their layout. */
#ifndef IMF_IO_CAMERA_DUMP_H
#define IMF_IO_CAMERA_DUMP_H

#include "io/file_reader.h"

/* In the order of IMF_PACKING_NAMES. */
typedef enum {
    IMF_PACKING_U8,
    IMF_PACKING_U16LE,
    IMF_PACKING_U16BE,
    IMF_PACKING_MIPI10,
    IMF_PACKING_MIPI12,
    IMF_PACKING_MIPI14,
    IMF_PACKING_PISP1,
    IMF_PACKING_UNKNOWN
} imf_packing;

#define IMF_PACKING_NAMES "u8|u16le|u16be|mipi10|mipi12|mipi14|pisp1"

typedef struct {
    int width, height;
    imf_packing packing;
    uint64_t stride, offset; /* bytes; a stride of 0 means no padding */
    int64_t frames;          /* how many the file holds, once it has been fitted */
} imf_dump_layout;

const char *imf_packing_name(imf_packing packing);
int imf_packing_bits(imf_packing packing);

/* From one frame to the next. The packing must be known. */
uint64_t imf_dump_frame_bytes(const imf_dump_layout *layout);
/* Whether the layout, in some packing if it names none, takes up the file exactly with one frame
 * or, if it names one, with several. */
bool imf_dump_fills(const imf_dump_layout *layout, const imf_file *file);
/* Checks the layout against the file, and fills in the stride, and the packing if the file's size
 * leaves no doubt. Then moves the offset to `frame`. If that is negative, the file is expected to
 * hold one. */
imf_status imf_dump_fit(imf_dump_layout *layout, const imf_file *file, int64_t frame,
                        const imf_warnings *warnings, imf_error *error);
/* Fails with a message that suggests layouts of the file's size. Of `given` it heeds the packing
 * and the offset. */
imf_status imf_dump_fail_without_layout(const imf_dump_layout *given, const imf_file *file,
                                        imf_error *error);
imf_status imf_dump_read(const imf_dump_layout *layout, const imf_file *file,
                         const imf_picture *samples, imf_error *error);

#endif
