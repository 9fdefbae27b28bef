/* Chooses an input's source by its contents, and applies the options to what it finds. */
#include <stdlib.h>

#include "io/metadata/metadata.h"
#include "pipeline/core/view.h"
#include "pipeline/raw/sources/decoder.h"

/* The first that claims an input gets it. */
static const imf_raw_source *const sources[] = {
    &imf_raw_source_array, &imf_raw_source_npy,     &imf_raw_source_dump,
    &imf_raw_source_dng,   &imf_raw_source_picture, &imf_raw_source_libraw,
};

imf_status imf_require_pattern(const imform_options *options, const char *what, imf_error *error) {
    if (imf_option_given(options, "cfa"))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is %s, which does not tell its colour filters; give --cfa (RGGB, BGGR, GRBG, "
                    "GBRG, xtrans or mono), and --black and --white",
                    what);
}

void imf_count_frames(imf_decoder *d, int64_t frames) {
    d->frames = IMF_MAX(frames, 1);
    if (frames > 1 && d->frame == IMF_FIRST_FRAME)
        imf_warn(&d->warnings, "it holds several frames, and only the first is developed; --frames "
                               "all develops the others too");
}

static void release_source(imf_decoder *d) {
    if (d->state && d->source->release)
        d->source->release(d);
}

imf_status imf_decoder_open_as(imf_decoder *d, const imf_raw_source *source, imf_error *error) {
    release_source(d);
    free(d->state);
    d->source = source;
    d->state = calloc(1, IMF_MAX(source->state_size, 1));
    return d->state ? source->open(d, error) : IMF_FAIL_MEMORY(error);
}

/* An array's --size has been checked against its shape. */
static void warn_of_unused_options(const imf_decoder *d) {
    static const char *const for_dumps[] = {"packing", "stride", "offset"};
    const imform_options *options = d->run->options;
    const bool dump = d->source == &imf_raw_source_dump;
    if (!dump && !d->array && imf_option_given(options, "size"))
        imf_warn(&d->warnings,
                 "it has a header of its own, so --size is not used; --resize scales a picture");
    for (size_t i = 0; !dump && i < IMF_COUNT(for_dumps); i++)
        if (imf_option_given(options, for_dumps[i]))
            imf_warn(&d->warnings, "--%s is not used, since it is not read as a bare dump",
                     for_dumps[i]);
    const bool by_colour = d->info.kind != IMF_SENSOR_RGB && d->info.kind != IMF_SENSOR_XTRANS;
    if (!by_colour && !imf_option_given(options, "cfa") && imf_option_given(options, "black") &&
        strchr(imf_option_text(options, "black"), ','))
        imf_warn(&d->warnings, "the four levels of --black go by place in a 2x2 square, which its "
                               "colours do not follow; give one level");
}

/* Leaves d->array only if it holds a mosaic or a bare dump, and not the bytes of a whole file. */
static imf_status open_file(imf_decoder *d, imf_error *error) {
    const imform_array *array = d->array;
    if (array && (array->rank > 1 || array->type != IMFORM_UINT8 ||
                  imf_option_given(d->run->options, "size")))
        return IMF_OK;
    if (array)
        d->file = imf_view_file(array);
    else
        IMF_TRY(imf_file_open(&d->file, d->path, error));
    d->array = NULL;
    if (d->file.size == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "is empty; copy it again from its source");
    d->signature = imf_signature_of(&d->file);
    return IMF_OK;
}

static imf_status open_source(imf_decoder *d, imf_error *error) {
    const char *path = d->array ? NULL : d->path;
    IMF_TRY(open_file(d, error));
    const imf_raw_source *const *source = sources;
    while ((*source)->claims && !(*source)->claims(d))
        source++;
    IMF_TRY(imf_decoder_open_as(d, *source, error));
    warn_of_unused_options(d);
    const bool from_camera =
        d->source == &imf_raw_source_dng || d->source == &imf_raw_source_libraw;
    return from_camera ? imf_metadata_read(&d->metadata, &d->file, path, error) : IMF_OK;
}

/* A change to the file comes before any fault that it may have caused. */
static imf_status blame_change(const imf_decoder *d, imf_status status, imf_error *error) {
    IMF_TRY(imf_file_check_unchanged(&d->file, error));
    return status;
}

