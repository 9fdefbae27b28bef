/* The directory of an .npz file, and the arrays that it lists. */
#include <stdlib.h>

#include "io/radar/npz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const imf_file file = imf_file_over(data, size);
    imf_file spill = {0};
    imf_mat arrays;
    imf_error error;
    const imf_status status = imf_npz_list(&file, size & 1 ? "iq" : NULL, &spill, &arrays, &error);
    for (size_t i = 0; status == IMF_OK && i < arrays.count; i++) {
        const imf_mat_variable *found = &arrays.items[i];
        imf_complex last;
        if (imf_array_read_complex(found->spilled ? &spill : &file, &found->array,
                                   imf_array_count(&found->array) - 1, 1, &last, &error) != IMF_OK)
            abort();
    }
    free(arrays.items);
    imf_file_close(&spill);
    return 0;
}
