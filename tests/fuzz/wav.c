/* The header of a WAV file, and the samples that it describes. */
#include <stdlib.h>

#include "io/radar/wav.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const imf_file file = imf_file_over(data, size);
    imf_file spill = {0};
    imf_wav wav;
    imf_array array;
    imf_error error;
    if (imf_wav_read_header(&file, &wav, &error) != IMF_OK)
        return 0;
    const size_t run = size & 1 ? 1 : wav.array.shape[0];
    if (imf_wav_spill(&file, &wav, 0, wav.array.shape[1], run, &spill, &array, &error) != IMF_OK ||
        spill.size != imf_array_bytes(&array))
        abort();
    imf_file_close(&spill);
    return 0;
}