imf_status imf_decoder_open_frame(imf_decoder **decoder, const imf_run *run,
                                  const imf_frame_source *source, const imf_warnings *warnings,
                                  imf_raw_info *info, imf_error *error) {
    IMF_RANGE("decode");
    imf_decoder *d = *decoder = calloc(1, sizeof *d);
    if (!d)
        return IMF_FAIL_MEMORY(error);
    d->run = run;
    d->path = source->array ? "" : source->path;
    d->array = source->array;
    d->frame = source->frame;
    d->frames = 1;
    if (warnings)
        d->warnings = *warnings;
    imf_status status = blame_change(d, open_source(d, error), error);
    d->recorded = d->info;
    if (status == IMF_OK)
        status = imf_apply_overrides(run->options, &d->info, error);
    *info = d->info;
    if (status != IMF_OK) {
        imf_decoder_close(d);
        *decoder = NULL;
    }
    return status;
}

imf_status imf_decoder_open(imf_decoder **decoder, const imf_run *run, const char *path,
                            const imf_warnings *warnings, imf_raw_info *info, imf_error *error) {
    const imf_frame_source source = {path, imf_option_array(run->options, path), IMF_FIRST_FRAME};
    return imf_decoder_open_frame(decoder, run, &source, warnings, info, error);
}

int64_t imf_decoder_frames(const imf_decoder *d) {
    return d->frames;
}

static imf_status read_coded(imf_decoder *d, imf_queue *queue, imf_decode_scratch *scratch,
                             const imf_picture *samples, const imf_row_summary **rows,
                             imf_error *error) {
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_unpack_coded(d, queue, scratch, samples, &d->info, rows, error));
    d->check.chosen_ms = imf_now_ms() - start_ms;
    return imf_option_flag(d->run->options, "verify") ? imf_verify_coded(d, queue, samples, error)
                                                      : IMF_OK;
}

static imf_status read_samples(imf_decoder *d, imf_queue *queue, imf_decode_scratch *scratch,
                               const imf_picture *samples, const imf_row_summary **rows,
                               imf_error *error) {
    if (!d->coded && queue->device == IMF_GPU)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "cannot be decoded on the GPU (%s); use decode=cpu",
                        imf_decoder_format(d));
    if (!d->coded)
        return d->source->read(d, IMF_MAX(queue->threads, 1), samples, error);
    imf_buffer packed = {0};
    imf_status status = queue->device == IMF_GPU ? imf_decoder_load(d, &packed, 1, error) : IMF_OK;
    d->info = d->recorded;
    if (status == IMF_OK)
        status = read_coded(d, queue, scratch, samples, rows, error);
    imf_buffer_free(&packed);
    return status;
}

imf_status imf_decoder_read_on(imf_decoder *d, imf_queue *queue, imf_decode_scratch *scratch,
                               imf_raw_frame *frame, imf_error *error) {
    IMF_RANGE("decode");
    const imf_row_summary *rows = NULL;
    const imf_status status =
        blame_change(d, read_samples(d, queue, scratch, &frame->samples, &rows, error), error);
    release_source(d);
    imf_file_close(&d->file);
    IMF_TRY(status);
    IMF_TRY(imf_apply_overrides(d->run->options, &d->info, error));
    frame->info = d->info;
    frame->opcodes = d->opcodes;
    frame->metadata = d->metadata;
    if (d->info.type == IMF_F32)
        imf_repair_floats(frame, IMF_MAX(queue->threads, 1), &d->warnings);
    imf_check_samples(d, frame, rows);
    return IMF_OK;
}

imf_status imf_decoder_read(imf_decoder *d, int threads, imf_raw_frame *frame, imf_error *error) {
    imf_queue queue = imf_queue_over(NULL, d->run->isa, threads);
    return imf_decoder_read_on(d, &queue, NULL, frame, error);
}

const char *imf_decoder_format(imf_decoder *d) {
    if (d->format.length == 0)
        d->source->describe(d, &d->format);
    return d->format.failed ? "" : d->format.data;
}

void imf_decoder_close(imf_decoder *d) {
    if (!d)
        return;
    release_source(d);
    free(d->state);
    imf_text_free(&d->format);
    imf_file_close(&d->file);
    imf_metadata_free(d->metadata);
    imf_dng_close(&d->dng);
    free(d);
}
