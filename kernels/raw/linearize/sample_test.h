/* The CPU's quick test for hot pixels in the usual case, away from the frame's edges. Sites of one
 * colour share their levels there, so it is made on the 16-bit samples, of which twice as many fit
 * a vector. It passes whatever imf_hot_suspect would. */
#ifndef IMF_KERNELS_RAW_LINEARIZE_SAMPLE_TEST_H
#define IMF_KERNELS_RAW_LINEARIZE_SAMPLE_TEST_H

#include "kernels/raw/linearize/hot_pixels.h"

#if IMF_LANES >= 8
#define IMF_HAS_SAMPLE_TEST 1

enum { IMF_TESTED_SAMPLES = 16 };

/* A suspect's sample is above 1.5 * highest + raise - lower. One of the two is 0. */
typedef struct {
    __m256i raise, lower;
} imf_sample_bar;

IMF_INLINE imf_sample_bar imf_sample_bar_at(const imf_linearize_constants *k, int x, int y) {
    uint32_t raise = 0, lower = 0;
    for (int i = 0; i < 2; i++) {
        const float black = k->quad_black[y & 1][(x + i) & 1];
        const float offset =
            IMF_HOT_FLOOR / k->quad_scale[y & 1][(x + i) & 1] - IMF_HOT_RATIO * black - 1;
        raise |= (uint32_t)IMF_CLAMP(offset, 0, 65535) << 16 * i;
        lower |= (uint32_t)IMF_CLAMP(-offset, 0, 65535) << 16 * i;
    }
    return (imf_sample_bar){_mm256_set1_epi32((int)raise), _mm256_set1_epi32((int)lower)};
}

IMF_INLINE __m256i imf_load_samples(const uint16_t *first) {
    return _mm256_loadu_si256((const __m256i *)first);
}

/* Bit 2 * i is set if sample i is a suspect. `stride` is in samples. */
IMF_INLINE uint32_t imf_sample_suspects(const uint16_t *first, ptrdiff_t stride,
                                        imf_sample_bar bar) {
    const __m256i highest =
        _mm256_max_epu16(_mm256_max_epu16(imf_load_samples(first - 2), imf_load_samples(first + 2)),
                         _mm256_max_epu16(imf_load_samples(first - 2 * stride),
                                          imf_load_samples(first + 2 * stride)));
    /* IMF_HOT_RATIO is a half. */
    const __m256i scaled = _mm256_adds_epu16(highest, _mm256_srli_epi16(highest, 1));
    const __m256i limit = _mm256_subs_epu16(_mm256_adds_epu16(scaled, bar.raise), bar.lower);
    const __m256i over = _mm256_subs_epu16(imf_load_samples(first), limit);
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi16(over, _mm256_setzero_si256())) &
           0x55555555;
}

#endif

#endif
