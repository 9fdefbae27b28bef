/* Chooses a file's reader by its contents, and applies the options to what it finds. */
#include <math.h>
#include <stdlib.h>

#include "io/camera/capture_reader.h"
#include "io/camera/raw_info.h"
#include "io/camera/signature.h"
#include "io/path.h"
#include "pipeline/core/jobs.h"
#include "pipeline/core/view.h"
#include "pipeline/raw/sources/decode_options.h"
#include "pipeline/raw/sources/decoder.h"

static imf_status require_pattern(const imform_options *options, const char *what,
                                  imf_error *error) {
    if (imf_option_given(options, "cfa"))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is %s, which does not tell its colour filters; give --cfa (RGGB, BGGR, GRBG, "
                    "GBRG, xtrans or mono), and --black and --white",
                    what);
}

static imf_status open_dump(imf_decoder *d, imf_error *error) {
    d->source = IMF_SOURCE_DUMP;
    IMF_TRY(imf_dump_fit(&d->dump, &d->file, &d->warnings, error));
    imf_raw_info_init(&d->info, d->dump.width, d->dump.height);
    d->info.white = (float)((1 << imf_packing_bits(d->dump.packing)) - 1);
    return require_pattern(d->run->options, "a bare dump", error);
}

static void warn_of_pages(const imf_decoder *d) {
    imf_tiff tiff;
    imf_tiff_ifd first;
    if (!imf_tiff_begin(&tiff, &d->file, 0))
        return;
    imf_tiff_read_ifd(&tiff, tiff.first, &first);
    imf_tiff_warn_of_frames(&first, &d->warnings);
}

static imf_status open_picture(imf_decoder *d, imf_error *error) {
    d->source = IMF_SOURCE_PICTURE;
    if (d->run->options->job != &imf_job_info)
        IMF_TRY(require_pattern(d->run->options, "an ordinary picture", error));
    IMF_TRY(imf_picture_load(&d->file, &d->picture, error));
    const imf_picture *picture = &d->picture.picture;
    if (d->picture.is_complex)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds complex numbers, not a mosaic; give a camera's samples");
    IMF_TRY(imf_raw_check_size(picture->width, picture->height, error));
    warn_of_pages(d);
    imf_raw_info_init(&d->info, picture->width, picture->height);
    d->info.type = picture->type == IMF_F32 ? IMF_F32 : IMF_U16;
    d->info.white = (float)d->picture.full_scale;
    return IMF_OK;
}

imf_status imf_mosaic_info(const imform_options *options, const imform_array *mosaic,
                           imf_raw_info *info, imf_error *error) {
    const imform_type type = mosaic->type;
    if (mosaic->rank != 2 ||
        (type != IMFORM_UINT8 && type != IMFORM_UINT16 && type != IMFORM_FLOAT32))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds %s, but a mosaic is [y, x] of uint8, uint16 or float32; convert it",
                        imf_view_describe(mosaic).text);
    IMF_TRY(require_pattern(options, "an array", error));
    IMF_TRY(imf_raw_check_size((double)mosaic->shape[1], (double)mosaic->shape[0], error));
    imf_raw_info_init(info, (int)mosaic->shape[1], (int)mosaic->shape[0]);
    const imf_dump_layout dump = imf_dump_layout_of(options);
    if (dump.width > 0 && (dump.width != info->width || dump.height != info->height))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "holds %s, which is not --size %s; leave that out, or scale with --resize",
                        imf_view_describe(mosaic).text, imf_option_text(options, "size"));
    info->type = type == IMFORM_FLOAT32 ? IMF_F32 : IMF_U16;
    info->white = type == IMFORM_FLOAT32 ? 1 : type == IMFORM_UINT8 ? UINT8_MAX : UINT16_MAX;
    return imf_apply_overrides(options, info, error);
}

static imf_status open_array(imf_decoder *d, const imform_array *array, imf_error *error) {
    d->dump = imf_dump_layout_of(d->run->options);
    if (d->dump.width > 0 && array->type == IMFORM_UINT8) {
        d->file = imf_view_file(array);
        return open_dump(d, error);
    }
    d->source = IMF_SOURCE_ARRAY;
    IMF_TRY(imf_mosaic_info(d->run->options, array, &d->info, error));
    d->array = imf_view_picture(array);
    return IMF_OK;
}

