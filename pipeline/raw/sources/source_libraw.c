/* Makers' formats, and whatever else no other source claims. */
#include "io/camera/capture_reader.h"
#include "io/camera/libraw_version.h"
#include "io/camera/raw_info.h"
#include "io/camera/unpacker.h"
#include "io/path.h"
#include "pipeline/raw/sources/decoder.h"

typedef struct {
    imf_unpacker unpacker;
    imf_capture capture; /* LibRaw's, with our own reading over it */
} libraw_source;

/* LibRaw's account of the file, with what we read better ourselves. */
static void take_libraw_facts(imf_decoder *d) {
    const libraw_source *self = d->state;
    d->info = self->unpacker.facts.info;
    d->info.capture = self->capture;
    const imf_raw_info *dng = &d->dng.info;
    if (dng->colours == d->info.colours)
        d->info.colour = dng->colour;
    if (dng->width == d->info.width && dng->height == d->info.height) {
        d->info.crop = dng->crop;
        d->info.framing = dng->framing;
        d->info.green_split = dng->green_split;
    }
    /* Highlights that clip below the white level would turn pink. Measurements keep the scale. */
    if (self->unpacker.facts.saturation > imf_raw_highest_black(&d->info) &&
        !imf_option_flag(d->run->options, "neutral"))
        d->info.white = self->unpacker.facts.saturation;
}

static imf_status start_unpacker(imf_decoder *d, imf_error *error) {
    libraw_source *self = d->state;
    const imform_options *options = d->run->options;
    self->unpacker.pool = d->run->context->workers;
    self->unpacker.trust_size = imf_option_flag(options, "guess-camera");
    self->unpacker.patience = (imf_patience){imf_option_given(options, "decode-timeout")
                                                 ? imf_option_real(options, "decode-timeout")
                                                 : 20 + (double)d->file.size / 1e6,
                                             &d->run->cancelled};
    IMF_TRY(imf_unpacker_open(&self->unpacker, d->path, &d->warnings, error));
    self->capture = self->unpacker.facts.info.capture;
    if (self->unpacker.facts.unlisted)
        imf_warn(&d->warnings,
                 "LibRaw %s does not know the %s %s, so its levels and colours may be "
                 "wrong; " IMF_NEWER_LIBRAW_REMEDY,
                 imf_libraw_version(), self->capture.make, self->capture.model);
    imf_capture_read(&d->file, &self->capture);
    imf_file_close(&d->file);
    take_libraw_facts(d);
    return IMF_OK;
}

static imf_status open_libraw(imf_decoder *d, imf_error *error) {
    if (d->signature == IMF_SIGNATURE_DNG)
        return start_unpacker(d, error);
    if (d->signature == IMF_SIGNATURE_FOVEON)
        return IMF_FAIL_UNSUPPORTED(error, "the layers of a Foveon sensor");
    if (imf_path_has_extension(d->path, "gpr"))
        return IMF_FAIL_UNSUPPORTED(error, "GoPro's GPR (VC-5) compression");
    IMF_TRY(imf_check_not_cut_short(&d->file, error));
    const imf_status status = start_unpacker(d, error);
    if (status == IMF_OK || !((libraw_source *)d->state)->unpacker.facts.unknown)
        return status;
    const imf_dump_layout dump = imf_dump_layout_of(d->run->options);
    if (d->signature == IMF_SIGNATURE_NONE)
        return imf_dump_fail_without_layout(&dump, &d->file, error);
    if (d->signature == IMF_SIGNATURE_JPEG)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is a JPEG picture, not a raw file; give the raw file that it came from");
    const bool picture =
        d->signature == IMF_SIGNATURE_GREY_TIFF || imf_path_has_extension(d->path, "tif|tiff");
    return picture ? imf_decoder_open_as(d, &imf_raw_source_picture, error) : status;
}

static imf_status read_libraw(imf_decoder *d, int threads, const imf_picture *samples,
                              imf_error *error) {
    libraw_source *self = d->state;
    IMF_TRY(imf_unpacker_read(&self->unpacker, threads, samples, error));
    take_libraw_facts(d);
    return imf_apply_overrides(d->run->options, &d->info, error);
}

static void describe(const imf_decoder *d, imf_text *text) {
    const libraw_source *self = d->state;
    imf_text_add(text, "camera raw, read by %s", self->unpacker.facts.unpacker);
}

static void release(imf_decoder *d) {
    imf_unpacker_close(&((libraw_source *)d->state)->unpacker);
}

const imf_raw_source imf_raw_source_libraw = {NULL,     open_libraw, read_libraw,
                                              describe, release,     sizeof(libraw_source)};
