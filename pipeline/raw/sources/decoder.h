/* The state of one file's decoding, and the sources that read camera frames. A source is its own
 * file and one line in the table in decode.c. */
#ifndef IMF_PIPELINE_RAW_SOURCES_DECODER_H
#define IMF_PIPELINE_RAW_SOURCES_DECODER_H

#include "io/camera/dng.h"
#include "io/camera/signature.h"
#include "pipeline/raw/sources/decode.h"
#include "pipeline/raw/sources/decode_options.h"

typedef struct {
    bool (*claims)(const imf_decoder *d); /* NULL claims all that earlier sources leave */
    /* Sets d->info, or hands the input over with imf_decoder_open_as. */
    imf_status (*open)(imf_decoder *d, imf_error *error);
    imf_status (*read)(imf_decoder *d, int threads, const imf_picture *samples, imf_error *error);
    void (*describe)(const imf_decoder *d, imf_text *text); /* the format, for `imform info` */
    /* May be NULL. It frees what only reading needs, and may be called twice. */
    void (*release)(imf_decoder *d);
    size_t state_size;
} imf_raw_source;

extern const imf_raw_source imf_raw_source_array, imf_raw_source_dump, imf_raw_source_dng,
    imf_raw_source_picture, imf_raw_source_libraw;

struct imf_decoder {
    const imf_run *run;
    imf_warnings warnings;
    const char *path;          /* this and `array` last only while the source opens */
    const imform_array *array; /* NULL for a file */
    imf_file file;
    imf_signature signature;

    const imf_raw_source *source;
    void *state; /* the source's own, which starts zeroed */
    imf_raw_info info;
    bool white_guessed; /* the input does not record its white level */
    const imf_raw_opcodes *opcodes;
    imf_dng dng; /* also open, for its metadata, when LibRaw unpacks a DNG */
};

/* Makes `source` the decoder's, in place of any other, and opens it. */
imf_status imf_decoder_open_as(imf_decoder *d, const imf_raw_source *source, imf_error *error);
/* Fails without --cfa. `what` follows "is". */
imf_status imf_require_pattern(const imform_options *options, const char *what, imf_error *error);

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