/* LibRaw's account of the file, with what we read better ourselves. */
static void take_libraw_facts(imf_decoder *d) {
    d->info = d->libraw.facts.info;
    d->info.capture = d->capture;
    const imf_raw_info *dng = &d->dng.info;
    if (dng->colours == d->info.colours)
        d->info.colour = dng->colour;
    if (dng->width == d->info.width && dng->height == d->info.height)
        d->info.crop = dng->crop;
    /* Highlights that clip below the white level would turn pink. Measurements keep the scale. */
    if (d->libraw.facts.saturation > imf_raw_highest_black(&d->info) &&
        !imf_option_flag(d->run->options, "neutral"))
        d->info.white = d->libraw.facts.saturation;
}

static void warn_of_aspect(const imf_decoder *d, double aspect) {
    if (fabs(aspect - 1) > 0.01)
        imf_warn(&d->warnings,
                 "its pixels are not square, and the picture is not stretched; scale its width to "
                 "%.0f%%",
                 100 * aspect);
}

static imf_status open_libraw(imf_decoder *d, const char *path, imf_error *error) {
    d->source = IMF_SOURCE_LIBRAW;
    const imform_options *options = d->run->options;
    d->libraw.pool = d->run->context->workers;
    d->libraw.trust_size = imf_option_flag(options, "guess-camera");
    d->libraw.patience = (imf_patience){imf_option_given(options, "decode-timeout")
                                            ? imf_option_real(options, "decode-timeout")
                                            : 20 + (double)d->file.size / 1e6,
                                        &d->run->cancelled};
    IMF_TRY(imf_unpacker_open(&d->libraw, path, &d->warnings, error));
    d->capture = d->libraw.facts.info.capture;
    imf_capture_read(&d->file, &d->capture);
    imf_file_close(&d->file);
    take_libraw_facts(d);
    warn_of_aspect(d, d->libraw.facts.pixel_aspect);
    return IMF_OK;
}

/* Uncompressed tiles, and two tiles that span the picture exactly. */
static bool libraw_may_misread(const imf_dng_layout *layout) {
    return layout->blocks_across > 1 &&
           (layout->compression == IMF_DNG_PLAIN || layout->width == 2 * layout->block_width);
}

static imf_status open_dng(imf_decoder *d, const char *path, imf_error *error) {
    d->source = IMF_SOURCE_DNG;
    IMF_TRY(imf_dng_open(&d->dng, &d->file, &d->warnings, error));
    if (d->dng.opcodes.opcodes.count > 0) {
        d->opcodes = &d->dng.opcodes.opcodes;
        imf_opcodes_warn(d->opcodes, &d->warnings);
    }
    if (!d->dng.needs_libraw && imf_option_integer(d->run->options, "decoder") == 0) {
        d->info = d->dng.info;
        warn_of_aspect(d, d->dng.pixel_aspect);
        return IMF_OK;
    }
    if (libraw_may_misread(&d->dng.layout))
        imf_warn(&d->warnings, "LibRaw is known to misread tiles like these; check the picture");
    IMF_TRY(open_libraw(d, path, error));
    if (d->info.width != d->dng.info.width || d->info.height != d->dng.info.height) {
        d->opcodes = NULL;
        imf_warn(&d->warnings, "LibRaw crops it differently, so its default crop and opcodes are "
                               "not applied, and its black levels may be misplaced");
    }
    return IMF_OK;
}

/* A maker's format, or something that only looks like one. */
static imf_status open_other(imf_decoder *d, const char *path, imf_signature signature,
                             imf_error *error) {
    IMF_TRY(imf_check_not_cut_short(&d->file, error));
    const imf_status status = open_libraw(d, path, error);
    if (status == IMF_OK || !d->libraw.facts.unknown)
        return status;
    if (signature == IMF_SIGNATURE_NONE)
        return imf_dump_fail_without_layout(&d->dump, &d->file, error);
    if (signature == IMF_SIGNATURE_JPEG)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is a JPEG picture, not a raw file; give the raw file that it came from");
    const bool picture =
        signature == IMF_SIGNATURE_GREY_TIFF || imf_path_has_extension(path, "tif|tiff");
    return picture ? open_picture(d, error) : status;
}

