/* TIFF, through libtiff: strips or tiles, interleaved or in planes, on one page or several. */
#include <stdlib.h>

#include "io/read/formats.h"
#include "io/read/tiff_samples.h"
#include "io/read/tiff_source.h"
#include "io/read/tiff_stack.h"

#define MOST_TILE_BYTES ((size_t)1 << 30)

/* A block is a strip or a tile of one plane. */
typedef struct {
    uint32_t width, height, block_width, block_height;
    uint32_t slice; /* which one to read, of a tiled volume */
    uint16_t photometric;
    int planes, count; /* samples a pixel in each plane */
    bool tiled, is_complex, is_preview;
    bool subsampled; /* YCbCr that libtiff converts only for a whole page */
    imf_tiff_samples samples;
} tiff_page;

static uint16_t short_field(TIFF *tiff, uint32_t tag) {
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint32_t long_field(TIFF *tiff, uint32_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static void read_sample_tags(TIFF *tiff, tiff_page *page) {
    const int format = short_field(tiff, TIFFTAG_SAMPLEFORMAT);
    const int per_pixel = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL);
    page->is_complex = format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP;
    const int parts = page->is_complex ? 2 : 1;
    const bool planar = short_field(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    page->planes = planar ? per_pixel : 1;
    page->count = planar ? parts : per_pixel * parts;

    imf_tiff_samples *samples = &page->samples;
    samples->bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE) / parts;
    if (format == SAMPLEFORMAT_IEEEFP || format == SAMPLEFORMAT_COMPLEXIEEEFP)
        samples->number = IMF_TIFF_FLOAT;
    else if (format == SAMPLEFORMAT_INT || format == SAMPLEFORMAT_COMPLEXINT)
        samples->number = IMF_TIFF_SIGNED;
    samples->zero_is_white = page->photometric == PHOTOMETRIC_MINISWHITE && per_pixel == 1;
    if (page->photometric == PHOTOMETRIC_PALETTE && per_pixel == 1)
        TIFFGetField(tiff, TIFFTAG_COLORMAP, &samples->palette[0], &samples->palette[1],
                     &samples->palette[2]);
}

static tiff_page current_page(TIFF *tiff) {
    tiff_page page = {
        .width = long_field(tiff, TIFFTAG_IMAGEWIDTH),
        .height = long_field(tiff, TIFFTAG_IMAGELENGTH),
        .photometric = PHOTOMETRIC_MINISBLACK,
        .tiled = TIFFIsTiled(tiff),
        .is_preview =
            long_field(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK),
    };
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &page.photometric);
    const uint32_t strip_rows = long_field(tiff, TIFFTAG_ROWSPERSTRIP);
    page.block_width = page.tiled ? long_field(tiff, TIFFTAG_TILEWIDTH) : page.width;
    page.block_height =
        page.tiled ? long_field(tiff, TIFFTAG_TILELENGTH) : IMF_MIN(strip_rows, page.height);
    read_sample_tags(tiff, &page);
    if (page.photometric == PHOTOMETRIC_YCBCR) {
        page.subsampled =
            short_field(tiff, TIFFTAG_COMPRESSION) != COMPRESSION_JPEG || page.planes != 1;
        if (!page.subsampled)
            TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
    return page;
}

/* Sets all of `loaded` but its size, pixels and profile. */
static imf_status describe(TIFF *tiff, const tiff_page *page, imf_loaded_picture *loaded,
                           imf_error *error) {
    const bool has_palette = page->samples.palette[0] != NULL;
    const int channels = has_palette ? 3 : page->planes * page->count;
    loaded->picture.channels = channels;
    loaded->is_complex = page->is_complex;
    loaded->is_rgb = channels >= 3 && !page->is_complex &&
                     (has_palette || page->photometric == PHOTOMETRIC_RGB ||
                      page->photometric == PHOTOMETRIC_YCBCR);
    if (!imf_tiff_samples_describe(&page->samples, loaded) || channels < 1 ||
        channels > IMF_PICTURE_MOST_CHANNELS ||
        (page->subsampled && (channels != 3 || loaded->picture.type != IMF_U8)))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has %d channels of %d bits, which imform cannot read; save it with up to "
                        "%d channels of 8, 16 or 32 bits",
                        channels, page->samples.bits, IMF_PICTURE_MOST_CHANNELS);
    const uint16_t compression = short_field(tiff, TIFFTAG_COMPRESSION);
    if (!TIFFIsCODECConfigured(compression))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "uses TIFF compression %u, which this libtiff lacks; save it with Deflate "
                        "or LZW",
                        compression);
    if (page->block_width == 0 || page->block_height == 0)
        return IMF_FAIL_DAMAGED(error, "TIFF", "its strips or tiles are empty");
    return IMF_OK;
}

