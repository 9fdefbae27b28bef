/* Chooses an input's source by its contents, and applies the options to what it finds. */
#include <stdlib.h>

#include "pipeline/raw/sources/decoder.h"

/* The first that claims an input gets it. */
static const imf_raw_source *const sources[] = {
    &imf_raw_source_array,   &imf_raw_source_dump,   &imf_raw_source_dng,
    &imf_raw_source_picture, &imf_raw_source_libraw,
};

imf_status imf_require_pattern(const imform_options *options, const char *what, imf_error *error) {
    if (imf_option_given(options, "cfa"))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is %s, which does not tell its colour filters; give --cfa (RGGB, BGGR, GRBG, "
                    "GBRG, xtrans or mono), and --black and --white",
                    what);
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

static imf_status open_source(imf_decoder *d, imf_error *error) {
    if (!d->array) {
        IMF_TRY(imf_file_open(&d->file, d->path, error));
        if (d->file.size == 0)
            return IMF_FAIL(error, IMF_ERROR_INPUT, "is empty; copy it again from its source");
        d->signature = imf_signature_of(&d->file);
    }
    const imf_raw_source *const *source = sources;
    while ((*source)->claims && !(*source)->claims(d))
        source++;
    if (!d->array && *source != &imf_raw_source_dump && imf_option_given(d->run->options, "size"))
        imf_warn(&d->warnings,
                 "it has a header of its own, so --size is not used; --resize scales a picture");
    return imf_decoder_open_as(d, *source, error);
}

/* Opens the array if there is one, else the file. */
static imf_status open_decoder(imf_decoder **decoder, const imf_run *run, const char *path,
                               const imform_array *array, const imf_warnings *warnings,
                               imf_raw_info *info, imf_error *error) {
    IMF_RANGE("decode");
    imf_decoder *d = *decoder = calloc(1, sizeof *d);
    if (!d)
        return IMF_FAIL_MEMORY(error);
    d->run = run;
    d->path = path;
    d->array = array;
    if (warnings)
        d->warnings = *warnings;
    imf_status status = open_source(d, error);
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
    return open_decoder(decoder, run, path, imf_option_array(run->options, path), warnings, info,
                        error);
}

imf_status imf_decoder_open_array(imf_decoder **decoder, const imf_run *run,
                                  const imform_array *array, const imf_warnings *warnings,
                                  imf_raw_info *info, imf_error *error) {
    return open_decoder(decoder, run, "", array, warnings, info, error);
}

imf_status imf_decoder_read(imf_decoder *d, int threads, imf_raw_frame *frame, imf_error *error) {
    IMF_RANGE("decode");
    threads = IMF_MAX(threads, 1);
    const imf_status status = d->source->read(d, threads, &frame->samples, error);
    release_source(d);
    imf_file_close(&d->file);
    IMF_TRY(status);
    frame->info = d->info;
    frame->opcodes = d->opcodes;
    if (d->info.type == IMF_F32)
        imf_repair_floats(frame, threads, &d->warnings);
    if (d->white_guessed)
        imf_check_range(frame, imf_option_given(d->run->options, "white"), &d->warnings);
    else
        imf_check_not_blank(frame, &d->warnings);
    imf_check_for_gaps(frame, &d->warnings);
    return IMF_OK;
}

void imf_decoder_close(imf_decoder *d) {
    if (!d)
        return;
    release_source(d);
    free(d->state);
    imf_file_close(&d->file);
    imf_dng_close(&d->dng);
    free(d);
}
