/* MAT files of version 5, and the arrays that they list. */
#include <stdlib.h>

#include "io/radar/mat.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { PIECE = 500 };
    const imf_file file = imf_file_over(data, size);
    imf_file spill = {0};
    imf_mat mat;
    imf_error error;
    const bool listed = imf_mat_list(&file, NULL, &spill, &mat, &error) == IMF_OK;
    for (size_t i = 0; listed && i < mat.count; i++) {
        const imf_mat_variable *variable = &mat.items[i];
        const size_t count = imf_array_count(&variable->array), now = IMF_MIN(count, PIECE);
        double piece[2 * PIECE];
        if (count == 0 ||
            imf_array_read_doubles(variable->spilled ? &spill : &file, &variable->array,
                                   count - now, now, piece, &error) != IMF_OK)
            abort();
    }
    free(mat.items);
    imf_file_close(&spill);
    return 0;
}