/* Steps to the next page that is not a smaller copy of another. */
static bool next_page(TIFF *tiff, tiff_page *page) {
    while (TIFFReadDirectory(tiff)) {
        *page = current_page(tiff);
        if (!page->is_preview)
            return true;
    }
    return false;
}

static bool alike(const imf_loaded_picture *a, const imf_loaded_picture *b) {
    return a->picture.channels == b->picture.channels && a->picture.type == b->picture.type &&
           a->full_scale == b->full_scale && a->is_complex == b->is_complex;
}

/* Which frames are to be read, and where they lie. */
typedef struct {
    int first;
    imf_tiff_stack stack; /* of the only page; its frames are 1 if each has a page of its own */
} selection;

/* Notes what the current directory holds beside its page and smaller copies of it. */
static void note_unread(TIFF *tiff, const imf_file *file, imf_loaded_picture *loaded) {
    if (long_field(tiff, TIFFTAG_SUBFILETYPE) == FILETYPE_MASK)
        loaded->unread = "a transparency mask";
    uint16_t count = 0;
    const uint64_t *offsets;
    imf_tiff_source inner;
    imf_error ignored;
    if (!TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &offsets))
        return;
    bool reduced = imf_tiff_source_open(&inner, file, &ignored) == IMF_OK;
    for (uint16_t i = 0; reduced && i < count; i++)
        reduced = TIFFSetSubDirectory(inner.tiff, offsets[i]) &&
                  (long_field(inner.tiff, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE);
    imf_tiff_source_close(&inner);
    if (!reduced)
        loaded->unread = "further pictures in subdirectories";
}

/* Sets the frames and the pages of `loaded`. Frames that cannot be read count only as frames. */
static imf_status count_frames(imf_tiff_source *source, imf_loaded_picture *loaded,
                               imf_tiff_stack *stack, imf_error *error) {
    TIFF *tiff = source->tiff;
    *stack = imf_tiff_stack_of(tiff, true);
    uint64_t pages = 0, frames = 0;
    do {
        source->cause[0] = '\0';
        note_unread(tiff, source->file, loaded);
        if (pages == 0 || !current_page(tiff).is_preview) {
            pages++;
            frames += imf_tiff_stack_of(tiff, false).frames;
        }
    } while (frames <= IMF_PICTURE_MOST_FRAMES && TIFFReadDirectory(tiff));
    frames = pages == 1 ? stack->frames : frames;
    if (frames > IMF_PICTURE_MOST_FRAMES)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "has over %d pages; split it",
                        IMF_PICTURE_MOST_FRAMES);
    /* A page cut from a stack may keep the stack's description. */
    if (stack->step && stack->step > source->file->size / stack->frames && pages == 1) {
        loaded->unread = "a description of more frames than it has room for";
        frames = 1;
    }
    if (pages > 1 || frames == 1 || !(stack->in_tiles || stack->step))
        *stack = (imf_tiff_stack){1};
    loaded->frames = (int)frames;
    loaded->pages = (int)(pages * stack->frames);
    return IMF_OK;
}

