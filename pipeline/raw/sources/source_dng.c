/* DNG files, which our own reader unpacks where it can. */
#include "io/camera/dng_streams.h"
#include "pipeline/raw/sources/decoder.h"

static bool claims(const imf_decoder *d) {
    return d->signature == IMF_SIGNATURE_DNG;
}

/* Uncompressed tiles, and two tiles that span the picture exactly. */
static bool libraw_may_misread(const imf_dng_layout *layout) {
    return layout->blocks_across > 1 &&
           (layout->compression == IMF_DNG_PLAIN || layout->width == 2 * layout->block_width);
}

/* Whether --decoder libraw can be followed. It would misplace these samples or leave bad sites. */
static bool libraw_is_chosen(const imf_decoder *d) {
    if (imf_option_integer(d->run->options, "decoder") != IMF_DECODER_LIBRAW)
        return false;
    const bool able = d->dng.layout.compression != IMF_DNG_JPEG_XL &&
                      !imf_dng_is_scattered(&d->dng.layout) &&
                      !imf_has_bad_sites(&d->dng.opcodes.bad_sites);
    if (!able)
        imf_warn(&d->warnings, "--decoder libraw is not followed, since only imform's own reader "
                               "knows its JPEG XL, planes, interleaving or marked bad sites");
    return able;
}

static imf_status open_dng(imf_decoder *d, imf_error *error) {
    IMF_TRY(imf_dng_open(&d->dng, &d->file, d->frame, &d->warnings, error));
    imf_count_frames(d, d->dng.frames);
    d->opcodes = &d->dng.opcodes.opcodes;
    imf_opcodes_warn(d->opcodes, &d->warnings);
    if (!d->dng.needs_libraw && !libraw_is_chosen(d)) {
        d->info = d->dng.info;
        d->white_guessed = !d->dng.levels.has_white && !d->dng.levels.tables[0];
        d->dng.unpack = imf_unpack_for_reader;
        if (!imf_dng_has_streams(&d->dng))
            return IMF_OK;
        d->coded = d->state;
        return imf_dng_find_streams(&d->dng, d->coded, error);
    }
    if (d->frame > 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is unpacked by LibRaw, which is given only a first frame; leave out "
                        "--decoder libraw or --frames");
    if (libraw_may_misread(&d->dng.layout))
        imf_warn(&d->warnings, "LibRaw is known to misread tiles like these; check the picture");
    IMF_TRY(imf_decoder_open_as(d, &imf_raw_source_libraw, error));
    if (d->info.width != d->dng.info.width || d->info.height != d->dng.info.height) {
        d->opcodes = NULL;
        imf_warn(&d->warnings, "LibRaw crops it differently, so its default crop and opcodes are "
                               "not applied, and its black levels may be misplaced");
    }
    return IMF_OK;
}

static imf_status read_dng(imf_decoder *d, int threads, const imf_picture *samples,
                           imf_error *error) {
    return imf_dng_read(&d->dng, threads, samples, error);
}

static const char *compression_name(const imf_dng_layout *layout) {
    switch (layout->compression) {
    case IMF_DNG_PLAIN:
        return layout->bits % 8 ? "packed" : "uncompressed";
    case IMF_DNG_LOSSLESS_JPEG:
        return "lossless JPEG";
    case IMF_DNG_DEFLATE:
        return "deflate";
    case IMF_DNG_JPEG_XL:
        return "JPEG XL";
    default:
        return "lossy JPEG";
    }
}

static void describe(const imf_decoder *d, imf_text *text) {
    const imf_dng_layout *layout = &d->dng.layout;
    imf_text_add(text, "DNG, %s, %d-bit %s in %zu %s%s, read by imform", compression_name(layout),
                 layout->bits, layout->floating ? "floats" : "integers", layout->block_count,
                 layout->tiled ? "tile" : "strip", layout->block_count > 1 ? "s" : "");
}

static void release(imf_decoder *d) {
    imf_streams_free(d->state);
}

const imf_raw_source imf_raw_source_dng = {claims,   open_dng, read_dng,
                                           describe, release,  sizeof(imf_coded_frame)};
