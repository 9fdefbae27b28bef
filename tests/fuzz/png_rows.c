/* The PNG row decoder. Three bytes give the picture's form, and the rest become one chunk with the
 * right checksum, which a fuzzer could not guess. */
#include <stdlib.h>
#include <zlib.h>

#include "io/read/png_rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void put_word(uint8_t *target, uint32_t word) {
    for (int i = 0; i < 4; i++)
        target[i] = (uint8_t)(word >> (24 - 8 * i));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 3)
        return 0;
    imf_picture picture = {NULL, data[0] + 1, data[1] + 1, data[2] % 4 + 1,
                           data[2] & 4 ? IMF_U16 : IMF_U8};
    picture.stride = (size_t)picture.width * picture.channels * imf_sample_size(picture.type);
    picture.data = malloc(picture.stride * picture.height);
    const uint32_t length = (uint32_t)size - 3;
    uint8_t *chunk = malloc(length + 12);
    if (!picture.data || !chunk)
        abort();
    put_word(chunk, length);
    put_word(chunk + 4, 0x49444154); /* IDAT */
    memcpy(chunk + 8, data + 3, length);
    put_word(chunk + 8 + length, (uint32_t)crc32(0, chunk + 4, length + 4));
    const imf_file file = imf_file_over(chunk, length + 12);
    imf_error error;
    (void)imf_png_read_rows(&file, 0, &picture, &error);
    free(chunk);
    free(picture.data);
    return 0;
}
