/* Makers' formats, and whatever else no other source claims. */
#include <math.h>

#include "io/camera/capture_reader.h"
#include "io/camera/libraw_version.h"
#include "io/camera/makers.h"
#include "io/camera/raw_info.h"
#include "io/camera/unpacker.h"
#include "io/path.h"
#include "pipeline/raw/sources/trust.h"
#include "pipeline/raw/sources/white_balance.h"

typedef struct {
    imf_unpacker unpacker;
    imf_capture capture; /* LibRaw's, with our own reading over it */
    imf_maker_format own;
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
        if (dng->colours == d->info.colours)
            memcpy(d->info.noise, dng->noise, sizeof dng->noise);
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
    IMF_TRY(imf_unpacker_open(&self->unpacker, &d->file, d->path, &d->warnings, error));
    self->capture = self->unpacker.facts.info.capture;
    if (self->unpacker.facts.unlisted)
        imf_warn(&d->warnings,
                 "LibRaw %s does not know the %s %s, so its levels and colours may be "
                 "wrong; " IMF_NEWER_LIBRAW_REMEDY,
                 imf_libraw_version(), self->capture.make, self->capture.model);
    if (self->unpacker.facts.frames > 1 && d->signature != IMF_SIGNATURE_DNG)
        imf_warn(&d->warnings,
                 "it holds %u frames, as for pixel shift or dual pixels, and only the first is "
                 "developed; use its maker's software to combine them",
                 self->unpacker.facts.frames);
    imf_capture_read(&d->file, &self->capture);
    take_libraw_facts(d);
    return IMF_OK;
}

/* LibRaw unpacks a file only once. */
static imf_status reopen(imf_decoder *d, imf_error *error) {
    imf_unpacker *unpacker = &((libraw_source *)d->state)->unpacker;
    imf_unpacker_close(unpacker);
    return imf_unpacker_open(unpacker, &d->file, d->path, &d->warnings, error);
}

static imf_status judge(imf_decoder *d, const imf_picture *samples, const imf_raw_info *info,
                        int *difference, imf_error *error) {
    libraw_source *self = d->state;
    if (self->own.beyond_libraw)
        return IMF_OK;
    IMF_TRY(reopen(d, error));
    const imf_raw_info *theirs = &self->unpacker.facts.info;
    const float white = theirs->white;
    IMF_TRY(imf_unpacker_compare(&self->unpacker, 1, samples, difference, error));
    float most = fabsf(theirs->white - white);
    for (int y = 0; y < IMF_PATTERN_MAX; y++)
        for (int x = 0; x < IMF_PATTERN_MAX; x++)
            most = fmaxf(
                most, fabsf(imf_raw_black_at(theirs, x, y, 0) - imf_raw_black_at(info, x, y, 0)));
    *difference = IMF_MAX(*difference, (int)fminf(ceilf(most), UINT16_MAX));
    return IMF_OK;
}

static imf_status ask_for_trust(imf_decoder *d, bool *trusted, imf_error *error) {
    const libraw_source *self = d->state;
    const imf_libraw_storage *storage = &self->unpacker.facts.storage;
    const imf_coded_frame *frame = d->coded;
    const imf_rect window = frame->window;
    char kind[256];
    snprintf(kind, sizeof kind, "%.16s %.63s %s %d %u %dx%d %d,%d,%d,%d %dx%d %d %d %d %d",
             d->info.capture.make, d->info.capture.model, self->own.name, (int)frame->coding,
             storage->bits, storage->width, storage->height, window.x, window.y, window.width,
             window.height, frame->slices, frame->slice_width, frame->chained, frame->curve_count,
             frame->streams->components, frame->streams->predictor);
    return imf_trust_own_reader(d, kind, trusted, error);
}

/* Takes the file from LibRaw if our own reader knows its layout and may be trusted with it. */
static imf_status choose_reader(imf_decoder *d, imf_error *error) {
    libraw_source *self = d->state;
    const int64_t choice = imf_option_integer(d->run->options, "decoder");
    if (choice == IMF_DECODER_LIBRAW)
        return IMF_OK;
    const imf_status status =
        imf_maker_find_streams(&self->unpacker.facts, &d->file, &self->own, error);
    bool trusted = choice == IMF_DECODER_OWN || self->own.beyond_libraw;
    if (status != IMF_OK || self->own.frame.stream_count == 0)
        return trusted ? status : IMF_OK;
    d->coded = &self->own.frame;
    imf_unpacker_close(&self->unpacker);
    if (!trusted)
        IMF_TRY(ask_for_trust(d, &trusted, error));
    imf_unpacker_close(&self->unpacker);
    d->coded = trusted ? d->coded : NULL;
    return trusted ? IMF_OK : reopen(d, error);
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
    if (status == IMF_OK)
        return choose_reader(d, error);
    if (!((libraw_source *)d->state)->unpacker.facts.unknown)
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

/* A camera that balanced by itself may have been under any light, so its preset for daylight is a
 * worse guess than the picture's mean, which dcraw takes too. */
static void estimate_lost_balance(imf_raw_info *info, const imf_picture *samples) {
    imf_balance balance;
    if (!imf_balance_from_samples(&(imf_raw_frame){*info, *samples}, info, &balance))
        return;
    memcpy(info->colour.gains, balance.gains, sizeof balance.gains);
    info->colour.has_gains = true;
    snprintf(info->colour.preset, sizeof info->colour.preset, "%s", IMF_PRESET_ESTIMATED);
}

static imf_status read_libraw(imf_decoder *d, int threads, const imf_picture *samples,
                              imf_error *error) {
    libraw_source *self = d->state;
    IMF_TRY(imf_unpacker_read(&self->unpacker, threads, samples, error));
    take_libraw_facts(d);
    if (self->unpacker.facts.balance_is_lost && d->signature != IMF_SIGNATURE_DNG)
        estimate_lost_balance(&d->info, samples);
    d->zero_bytes = self->unpacker.facts.zero_bytes;
    return IMF_OK;
}

static void describe(const imf_decoder *d, imf_text *text) {
    const libraw_source *self = d->state;
    if (d->coded)
        imf_text_add(text, "camera raw, %s, read by imform with the metadata of %.*s",
                     self->own.name, (int)strcspn(self->unpacker.facts.unpacker, ","),
                     self->unpacker.facts.unpacker);
    else
        imf_text_add(text, "camera raw, read by %s", self->unpacker.facts.unpacker);
}

static void release(imf_decoder *d) {
    libraw_source *self = d->state;
    imf_unpacker_close(&self->unpacker);
    imf_streams_free(&self->own.frame);
}

const imf_raw_source imf_raw_source_libraw = {NULL,    open_libraw,           read_libraw, describe,
                                              release, sizeof(libraw_source), judge};
