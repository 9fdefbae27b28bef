#include "kernels/arrays/arrays.h"

#include <string.h>

static uint32_t peak_of_row(const void *row, imf_sample_type type, size_t length) {
    int32_t bits_peak = 0;
    uint16_t peak = 0;
    for (size_t i = 0; type == IMF_U8 && i < length; i++)
        peak = IMF_MAX(peak, ((const uint8_t *)row)[i]);
    for (size_t i = 0; type == IMF_U16 && i < length; i++)
        peak = IMF_MAX(peak, ((const uint16_t *)row)[i]);
    for (size_t i = 0; type == IMF_F32 && i < length; i++) {
        int32_t bits;
        memcpy(&bits, (const float *)row + i, sizeof bits);
        bits &= IMF_MAGNITUDE_BITS;
        bits_peak = IMF_MAX(bits_peak, bits);
    }
    return type == IMF_F32 ? (uint32_t)bits_peak : peak;
}

uint32_t imf_peak_cpu(const imf_number_rows *numbers, int threads) {
    uint32_t peak = 0;
#pragma omp parallel for reduction(max : peak)                                                     \
    num_threads(threads) if (numbers->rows * numbers->length > 1 << 20)
    for (size_t y = 0; y < numbers->rows; y++) {
        const uint32_t own = peak_of_row((const char *)numbers->data + y * numbers->stride,
                                         numbers->type, numbers->length);
        peak = IMF_MAX(peak, own);
    }
    return peak;
}