/* A dump's first samples may look like a signature by chance. */
static bool is_dump(const imf_decoder *d, const char *path, imf_signature signature) {
    const bool named_picture =
        signature == IMF_SIGNATURE_DNG || imf_path_has_extension(path, "png|tif|tiff|pgm");
    return d->dump.width > 0 && (signature == IMF_SIGNATURE_NONE || d->dump.offset > 0 ||
                                 imf_path_has_extension(path, "raw|bin") ||
                                 (!named_picture && imf_dump_fills(&d->dump, &d->file)));
}

static imf_status open_source(imf_decoder *d, const char *path, imf_error *error) {
    IMF_TRY(imf_file_open(&d->file, path, error));
    if (d->file.size == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "is empty; copy it again from its source");
    const imf_signature signature = imf_signature_of(&d->file);
    d->dump = imf_dump_layout_of(d->run->options);
    if (is_dump(d, path, signature))
        return open_dump(d, error);
    if (d->dump.width > 0)
        imf_warn(&d->warnings,
                 "it has a header of its own, so --size is not used; --resize scales a picture");
    if (signature == IMF_SIGNATURE_DNG)
        return open_dng(d, path, error);
    if (signature == IMF_SIGNATURE_FOVEON)
        return IMF_FAIL_UNSUPPORTED(error, "the layers of a Foveon sensor");
    if (imf_path_has_extension(path, "gpr"))
        return IMF_FAIL_UNSUPPORTED(error, "GoPro's GPR (VC-5) compression");
    if (signature == IMF_SIGNATURE_PICTURE ||
        (signature == IMF_SIGNATURE_GREY_TIFF && imf_path_has_extension(path, "tif|tiff")))
        return open_picture(d, error);
    return open_other(d, path, signature, error);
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
    if (warnings)
        d->warnings = *warnings;
    imf_status status = array ? open_array(d, array, error) : open_source(d, path, error);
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

static imf_status read_libraw(imf_decoder *d, int threads, const imf_picture *samples,
                              imf_error *error) {
    IMF_TRY(imf_unpacker_read(&d->libraw, threads, samples, error));
    take_libraw_facts(d);
    return imf_apply_overrides(d->run->options, &d->info, error);
}

static imf_status read_samples(imf_decoder *d, int threads, const imf_picture *samples,
                               imf_error *error) {
    switch (d->source) {
    case IMF_SOURCE_DNG:
        return imf_dng_read(&d->dng, threads, samples, error);
    case IMF_SOURCE_LIBRAW:
        return read_libraw(d, threads, samples, error);
    case IMF_SOURCE_PICTURE:
        return imf_copy_mosaic(&d->picture.picture, samples, error);
    case IMF_SOURCE_ARRAY:
        return imf_copy_mosaic(&d->array, samples, error);
    default:
        return imf_dump_read(&d->dump, &d->file, samples, error);
    }
}

/* Frees all but what a frame points to. */
static void release_source(imf_decoder *d) {
    imf_unpacker_close(&d->libraw);
    imf_loaded_picture_free(&d->picture);
    d->picture = (imf_loaded_picture){0};
    imf_file_close(&d->file);
}

imf_status imf_decoder_read(imf_decoder *d, int threads, imf_raw_frame *frame, imf_error *error) {
    IMF_RANGE("decode");
    threads = IMF_MAX(threads, 1);
    const imf_status status = read_samples(d, threads, &frame->samples, error);
    release_source(d);
    IMF_TRY(status);
    frame->info = d->info;
    frame->opcodes = d->opcodes;
    if (d->info.type == IMF_F32)
        imf_repair_floats(frame, threads, &d->warnings);
    const bool white_given = imf_option_given(d->run->options, "white");
    if (d->source == IMF_SOURCE_PICTURE || d->source == IMF_SOURCE_DUMP ||
        d->source == IMF_SOURCE_ARRAY ||
        (d->source == IMF_SOURCE_DNG && !d->dng.levels.has_white && !d->dng.levels.tables[0]))
        imf_check_range(frame, white_given, &d->warnings);
    else
        imf_check_not_blank(frame, &d->warnings);
    imf_check_for_gaps(frame, &d->warnings);
    return IMF_OK;
}

void imf_decoder_close(imf_decoder *d) {
    if (!d)
        return;
    release_source(d);
    imf_dng_close(&d->dng);
    free(d);
}
