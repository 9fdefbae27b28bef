/* Removes narrow-band interference from each pulse by itself.
 *
 * The pulse's band is cut into segments, and the median of their highest powers is the level of the
 * echo. Fringes between targets reach that level in most segments, so they are not taken for
 * interference. A pulse whose spectrum stays below IMF_NOTCH_THRESHOLD times the level is copied.
 *
 * A tone in a finite pulse leaks over the whole spectrum, so zeroing bins would leave much of it.
 * From samples in time, the strongest tone is therefore fitted with a polynomial envelope and
 * subtracted, and the pulse is judged again. Samples over frequency are simply set to 0. */
#ifndef IMF_KERNELS_SAR_NOTCH_H
#define IMF_KERNELS_SAR_NOTCH_H

#include "kernels/sar/compress/compress.h"

enum {
    IMF_NOTCH_SEGMENTS = 16,
    IMF_NOTCH_THRESHOLD = 8,
    IMF_NOTCH_SKIRT = 3,  /* the threshold in a pulse that is known to be disturbed */
    IMF_NOTCH_TERMS = 16, /* of an envelope at most, which then spans about 5 bins each way */
    IMF_NOTCH_ROUNDS = 32
};

/* Pointers lead to the memory of the device that runs it. */
typedef struct {
    int samples;
    int bins;                   /* of a spectrum; `samples` if these are over frequency */
    int band_first, band_count; /* the bins that hold echoes, which may wrap around */
    int terms;                  /* 0 for samples over frequency */
    const float *envelopes;     /* [terms][samples], orthonormal */
    const imf_complex *roots;   /* exp(2j pi i / bins) */
} imf_notching;

IMF_INLINE float imf_bin_power(imf_complex value) {
    return value.re * value.re + value.im * value.im;
}

/* The bins of a segment run from this one to the next segment's, less `bins` if they pass that. */
IMF_INLINE int imf_segment_start(const imf_notching *constants, int segment) {
    return constants->band_first +
           (int)((int64_t)constants->band_count * segment / IMF_NOTCH_SEGMENTS);
}

/* The upper median of the segments' highest powers. */
IMF_INLINE float imf_echo_level(const float *highest) {
    float level = 0;
    for (int i = 0; i < IMF_NOTCH_SEGMENTS; i++) {
        int at_least = 0;
        for (int j = 0; j < IMF_NOTCH_SEGMENTS; j++)
            at_least += highest[j] >= highest[i];
        if (at_least >= IMF_NOTCH_SEGMENTS / 2 && highest[i] > level)
            level = highest[i];
    }
    return level;
}

/* What turns sample n of the tone in this bin into a constant. */
IMF_INLINE imf_complex imf_tone_root(const imf_notching *constants, int bin, int n) {
    return constants->roots[(unsigned)bin * (unsigned)n & (unsigned)(constants->bins - 1)];
}

IMF_INLINE bool imf_is_disturbed(float peak, float level, int round) {
    return peak > (float)(round == 0 ? IMF_NOTCH_THRESHOLD : IMF_NOTCH_SKIRT) * level;
}

/* The power up to which a term of an envelope stays. It may be echo, or far below the peak it may
 * be another tone's leakage, which goes with that tone in a later round. */
IMF_INLINE float imf_spared_power(float peak, float level) {
    return IMF_MAX(level / 2, peak / 100);
}

IMF_INLINE imf_complex imf_interfering_part(const imf_notching *constants, imf_complex term,
                                            float spared) {
    const float power = imf_bin_power(term) * (float)constants->samples;
    const float share = power > spared ? 1 - spared / power : 0;
    const imf_complex part = {term.re * share, term.im * share};
    return part;
}

IMF_BEGIN_C

/* Makes one round on a pulse, and returns whether it needs another. For samples over frequency,
 * `spectrum` is `samples`. The scratch has room for 2 floats a sample. */
typedef bool imf_notch_pulse_fn(const imf_notching *constants, int round,
                                const imf_complex *spectrum, imf_complex *samples, float *scratch);
IMF_SIMD_DECLARE(imf_notch_pulse_fn, imf_notch_pulse);

/* In floats, for one thread. `transform` gives a pulse's spectrum, and is unused without terms. */
size_t imf_notch_cpu_scratch_size(const imf_notching *constants,
                                  const imf_range_compression *transform);
/* All the rounds. `scratch` is aligned to 64 bytes. */
void imf_notch_cpu(const imf_notching *constants, const imf_range_compression *transform,
                   const imf_complex *samples, size_t pulses, imf_complex *cleaned, float *scratch,
                   imf_isa isa, int threads);
/* One round, in place, on the pulses that are not yet marked in `finished`, which it updates. The
 * spectra lie as compression leaves its profiles; without terms they and `finished` are NULL. */
IMF_CUDA_FUNCTION(imf_status imf_notch_gpu(const imf_notching *constants, int round,
                                           const imf_complex *spectra, size_t pulses,
                                           imf_complex *samples, bool *finished,
                                           const imf_gpu_stream *stream, imf_error *error));

IMF_END_C

#endif
