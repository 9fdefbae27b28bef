#include "io/read/tiff_samples.h"

#include <math.h>

/* Palettes have 16 bits, but most hold 8-bit colours, multiplied by 257 or by 256. */
static bool palette_has_8_bits(const imf_tiff_samples *samples) {
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < 1 << samples->bits; i++)
            if (samples->palette[c][i] % 257 != 0 && samples->palette[c][i] % 256 != 0)
                return false;
    return true;
}

bool imf_tiff_samples_describe(const imf_tiff_samples *samples, imf_loaded_picture *loaded) {
    const int bits = samples->bits;
    if (samples->number == IMF_TIFF_UNSIGNED && bits >= 1 && bits <= 16) {
        const int depth = !samples->palette[0]          ? IMF_MAX(bits, 8)
                          : palette_has_8_bits(samples) ? 8
                                                        : 16;
        loaded->picture.type = depth == 8 ? IMF_U8 : IMF_U16;
        loaded->full_scale = (1 << depth) - 1;
        return true;
    }
    const bool is_float = samples->number == IMF_TIFF_FLOAT;
    loaded->picture.type = IMF_F32;
    loaded->full_scale = is_float ? 1 : ldexp(1, bits - (samples->number == IMF_TIFF_SIGNED)) - 1;
    loaded->rounded = bits > (is_float ? 32 : 16);
    return !samples->palette[0] && (bits == 16 || bits == 32 || bits == (is_float ? 64 : 8));
}

bool imf_tiff_samples_are_plain(const imf_tiff_samples *samples) {
    if (samples->palette[0] || samples->zero_is_white)
        return false;
    if (samples->number == IMF_TIFF_FLOAT)
        return samples->bits == 32;
    return samples->number == IMF_TIFF_UNSIGNED && (samples->bits == 8 || samples->bits == 16);
}

/* libtiff puts whole words in the machine's order; other depths are packed, high bit first. */
static uint32_t word_at(const uint8_t *source, size_t index, int bits) {
    uint16_t half;
    uint32_t word = 0;
    if (bits == 8)
        return source[index];
    if (bits == 16) {
        memcpy(&half, source + 2 * index, sizeof half);
        return half;
    }
    if (bits == 32) {
        memcpy(&word, source + 4 * index, sizeof word);
        return word;
    }
    const size_t first = index * (size_t)bits, end = first + (size_t)bits;
    for (size_t i = first / 8; i < IMF_DIV_UP(end, 8); i++)
        word = word << 8 | source[i];
    return word >> (-end % 8) & ((1U << bits) - 1);
}

static float from_half(uint32_t word) {
    const int exponent = (int)(word >> 10 & 31), fraction = (int)(word & 1023);
    const float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexpf((float)fraction, -24)
                                       : ldexpf((float)(fraction + 1024), exponent - 25);
    return word >> 15 ? -size : size;
}

static float real_at(const imf_tiff_samples *samples, const uint8_t *source, size_t index) {
    const int bits = samples->bits;
    if (bits == 64) {
        double wide;
        memcpy(&wide, source + 8 * index, sizeof wide);
        return (float)wide;
    }
    const uint32_t word = word_at(source, index, bits);
    if (samples->number == IMF_TIFF_UNSIGNED)
        return (float)word;
    if (samples->number == IMF_TIFF_SIGNED)
        return (float)((int64_t)word - ((int64_t)(word >> (bits - 1)) << bits));
    float real;
    memcpy(&real, &word, sizeof real);
    return bits == 16 ? from_half(word) : real;
}

static void store(void *target, imf_sample_type type, size_t index, uint32_t value) {
    if (type == IMF_U8)
        ((uint8_t *)target)[index] = (uint8_t)value;
    else
        ((uint16_t *)target)[index] = (uint16_t)value;
}

static void store_integer(const imf_tiff_samples *samples, uint32_t word, imf_sample_type type,
                          void *target, size_t index) {
    if (samples->palette[0]) {
        for (size_t c = 0; c < 3; c++)
            store(target, type, index + c, samples->palette[c][word] >> (type == IMF_U8 ? 8 : 0));
        return;
    }
    const uint32_t largest = (uint32_t)(((uint64_t)1 << samples->bits) - 1);
    if (samples->zero_is_white)
        word = largest - word;
    store(target, type, index, samples->bits < 8 ? (word * 255 + largest / 2) / largest : word);
}

void imf_tiff_samples_convert(const imf_tiff_samples *samples, const uint8_t *source, size_t pixels,
                              size_t count, const imf_picture *picture, void *target) {
    const size_t channels = (size_t)picture->channels;
    if (count == channels && imf_tiff_samples_are_plain(samples)) {
        memcpy(target, source, pixels * count * imf_sample_size(picture->type));
        return;
    }
    for (size_t x = 0; x < pixels; x++)
        for (size_t c = 0; c < count; c++)
            if (picture->type == IMF_F32)
                ((float *)target)[x * channels + c] = real_at(samples, source, x * count + c);
            else
                store_integer(samples, word_at(source, x * count + c, samples->bits), picture->type,
                              target, x * channels + c);
}
