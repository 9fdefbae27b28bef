/* A picture records two hashes, of its source and of the options that formed it, so that a later
 * batch can tell whether a picture that is there is the one that it would make. Neither holds a
 * name, a path or a time. */
#ifndef IMF_PIPELINE_RAW_SINKS_FINGERPRINT_H
#define IMF_PIPELINE_RAW_SINKS_FINGERPRINT_H

#include "pipeline/raw/sinks/encode.h"
#include "pipeline/raw/sources/decode.h"

/* The text that the picture holds. */
typedef struct {
    char text[64];
} imf_fingerprint;

/* A source in an array must be a file's bytes. */
imf_status imf_fingerprint_make(const imf_frame_source *source, const imf_output_kind *kind,
                                imf_fingerprint *fingerprint, imf_error *error);
/* Sets the kind's hash of the options. Its other fields must be set. */
void imf_fingerprint_options(const imform_options *options, imf_output_kind *kind);

/* For a `picture` that is there already. Fails if it was made from another source,
 * and warns if it was made with other options. One with no fingerprint passes. */
imf_status imf_fingerprint_check(imf_task *task, const imf_frame_source *source,
                                 const char *picture, const imf_output_kind *kind,
                                 imf_error *error);

#endif
