/* Rounding a vector of RGB pixels on the CPU, and interleaving them into a picture's row. */
#ifndef IMF_KERNELS_RAW_STORE_PACK_H
#define IMF_KERNELS_RAW_STORE_PACK_H

#include "kernels/raw/lanes.h"

enum { IMF_PACK_OVERRUN = 2 }; /* pixels of junk that may follow those that are packed */

#if IMF_LANES >= 8

IMF_INLINE __m256i imf_pick_bytes(__m256i bytes, __m128i order) {
    return _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(order));
}

/* 24 bytes from each half: 16 of `head` and 8 of `tail`. */
IMF_INLINE void imf_store_halves(__m256i head, __m256i tail, char *out) {
    _mm_storeu_si128((__m128i *)out, _mm256_castsi256_si128(head));
    _mm_storel_epi64((__m128i *)(out + 16), _mm256_castsi256_si128(tail));
    _mm_storeu_si128((__m128i *)(out + 24), _mm256_extracti128_si256(head, 1));
    _mm_storel_epi64((__m128i *)(out + 40), _mm256_extracti128_si256(tail, 1));
}

/* `pairs` holds 16-bit reds and greens, four of each in a half, and `blues` the rest. */
IMF_INLINE void imf_pack_eight(__m256i pairs, __m256i blues, imf_sample_type type, char *out) {
    if (type == IMF_U8) {
        const __m256i bytes =
            imf_pick_bytes(_mm256_packus_epi16(pairs, blues),
                           _mm_setr_epi8(0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11, 0, 0, 0, 0));
        _mm256_storeu2_m128i((__m128i *)(out + 12), (__m128i *)out, bytes);
        return;
    }
    const __m256i head =
        imf_pick_bytes(pairs,
                       _mm_setr_epi8(0, 1, 8, 9, -1, -1, 2, 3, 10, 11, -1, -1, 4, 5, 12, 13)) |
        imf_pick_bytes(blues,
                       _mm_setr_epi8(-1, -1, -1, -1, 0, 1, -1, -1, -1, -1, 2, 3, -1, -1, -1, -1));
    const __m256i tail =
        imf_pick_bytes(pairs, _mm_setr_epi8(-1, -1, 6, 7, 14, 15, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0)) |
        imf_pick_bytes(blues, _mm_setr_epi8(4, 5, -1, -1, -1, -1, 6, 7, 0, 0, 0, 0, 0, 0, 0, 0));
    imf_store_halves(head, tail, out);
}

/* Packing saturates, so only values too large for an integer need a clamp. */
IMF_INLINE vint imf_pack_level(vfloat value, imf_sample_type type) {
    const float full_scale = type == IMF_U8 ? 255 : 65535;
    return (vint)IMF_X86(cvtps_epi32)(vf_min(vf_splat(1), value) * full_scale);
}

IMF_INLINE void imf_pack_vector(const vfloat rgb[3], imf_sample_type type, char *out) {
    const vint red = imf_pack_level(rgb[0], type), green = imf_pack_level(rgb[1], type);
    const vint blue = imf_pack_level(rgb[2], type);
#if IMF_LANES == 8
    imf_pack_eight(_mm256_packus_epi32((__m256i)red, (__m256i)green),
                   _mm256_packus_epi32((__m256i)blue, (__m256i)blue), type, out);
#else
    const __m512i pairs = _mm512_packus_epi32((__m512i)red, (__m512i)green);
    const __m512i blues = _mm512_packus_epi32((__m512i)blue, (__m512i)blue);
    imf_pack_eight(_mm512_castsi512_si256(pairs), _mm512_castsi512_si256(blues), type, out);
    imf_pack_eight(_mm512_extracti64x4_epi64(pairs, 1), _mm512_extracti64x4_epi64(blues, 1), type,
                   out + 24 * imf_sample_size(type));
#endif
}

#elif defined(__aarch64__)

/* Converting and narrowing both saturate, and NaN becomes 0. */
IMF_INLINE uint16x4_t imf_pack_level(vfloat value, imf_sample_type type) {
    const float full_scale = type == IMF_U8 ? 255 : 65535;
    return vqmovn_u32(vcvtnq_u32_f32(value * full_scale));
}

IMF_INLINE void imf_pack_vector(const vfloat rgb[3], imf_sample_type type, char *out) {
    const uint16x4_t red = imf_pack_level(rgb[0], type), green = imf_pack_level(rgb[1], type);
    const uint16x4_t blue = imf_pack_level(rgb[2], type);
    if (type != IMF_U8) {
        const uint16x4x3_t levels = {{red, green, blue}};
        vst3_u16((uint16_t *)out, levels);
        return;
    }
    const uint8x16_t planar =
        vqmovn_high_u16(vqmovn_u16(vcombine_u16(red, green)), vcombine_u16(blue, blue));
    const uint8x16_t order = {0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11};
    vst1q_u8((uint8_t *)out, vqtbl1q_u8(planar, order));
}

#else

IMF_INLINE void imf_pack_vector(const vfloat rgb[3], imf_sample_type type, char *out) {
    const float full_scale = type == IMF_U8 ? 255 : 65535;
    IMF_UNROLL
    for (int channel = 0; channel < 3; channel++) {
        /* Adding 2^23 leaves the nearest whole number in the low bits. */
        const vint level = (vint)(vf_saturate(rgb[channel]) * full_scale + 0x1p23F);
        IMF_UNROLL
        for (int lane = 0; lane < IMF_LANES; lane++) {
            if (type == IMF_U8)
                ((uint8_t *)out)[3 * lane + channel] = (uint8_t)level[lane];
            else
                ((uint16_t *)out)[3 * lane + channel] = (uint16_t)level[lane];
        }
    }
}

#endif

/* Packs the pixels from number `i` on, into a row of `width` that it never writes beyond. */
IMF_INLINE void imf_pack_into_row(const vfloat rgb[3], imf_sample_type type, char *row, int i,
                                  int width) {
    const size_t size = 3 * imf_sample_size(type);
    if (__builtin_expect(i + IMF_LANES + IMF_PACK_OVERRUN <= width, 1)) {
        imf_pack_vector(rgb, type, row + i * size);
        return;
    }
    uint16_t packed[3 * (IMF_LANES + IMF_PACK_OVERRUN)];
    imf_pack_vector(rgb, type, (char *)packed);
    if (i + IMF_LANES <= width)
        memcpy(row + i * size, packed, IMF_LANES * size);
    else /* pixel by pixel, since a call would make the caller's loop keep its vectors in memory */
        for (int pixel = 0; pixel < IMF_LANES; pixel++)
            if (i + pixel < width)
                memcpy(row + (i + pixel) * size, (char *)packed + pixel * size, size);
}

#endif
