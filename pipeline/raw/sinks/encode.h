/* The encode stage: what kind of file the options ask for. */
#ifndef IMF_PIPELINE_RAW_SINKS_ENCODE_H
#define IMF_PIPELINE_RAW_SINKS_ENCODE_H

#include "pipeline/raw/sinks/sink.h"

extern const imf_stage imf_stage_encode;

/* In the order of --metadata's choices. */
typedef enum { IMF_METADATA_ALL, IMF_METADATA_NO_LOCATION, IMF_METADATA_NONE } imf_metadata_level;

typedef struct {
    const imf_raw_sink *sink; /* the file format; NULL if no file is written */
    imf_encoding encoding;    /* without a capture, and for one thread */
    imf_sample_type type;
    imf_metadata_level metadata;
    uint64_t options_hash; /* see fingerprint.h */
} imf_output_kind;

/* Whether the name ends as a picture's does, in a format that can be written or not. */
bool imf_names_picture(const char *path);
/* `file` is the one output, or NULL for a directory. Refuses options that contradict each other. */
imf_status imf_output_kind_read(imf_run *run, const char *file, imf_output_kind *kind,
                                imf_error *error);
/* NULL if there is no file, or its format and compression have no GPU version. */
const imf_gpu_encoder *imf_output_gpu_encoder(const imf_output_kind *kind);
/* The encoding for one picture. It may point to `capture`, from which it may remove the place. */
imf_encoding imf_output_encoding(const imf_output_kind *kind, imf_capture *capture);
/* What that picture gets of its frame's EXIF and XMP. The caller frees `chosen->xmp`. */
imf_status imf_output_metadata(const imf_output_kind *kind, imf_task *task,
                               const imf_raw_frame *frame, const imf_picture_format *format,
                               imf_picture_metadata *chosen, imf_error *error);
/* One line, for --explain. */
void imf_output_describe(const imf_output_kind *kind, imf_text *text);

#endif
