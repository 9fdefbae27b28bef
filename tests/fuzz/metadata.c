/* Fuzzes the search for EXIF and XMP in every container, and their way into a JPEG's segments. */
#include <stdlib.h>

#include "io/encode/exif.h"
#include "io/metadata/metadata.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_exif(const imf_picture_metadata *chosen) {
    const imf_picture_format format = {.width = 1, .height = 1, .channels = 3};
    const imf_capture capture = {0};
    const imf_encoding encoding = {IMF_FORMAT_JPEG, .capture = &capture, .metadata = chosen};
    uint8_t *bytes;
    size_t size;
    imf_error error;
    if (imf_exif_build(&format, &encoding, &bytes, &size, &error) != IMF_OK || size > 65527)
        abort();
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const imf_file file = imf_file_over(data, size);
    const imf_metadata_choice choice = {size & 1, size & 2, size & 4, IMF_JPEG_XMP_MOST_BYTES};
    imf_metadata *metadata;
    imf_picture_metadata chosen;
    imf_error error;
    if (imf_metadata_read(&metadata, &file, NULL, &error) == IMF_OK &&
        imf_metadata_choose(metadata, choice, NULL, &chosen, &error) == IMF_OK) {
        check_exif(&chosen);
        free(chosen.xmp);
    }
    imf_metadata_free(metadata);
    return 0;
}
