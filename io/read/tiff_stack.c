#include "io/read/tiff_stack.h"

#include <stdlib.h>
#include <string.h>

enum { TAG_METAMORPH_PLANES = 33629 }; /* it has a value for each frame */

static uint32_t long_field(TIFF *tiff, uint32_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

/* tifffile writes {"shape": [5, 16, 16], "truncated": true}. */
static uint64_t frames_of_shape(TIFF *tiff, const char *list) {
    size_t samples = 1;
    for (char *end; *list == '[' || *list == ','; list = end)
        samples = imf_size_mul(samples, strtoull(list + 1, &end, 10));
    uint16_t per_pixel = 1;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &per_pixel);
    const size_t pixels =
        imf_size_mul(long_field(tiff, TIFFTAG_IMAGEWIDTH), long_field(tiff, TIFFTAG_IMAGELENGTH));
    return samples / IMF_MAX(imf_size_mul(pixels, per_pixel), 1);
}

static uint64_t frames_described(TIFF *tiff) {
    static const char imagej[] = "\nimages=", shaped[] = "{\"shape\": ";
    const char *text = NULL;
    if (TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) && text) {
        const char *images = strncmp(text, "ImageJ=", 7) == 0 ? strstr(text, imagej) : NULL;
        if (images)
            return strtoull(images + strlen(imagej), NULL, 10);
        if (strncmp(text, shaped, strlen(shaped)) == 0 && strstr(text, "\"truncated\": true"))
            return frames_of_shape(tiff, text + strlen(shaped));
    }
    const TIFFField *planes = TIFFFindField(tiff, TAG_METAMORPH_PLANES, TIFF_ANY);
    uint32_t count = 1;
    const void *values;
    if (planes && TIFFFieldPassCount(planes) && TIFFFieldReadCount(planes) == TIFF_VARIABLE2)
        TIFFGetField(tiff, TAG_METAMORPH_PLANES, &count, &values);
    return count;
}

/* The bytes of a frame whose strips are uncompressed and leave no gaps; else 0. */
static uint64_t contiguous_bytes(TIFF *tiff) {
    uint16_t compression = 0;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_COMPRESSION, &compression);
    if (TIFFIsTiled(tiff) || compression != COMPRESSION_NONE)
        return 0;
    uint64_t size = 0;
    for (uint32_t strip = 0; strip < TIFFNumberOfStrips(tiff); strip++) {
        if (TIFFGetStrileOffset(tiff, strip) != TIFFGetStrileOffset(tiff, 0) + size)
            return 0;
        size += TIFFGetStrileByteCount(tiff, strip);
    }
    uint16_t arrangement = 0, planes = 1;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &arrangement);
    if (arrangement == PLANARCONFIG_SEPARATE)
        TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &planes);
    const size_t rows = imf_size_mul(long_field(tiff, TIFFTAG_IMAGELENGTH), planes);
    return size == imf_size_mul(TIFFScanlineSize64(tiff), rows) ? size : 0;
}

imf_tiff_stack imf_tiff_stack_of(TIFF *tiff, bool only_page) {
    const uint32_t depth = long_field(tiff, TIFFTAG_IMAGEDEPTH);
    if (depth > 1) /* libtiff drops the offsets of all strips but the first slice's */
        return (imf_tiff_stack){depth,
                                TIFFIsTiled(tiff) && long_field(tiff, TIFFTAG_TILEDEPTH) == 1};
    const uint64_t frames = only_page ? frames_described(tiff) : 1;
    return frames > 1 ? (imf_tiff_stack){frames, .step = contiguous_bytes(tiff)}
                      : (imf_tiff_stack){1};
}
