#ifndef IMF_KERNELS_RAW_STORE_SAMPLE_CUH
#define IMF_KERNELS_RAW_STORE_SAMPLE_CUH

#include "kernels/raw/lanes.h"
#include "kernels/raw/store/store.h"

/* The nearest level, in the low 16 bits. Adding 2^23 rounds without the slow conversion unit. */
IMF_FORMULA uint32_t imf_quantise(float value, float full_scale) {
    return __float_as_uint(fmaf(vf_saturate(value), full_scale, 0x1p23F));
}

IMF_FORMULA void imf_store_sample(const imf_destination *destination, char *target, float value) {
    if (destination->type == IMF_F32)
        *(float *)target = destination->clamp ? vf_saturate(value) : value;
    else if (destination->type == IMF_U16)
        *(uint16_t *)target = (uint16_t)imf_quantise(value, 65535);
    else
        *(uint8_t *)target = (uint8_t)imf_quantise(value, 255);
}

#endif
