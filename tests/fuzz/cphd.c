/* A CPHD file's header and XML, and the vectors and samples that they promise. */
#include <stdlib.h>

#include "io/radar/cphd.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const imf_file file = imf_file_over(data, size);
    imf_cphd cphd;
    imf_error error;
    if (imf_cphd_read_header(&file, size % 2 ? "VV" : NULL, &cphd, &error) != IMF_OK)
        return 0;
    imf_cphd_vector vector;
    imf_complex sample;
    if (imf_cphd_read_vectors(&file, &cphd, cphd.signal.shape[0] - 1, 1, &vector, &error) !=
            IMF_OK ||
        imf_array_read_complex(&file, &cphd.signal, imf_array_count(&cphd.signal) - 1, 1, &sample,
                               &error) != IMF_OK)
        abort();
    return 0;
}
