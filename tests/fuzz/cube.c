/* Look-up tables in .cube files. */
#include "io/look/cube.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const imf_file file = imf_file_over(data, size);
    imf_cube *cube;
    imf_error error;
    if (imf_cube_read(&file, &cube, &error) == IMF_OK &&
        (imf_cube_entries(cube) < 2 || imf_cube_entries(cube) > size))
        abort();
    free(cube);
    return 0;
}
