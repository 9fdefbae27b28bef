/* Fuzzes the lossless JPEG decoder. */
#include "io/camera/ljpeg.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const imf_file file = imf_file_over(data, size);
    imf_ljpeg *decoder;
    imf_ljpeg_header header;
    imf_error error;
    imf_status status = imf_ljpeg_open(&decoder, &file, 0, size, &header, &error);
    const uint16_t *row;
    for (int y = 0; status == IMF_OK && y < header.height; y++)
        status = imf_ljpeg_row(decoder, &row, &error);
    imf_ljpeg_close(decoder);
    return 0;
}
