#include "io/camera/unpack.h"

#include <endian.h>
#include <math.h>
#include <string.h>

IMF_INLINE uint64_t word_at(const uint8_t *bytes, bool high_first) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return high_first ? be64toh(word) : le64toh(word);
}

/* Four samples of an even width fill whole bytes, and so come from one load. */
IMF_INLINE void unpack_bits(const uint8_t *bytes, int bits, bool high_first, uint16_t *samples,
                            size_t count) {
    const uint64_t mask = (1u << bits) - 1;
    size_t i = 0;
    for (; bits % 2 == 0 && i + 4 <= count; i += 4) {
        const uint64_t word = word_at(bytes + i / 4 * (bits / 2), high_first);
        for (int k = 0; k < 4; k++)
            samples[i + k] =
                (uint16_t)(word >> (high_first ? 64 - (k + 1) * bits : k * bits) & mask);
    }
    for (; i < count; i++) {
        const size_t skipped = i * bits % 8, shift = high_first ? 64 - skipped - bits : skipped;
        samples[i] = (uint16_t)(word_at(bytes + i * bits / 8, high_first) >> shift & mask);
    }
}

static void unpack_words(const uint8_t *bytes, bool big_endian, uint16_t *samples, size_t count) {
    memcpy(samples, bytes, count * sizeof *samples);
    if (big_endian != (BYTE_ORDER == BIG_ENDIAN))
        for (size_t i = 0; i < count; i++)
            samples[i] = (uint16_t)(samples[i] << 8 | samples[i] >> 8);
}

void imf_unpack_integers(const uint8_t *bytes, int bits, bool big_endian, uint16_t *samples,
                         size_t count) {
    switch (bits) {
    case 8:
        for (size_t i = 0; i < count; i++)
            samples[i] = bytes[i];
        break;
    case 10:
        unpack_bits(bytes, 10, true, samples, count);
        break;
    case 12:
        unpack_bits(bytes, 12, true, samples, count);
        break;
    case 14:
        unpack_bits(bytes, 14, true, samples, count);
        break;
    case 16:
        unpack_words(bytes, big_endian, samples, count);
        break;
    default:
        unpack_bits(bytes, bits, true, samples, count);
    }
}

void imf_unpack_low_first(const uint8_t *bytes, int bits, uint16_t *samples, size_t count) {
    if (bits == 16)
        unpack_words(bytes, false, samples, count);
    else
        unpack_bits(bytes, bits, false, samples, count);
}

/* Widens a float with a sign, `exponent_bits` and `fraction_bits`. */
IMF_INLINE float widen(uint32_t stored, int exponent_bits, int fraction_bits) {
    const uint32_t top = (1u << exponent_bits) - 1, bias = top / 2;
    const uint32_t exponent = stored >> fraction_bits & top;
    const uint32_t fraction = stored & ((1u << fraction_bits) - 1);
    const uint32_t wide =
        (exponent == top ? 255 : exponent + 127 - bias) << 23 | fraction << (23 - fraction_bits);
    float value;
    memcpy(&value, &wide, sizeof value);
    if (exponent == 0)
        value = (float)fraction * ldexpf(1, 1 - (int)bias - fraction_bits);
    return stored >> (exponent_bits + fraction_bits) ? -value : value;
}

void imf_unpack_floats(const uint8_t *bytes, int bits, bool big_endian, size_t sample_step,
                       size_t byte_step, float *samples, size_t count) {
    const int size = bits / 8;
    for (size_t i = 0; i < count; i++) {
        uint32_t stored = 0;
        for (int k = 0; k < size; k++)
            stored =
                stored << 8 | bytes[i * sample_step + (big_endian ? k : size - 1 - k) * byte_step];
        if (bits == 32)
            memcpy(&samples[i], &stored, sizeof stored);
        else
            samples[i] = bits == 16 ? widen(stored, 5, 10) : widen(stored, 7, 16);
    }
}

IMF_INLINE void unpack_groups(const uint8_t *bytes, int low_bits, uint16_t *samples, size_t count) {
    const size_t group = 8 / low_bits;
    for (size_t i = 0; i < count; i += group, bytes += group + 1)
        for (size_t k = 0; k < group && i + k < count; k++)
            samples[i + k] = (uint16_t)(bytes[k] << low_bits |
                                        (bytes[group] >> k * low_bits & ((1 << low_bits) - 1)));
}

void imf_unpack_mipi(const uint8_t *bytes, int bits, uint16_t *samples, size_t count) {
    if (bits == 10)
        unpack_groups(bytes, 2, samples, count);
    else
        unpack_groups(bytes, 4, samples, count);
}
