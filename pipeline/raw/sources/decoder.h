/* The state of one file's decoding. */
#ifndef IMF_PIPELINE_RAW_SOURCES_DECODER_H
#define IMF_PIPELINE_RAW_SOURCES_DECODER_H

#include "io/camera/dng.h"
#include "io/camera/dump.h"
#include "io/camera/unpacker.h"
#include "io/read/picture_reader.h"
#include "pipeline/raw/sources/decode.h"

typedef enum {
    IMF_SOURCE_DNG,
    IMF_SOURCE_LIBRAW,
    IMF_SOURCE_PICTURE,
    IMF_SOURCE_DUMP,
    IMF_SOURCE_ARRAY
} imf_input_file;

struct imf_decoder {
    const imf_run *run;
    imf_warnings warnings;
    imf_file file;
    imf_input_file source; /* of the samples */
    imf_raw_info info;
    const imf_raw_opcodes *opcodes;

    imf_dng dng; /* also open, for its metadata, when LibRaw unpacks a DNG */
    imf_unpacker libraw;
    imf_capture capture; /* LibRaw's, with our own reading over it */
    imf_loaded_picture picture;
    imf_dump_layout dump;
    imf_picture array; /* in the caller's memory */
};

/* Copies the mosaic out of a picture, which may hold it in three equal channels. */
imf_status imf_copy_mosaic(const imf_picture *picture, const imf_picture *samples,
                           imf_error *error);
/* Replaces samples that are not finite, and warns of them. */
void imf_repair_floats(const imf_raw_frame *frame, int threads, const imf_warnings *warnings);
/* For a file that may not record its white level: warns if the samples do not suit the white level.
 */
void imf_check_range(const imf_raw_frame *frame, bool white_given, const imf_warnings *warnings);
/* For any other: warns if a few of its rows show that the picture will be all white. */
void imf_check_not_blank(const imf_raw_frame *frame, const imf_warnings *warnings);
/* Warns of rows of zeros, as an interrupted copy leaves them. It looks at every 16th. */
void imf_check_for_gaps(const imf_raw_frame *frame, const imf_warnings *warnings);

#endif
