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
    /* Sets d->info and perhaps d->coded, or hands the input over with imf_decoder_open_as. */
    imf_status (*open)(imf_decoder *d, imf_error *error);
    imf_status (*read)(imf_decoder *d, int threads, const imf_picture *samples, imf_error *error);
    void (*describe)(const imf_decoder *d, imf_text *text); /* the format, for `imform info` */
    /* May be NULL. It frees what only reading needs, and may be called twice. */
    void (*release)(imf_decoder *d);
    size_t state_size;
    /* May be NULL. It reads the file again by other means than d->coded, and raises `difference` to
     * the largest in the samples or in the levels of `info`. */
    imf_status (*judge)(imf_decoder *d, const imf_picture *samples, const imf_raw_info *info,
                        int *difference, imf_error *error);
} imf_raw_source;

extern const imf_raw_source imf_raw_source_array, imf_raw_source_npy, imf_raw_source_dump,
    imf_raw_source_dng, imf_raw_source_picture, imf_raw_source_libraw;

/* In the order of the choices of --decoder. */
typedef enum { IMF_DECODER_AUTO, IMF_DECODER_LIBRAW, IMF_DECODER_OWN } imf_decoder_choice;

struct imf_decoder {
    const imf_run *run;
    imf_warnings warnings;
    const char *path;
    const imform_array *array; /* NULL for a file; it lasts only while the source opens */
    int64_t frame, frames;     /* the one to read; how many there are, which starts as 1 */
    imf_file file;
    imf_signature signature;

    const imf_raw_source *source;
    void *state;                 /* the source's own, which starts zeroed */
    imf_raw_info info, recorded; /* the second is without the options */
    uint64_t zero_bytes; /* in long runs among the stored samples, if the source counts them */
    bool white_guessed;  /* the input does not record its white level */
    const imf_raw_opcodes *opcodes;
    struct imf_metadata *metadata; /* NULL unless it is a camera's file */
    imf_dng dng;                   /* also open, for its metadata, when LibRaw unpacks a DNG */

    imf_coded_frame *coded; /* if the source sets it, either device unpacks it in place of `read` */
    imf_file loaded;        /* once its bytes are in memory, its streams' offsets lead there */
    imf_decode_check check;
    imf_text format;
};

/* Makes `source` the decoder's, in place of any other, and opens it. */
imf_status imf_decoder_open_as(imf_decoder *d, const imf_raw_source *source, imf_error *error);
/* Sets d->frames, and warns of several unless one of them was chosen. */
void imf_count_frames(imf_decoder *d, int64_t frames);
/* Fails without --cfa. `what` follows "is". */
imf_status imf_require_pattern(const imform_options *options, const char *what, imf_error *error);

/* Unpacks d->coded, and sets any black level that its masks give. `rows` may be NULL. It gets the
 * GPU's summary of each row, or NULL on the CPU. */
imf_status imf_unpack_coded(const imf_decoder *d, imf_queue *queue, imf_decode_scratch *scratch,
                            const imf_picture *samples, imf_raw_info *info,
                            const imf_row_summary **rows, imf_error *error);
/* Sets d->check for what that has unpacked. */
imf_status imf_verify_coded(imf_decoder *d, imf_queue *queue, const imf_picture *samples,
                            imf_error *error);

/* Copies the mosaic out of a picture, which may hold it in three equal channels. */
imf_status imf_copy_mosaic(const imf_picture *picture, const imf_picture *samples,
                           imf_error *error);
/* Replaces samples that are not finite, and warns of them. */
void imf_repair_floats(const imf_raw_frame *frame, int threads, const imf_warnings *warnings);
/* Warns if the samples do not suit the white level, and of rows of zeros, as an interrupted copy
 * leaves them. For samples on the GPU, `rows` summarizes them. */
void imf_check_samples(const imf_decoder *d, const imf_raw_frame *frame,
                       const imf_row_summary *rows);

#endif
