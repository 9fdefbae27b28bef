/* The decode stage: from a camera file, a mosaic in a picture or a bare dump to a raw frame. The
 * caller owns the samples' buffer, so it can be pooled, pinned or shared between processes. */
#ifndef IMF_PIPELINE_RAW_SOURCES_DECODE_H
#define IMF_PIPELINE_RAW_SOURCES_DECODE_H

#include "base/raw_frame.h"
#include "pipeline/core/run.h"

extern const imf_stage imf_stage_decode;

typedef struct imf_decoder imf_decoder;

/* Reads the file's metadata, and applies the run's options to it. Sizes, type and kind in `info`
 * are final; levels may still change when the samples are read. The run and the owner of the
 * warnings must last until then. */
imf_status imf_decoder_open(imf_decoder **decoder, const imf_run *run, const char *path,
                            const imf_warnings *warnings, imf_raw_info *info, imf_error *error);
/* The same for a mosaic [y, x], or with --size for a bare dump's bytes. It must be packed, on the
 * host, and last until it is read. */
imf_status imf_decoder_open_array(imf_decoder **decoder, const imf_run *run,
                                  const imform_array *array, const imf_warnings *warnings,
                                  imf_raw_info *info, imf_error *error);
/* Fills the buffer that the caller has described in frame->samples, and sets the rest of the frame.
 * Call it once. */
imf_status imf_decoder_read(imf_decoder *decoder, int threads, imf_raw_frame *frame,
                            imf_error *error);
/* Accepts NULL. Whatever the frame points to, apart from its samples, goes with the decoder. */
void imf_decoder_close(imf_decoder *decoder);

/* For a mosaic that is developed where it lies: its properties, with the options applied. */
imf_status imf_mosaic_info(const imform_options *options, const imform_array *mosaic,
                           imf_raw_info *info, imf_error *error);
/* Warns if the highest of a mosaic's samples does not suit the white level. */
void imf_check_highest(const imf_raw_frame *frame, double highest, bool on_host, bool white_given,
                       const imf_warnings *warnings);

/* For `imform info`: what the file holds, and how it would be read. */
imf_status imf_raw_describe(imf_task *task, const char *path, imf_text *text, imf_error *error);

#endif
