/* The decode stage: from a camera file, a mosaic in a picture or a bare dump to a raw frame. The
 * caller owns the samples' buffer, so it can be pooled, pinned or shared between processes. */
#ifndef IMF_PIPELINE_RAW_SOURCES_DECODE_H
#define IMF_PIPELINE_RAW_SOURCES_DECODE_H

#include "pipeline/core/run.h"
#include "pipeline/raw/unpack/unpack.h"

extern const imf_stage imf_stage_decode;

typedef struct imf_decoder imf_decoder;

/* Reads the file's metadata, and applies the run's options to it. Sizes, type and kind in `info`
 * are final; levels may still change when the samples are read. The run, the path and the owner of
 * the warnings must last until then. */
imf_status imf_decoder_open(imf_decoder **decoder, const imf_run *run, const char *path,
                            const imf_warnings *warnings, imf_raw_info *info, imf_error *error);
/* These stand in for a frame's number. The first comes with a warning if there are more. The second
 * is a dump's frame that has been cut out of a stream, after its --offset. */
enum { IMF_FIRST_FRAME = -1, IMF_BARE_FRAME = -2 };

typedef struct {
    const char *path;
    const imform_array *array; /* NULL, or a mosaic [y, x] or the file's bytes: packed, on the host,
                                  and lasting until it is read */
    int64_t frame;             /* counted from 0 */
} imf_frame_source;

/* The same for any frame of a dump, a stack of pictures or a DNG. */
imf_status imf_decoder_open_frame(imf_decoder **decoder, const imf_run *run,
                                  const imf_frame_source *source, const imf_warnings *warnings,
                                  imf_raw_info *info, imf_error *error);
/* How many frames the input holds, if it was opened at IMF_FIRST_FRAME. */
int64_t imf_decoder_frames(const imf_decoder *decoder);
/* Fills the buffer that the caller has described in frame->samples, and sets the rest of the frame.
 * Call it once. */
imf_status imf_decoder_read(imf_decoder *decoder, int threads, imf_raw_frame *frame,
                            imf_error *error);
/* The same with the buffer on the queue's device, which may be the GPU only if the file has a
 * version for it. There it times itself, and finishes the queue. `scratch` is for the GPU. */
imf_status imf_decoder_read_on(imf_decoder *decoder, imf_queue *queue, imf_decode_scratch *scratch,
                               imf_raw_frame *frame, imf_error *error);
/* Brings the bytes that the GPU will need into `packed`, which must last until they are read, and
 * which `gpu_copies` files will use in all. Without it, reading borrows memory that is not pinned.
 */
imf_status imf_decoder_load(imf_decoder *decoder, imf_buffer *packed, double gpu_copies,
                            imf_error *error);

bool imf_decoder_has_gpu_version(const imf_decoder *decoder);
/* Such as "DNG, deflate, 16-bit floats in 12 tiles, read by imform". */
const char *imf_decoder_format(imf_decoder *decoder);
/* About how much of each device's memory reading on the GPU takes, beside the samples. */
size_t imf_decoder_scratch_bytes(const imf_decoder *decoder, imf_device device);
/* About how long one core takes to read the samples. */
double imf_decoder_core_ms(const imf_decoder *decoder);

/* What --verify found while the samples were read. */
typedef struct {
    bool made;
    imf_device device;
    int difference; /* the largest, from the baseline's samples and for a maker's file from LibRaw's
                     */
    double chosen_ms, baseline_ms, best_cpu_ms;
} imf_decode_check;

/* NULL unless there was one. Only our own unpacking has a second version to be checked against. */
const imf_decode_check *imf_decoder_check(const imf_decoder *decoder);

/* Accepts NULL. Whatever the frame points to, apart from its samples, goes with the decoder. */
void imf_decoder_close(imf_decoder *decoder);

/* For a mosaic that is developed where it lies: its properties, with the options applied. */
imf_status imf_mosaic_info(const imform_options *options, const imform_array *mosaic,
                           imf_raw_info *info, imf_error *error);
/* Warns if the highest of a mosaic's samples does not suit the white level. */
void imf_check_highest(const imf_raw_frame *frame, double highest, bool on_host, bool white_given,
                       const imf_warnings *warnings);

#endif