static imf_status select_frames(const imf_file *file, imf_picture_request request,
                                imf_loaded_picture *loaded, selection *chosen, imf_error *error) {
    imf_tiff_source source;
    IMF_TRY(imf_tiff_source_open(&source, file, error));
    const imf_status status = count_frames(&source, loaded, &chosen->stack, error);
    imf_tiff_source_close(&source);
    IMF_TRY(status);
    if (source.out_of_memory || (source.cause[0] && request.all_pages))
        return imf_tiff_source_fail(&source, error);
    if (source.cause[0])
        loaded->unread = "a later page that is damaged";
    if (request.page >= loaded->pages)
        return IMF_FAIL_FRAME(error, request.page);
    chosen->first = request.page;
    loaded->pages = request.all_pages ? loaded->pages : 1;
    return IMF_OK;
}

static imf_status read_subsampled(imf_tiff_source *source, const imf_picture *target,
                                  imf_error *error) {
    const size_t pixels = (size_t)target->width * (size_t)target->height;
    uint32_t *rgba = calloc(pixels, sizeof *rgba);
    if (!rgba)
        return IMF_FAIL_MEMORY(error);
    const bool done =
        TIFFReadRGBAImageOriented(source->tiff, (uint32_t)target->width, (uint32_t)target->height,
                                  rgba, short_field(source->tiff, TIFFTAG_ORIENTATION), 1);
    for (size_t i = 0; done && i < 3 * pixels; i++)
        ((uint8_t *)target->data)[i] = (uint8_t)(rgba[i / 3] >> 8 * (i % 3));
    free(rgba);
    return done && !source->cause[0] ? IMF_OK : imf_tiff_source_fail(source, error);
}

static size_t block_row_bytes(const tiff_page *page) {
    return IMF_DIV_UP((size_t)page->block_width * (size_t)(page->count * page->samples.bits), 8);
}

/* With a NULL `scratch` the block is decoded in place. */
static bool read_block(TIFF *tiff, const tiff_page *page, uint32_t x, uint32_t y, uint16_t plane,
                       uint8_t *scratch, const imf_picture *target) {
    const uint32_t rows = IMF_MIN(page->block_height, page->height - y);
    const size_t row_bytes = block_row_bytes(page);
    const tmsize_t size = (tmsize_t)(row_bytes * (page->tiled ? page->block_height : rows));
    void *decoded = scratch ? scratch : imf_picture_row(target, (int)y);
    const tmsize_t got =
        page->tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, page->slice, plane),
                                          decoded, size)
                    : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), decoded, size);
    if (got != size)
        return false;
    const size_t first = (size_t)x * (size_t)target->channels + plane * (size_t)page->count;
    for (uint32_t row = 0; scratch && row < rows; row++)
        imf_tiff_samples_convert(&page->samples, scratch + row * row_bytes,
                                 IMF_MIN(page->block_width, page->width - x), (size_t)page->count,
                                 target,
                                 (char *)imf_picture_row(target, (int)(y + row)) +
                                     first * imf_sample_size(target->type));
    return true;
}

/* Reads part `part` of `parts` of the page's rows of blocks. */
static imf_status read_blocks(imf_tiff_source *source, const tiff_page *page, size_t part,
                              size_t parts, const imf_picture *target, imf_error *error) {
    const size_t block_bytes = imf_size_mul(block_row_bytes(page), page->block_height);
    if (page->tiled && block_bytes > MOST_TILE_BYTES)
        return IMF_FAIL_DAMAGED(error, "TIFF", "its tiles are larger than 1 GiB");
    const bool in_place =
        !page->tiled && page->planes == 1 && imf_tiff_samples_are_plain(&page->samples);
    uint8_t *scratch = in_place ? NULL : calloc(block_bytes, 1);
    if (!in_place && !scratch)
        return IMF_FAIL_MEMORY(error);
    const size_t bands = IMF_DIV_UP((size_t)page->height, page->block_height);
    bool sound = true;
    for (size_t band = bands * part / parts; sound && band < bands * (part + 1) / parts; band++)
        for (uint64_t x = 0; sound && x < page->width; x += page->block_width)
            for (int plane = 0; sound && plane < page->planes; plane++)
                sound =
                    read_block(source->tiff, page, (uint32_t)x, (uint32_t)band * page->block_height,
                               (uint16_t)plane, scratch, target);
    free(scratch);
    return sound && !source->cause[0] ? IMF_OK : imf_tiff_source_fail(source, error);
}

