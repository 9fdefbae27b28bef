/* The .npy header, and the elements that it describes. */
#include <stdlib.h>

#include "io/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { PIECE = 1000 };
    const imf_file file = imf_file_over(data, size);
    imf_array array;
    imf_error error;
    if (imf_npy_read_header(&file, &array, &error) != IMF_OK)
        return 0;
    const size_t count = imf_array_count(&array), first = count / 3;
    imf_complex piece[PIECE];
    if (!imf_array_describe(&array).text[0] ||
        imf_array_read_complex(&file, &array, first, IMF_MIN(count - first, PIECE), piece,
                               &error) != IMF_OK)
        abort();
    return 0;
}
