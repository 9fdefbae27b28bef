/* A colour space's transfer function, to within a fifth of a 16-bit level. */
#ifndef IMF_KERNELS_RAW_TONE_TRANSFER_H
#define IMF_KERNELS_RAW_TONE_TRANSFER_H

#include "kernels/raw/lanes.h"
#include "kernels/raw/tone/tone.h"

#ifdef __CUDACC__

IMF_FORMULA float imf_transfer_curve(const imf_transfer_constants *k, float linear) {
    float octaves, power;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(octaves) : "f"(linear));
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(octaves * k->exponent));
    return fmaf(k->scale, power, -k->offset);
}

#else

/* octaves[index % 32] */
IMF_FORMULA vfloat imf_transfer_octave(const float *octaves, vint index) {
#if IMF_LANES == 16
    return _mm512_permutex2var_ps(vf_load(octaves), (__m512i)index, vf_load(octaves + 16));
#elif IMF_LANES == 8 /* as a product, since two permutes cost far less than a gather */
    const vfloat coarse = {octaves[7], octaves[15], octaves[23], 1,
                           octaves[7], octaves[15], octaves[23], 1};
    return vf_permute(vf_load(octaves + 24), index) *
           _mm256_permutevar_ps(coarse, (__m256i)(index >> 3));
#else
    return vf_gather(octaves, index & (IMF_POWER_OCTAVES - 1));
#endif
}

IMF_FORMULA vfloat imf_transfer_curve(const imf_transfer_constants *k, vfloat linear) {
    const vfloat mantissa = (vfloat)(((vint)linear & 0x007FFFFF) | 0x3F800000);
    vfloat power = vf_splat(k->terms[IMF_POWER_TERMS - 1]);
    IMF_UNROLL
    for (int i = IMF_POWER_TERMS - 2; i >= 0; i--)
        power = power * mantissa + k->terms[i];
    return power * imf_transfer_octave(k->octaves, (vint)linear >> 23) - k->offset;
}

#endif

/* `linear` is at least 0, and less than 2. */
IMF_FORMULA vfloat imf_transfer_encode(const imf_transfer_constants *k, vfloat linear) {
    return vf_select(linear < k->knee, k->slope * linear, imf_transfer_curve(k, linear));
}

#endif