/* Goes from the frame before `frame` to that one. */
static bool advance(imf_tiff_source *source, const imf_tiff_stack *stack, int frame,
                    tiff_page *page) {
    if (stack->frames == 1)
        return next_page(source->tiff, page);
    page->slice = stack->in_tiles ? (uint32_t)frame : 0;
    source->shift = stack->step * (uint64_t)frame;
    return !page->subsampled;
}

static imf_status read_pages(imf_tiff_source *source, const selection *chosen, size_t part,
                             size_t parts, const imf_loaded_picture *loaded, imf_error *error) {
    imf_picture target = loaded->picture;
    target.height /= loaded->pages;
    tiff_page page = current_page(source->tiff);
    for (int frame = 0; frame < chosen->first + loaded->pages; frame++) {
        if (frame > 0 && !advance(source, &chosen->stack, frame, &page))
            return imf_tiff_source_fail(source, error);
        const int index = frame - chosen->first;
        if (index < 0)
            continue;
        imf_loaded_picture form = {0};
        IMF_TRY(describe(source->tiff, &page, &form, error));
        if (!alike(&form, loaded) || page.width != (uint32_t)target.width ||
            page.height != (uint32_t)target.height)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "has pages of different sizes or types; split it into single pages");
        source->cause[0] = '\0'; /* libtiff has got over whatever it disliked in the tags */
        target.data = imf_picture_row(&loaded->picture, index * target.height);
        if (!page.subsampled)
            IMF_TRY(read_blocks(source, &page, part, parts, &target, error));
        else if (part == 0)
            IMF_TRY(read_subsampled(source, &target, error));
    }
    return IMF_OK;
}

static imf_status prepare(TIFF *tiff, imf_loaded_picture *loaded, imf_error *error) {
    const tiff_page page = current_page(tiff);
    if (page.is_preview)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "starts with a preview, as camera raw files do; develop or convert it "
                        "first");
    IMF_TRY(describe(tiff, &page, loaded, error));
    uint32_t profile_size;
    void *profile;
    if (TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &profile_size, &profile))
        IMF_TRY(imf_loaded_picture_keep_profile(loaded, profile, profile_size, error));
    return imf_loaded_picture_allocate(loaded, page.width,
                                       (uint64_t)page.height * (uint64_t)loaded->pages, error);
}

imf_status imf_read_tiff(const imf_file *file, imf_picture_request request,
                         imf_loaded_picture *loaded, imf_error *error) {
    selection chosen;
    IMF_TRY(select_frames(file, request, loaded, &chosen, error));
    imf_tiff_source first;
    IMF_TRY(imf_tiff_source_open(&first, file, error));
    imf_status status = prepare(first.tiff, loaded, error);
    imf_tiff_source_close(&first);
    IMF_TRY(status);

    /* A libtiff handle serves one thread, and is worth opening for a megabyte or more. */
    const size_t megabytes = loaded->picture.stride * (size_t)loaded->picture.height >> 20;
    const size_t parts = IMF_MIN((size_t)request.threads, megabytes + 1);
#pragma omp parallel for num_threads((int)parts)
    for (size_t part = 0; part < parts; part++) {
        imf_tiff_source source;
        imf_error cause;
        imf_status outcome = imf_tiff_source_open(&source, file, &cause);
        if (outcome == IMF_OK)
            outcome = read_pages(&source, &chosen, part, parts, loaded, &cause);
        imf_tiff_source_close(&source);
        if (outcome != IMF_OK) {
#pragma omp critical(imf_read_tiff)
            {
                status = outcome;
                *error = cause;
            }
        }
    }
    return status;
}
