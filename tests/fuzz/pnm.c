/* The PGM and PPM reader. */
#include <stdlib.h>

#include "io/read/picture_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0 || data[0] != 'P')
        return 0;
    const imf_file file = imf_file_over(data, size);
    imf_loaded_picture loaded;
    imf_error error;
    if (imf_picture_load_as(&file, (imf_picture_request){.all_pages = true}, &loaded, &error) !=
        IMF_OK)
        return 0;
    const imf_picture *picture = &loaded.picture;
    const size_t samples = (size_t)picture->width * picture->height * picture->channels;
    if (samples == 0 || samples > size || loaded.full_scale < 1)
        abort();
    imf_loaded_picture_free(&loaded);
    return 0;
}
