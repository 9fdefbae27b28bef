/* The CPU's quick test for hot and dead pixels and rims in the usual case, away from the frame's
 * edges. Sites of one colour share their levels there, so it is made on the 16-bit samples, of
 * which twice as many fit a vector. It passes whatever imf_hot_suspect or imf_rim_suspect would. */
#ifndef IMF_KERNELS_RAW_LINEARIZE_SAMPLE_TEST_H
#define IMF_KERNELS_RAW_LINEARIZE_SAMPLE_TEST_H

#include "kernels/raw/linearize/rims.h"

#if IMF_LANES >= 8
#define IMF_HAS_SAMPLE_TEST 1

enum { IMF_TESTED_SAMPLES = 16 };

typedef struct {
    /* A hot suspect's sample is above 1.5 * highest + raise - lower. One of the two is 0. */
    __m256i raise, lower;
    /* A rim suspect's is above `bright`, with the lowest below `shadow`. */
    __m256i bright, shadow;
    /* A dead suspect's, or `black` if that is more, is below (lowest + dead_raise -
     * dead_lower) / 2. One of the two is 0. */
    __m256i black, dead_raise, dead_lower;
} imf_sample_bar;

IMF_INLINE __m256i imf_alternate_samples(float even, float odd) {
    return _mm256_set1_epi32(
        (int)((uint32_t)IMF_CLAMP(even, 0, 65535) | (uint32_t)IMF_CLAMP(odd, 0, 65535) << 16));
}

IMF_INLINE imf_sample_bar imf_sample_bar_at(const imf_linearize_constants *k, int x, int y) {
    float offset[2], bright[2], shadow[2], blacks[2], dead[2];
    for (int i = 0; i < 2; i++) {
        const float black = k->quad_black[y & 1][(x + i) & 1];
        const float range = 1 / k->quad_scale[y & 1][(x + i) & 1];
        offset[i] = IMF_HOT_FLOOR * range - IMF_HOT_RATIO * black - 1;
        bright[i] = k->clip > IMF_RIM_LEVEL ? black + IMF_RIM_LEVEL * range - 1 : 65535;
        shadow[i] = black + IMF_RIM_SHADOW * range + 2;
        blacks[i] = black;
        dead[i] = black - 2 * IMF_DEAD_FLOOR * range + 1;
    }
    return (imf_sample_bar){
        imf_alternate_samples(offset[0], offset[1]), imf_alternate_samples(-offset[0], -offset[1]),
        imf_alternate_samples(bright[0], bright[1]), imf_alternate_samples(shadow[0], shadow[1]),
        imf_alternate_samples(blacks[0], blacks[1]), imf_alternate_samples(dead[0], dead[1]),
        imf_alternate_samples(-dead[0], -dead[1])};
}

IMF_INLINE __m256i imf_load_samples(const uint16_t *first) {
    return _mm256_loadu_si256((const __m256i *)first);
}

/* Bit 2 * i is set if sample i is a suspect. `stride` is in samples. */
IMF_INLINE uint32_t imf_sample_suspects(const uint16_t *first, ptrdiff_t stride,
                                        imf_sample_bar bar) {
    const __m256i left = imf_load_samples(first - 2), right = imf_load_samples(first + 2);
    const __m256i up = imf_load_samples(first - 2 * stride);
    const __m256i down = imf_load_samples(first + 2 * stride);
    const __m256i highest =
        _mm256_max_epu16(_mm256_max_epu16(left, right), _mm256_max_epu16(up, down));
    /* IMF_HOT_RATIO is a half. */
    const __m256i scaled = _mm256_adds_epu16(highest, _mm256_srli_epi16(highest, 1));
    const __m256i limit = _mm256_subs_epu16(_mm256_adds_epu16(scaled, bar.raise), bar.lower);
    __m256i over = _mm256_subs_epu16(imf_load_samples(first), limit);
    const __m256i lowest =
        _mm256_min_epu16(_mm256_min_epu16(left, right), _mm256_min_epu16(up, down));
    const __m256i dim = _mm256_avg_epu16(_mm256_subs_epu16(lowest, bar.dead_lower), bar.dead_raise);
    over |= _mm256_subs_epu16(dim, _mm256_max_epu16(imf_load_samples(first), bar.black));
    const __m256i bright = _mm256_subs_epu16(imf_load_samples(first), bar.bright);
    if (__builtin_expect(_mm256_testz_si256(over | bright, over | bright), 1))
        return 0;
    over |= _mm256_min_epu16(bright, _mm256_subs_epu16(bar.shadow, lowest));
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi16(over, _mm256_setzero_si256())) &
           0x55555555;
}

#endif

#endif
