/* Fuzzes our reader of NEF, CR2 and ARW. The input's last bytes stand for LibRaw's account of it.
 */
#include "io/camera/makers.h"
#include "pipeline/raw/unpack/unpack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { ACCOUNT_BYTES = 32 };

static int next(imf_bytes *bytes, size_t width) {
    return (int)imf_bytes_uint(bytes, width);
}

static void read_account(imf_bytes bytes, imf_libraw_facts *facts) {
    static const char *const makes[] = {"Nikon", "Canon", "Sony"};
    static const char *const decoders[] = {"nikon_load_raw",
                                           "lossless_jpeg_load_raw",
                                           "sony_arw2_load_raw",
                                           "packed_load_raw",
                                           "unpacked_load_raw",
                                           "nikon_14bit_load_raw",
                                           "nikon_load_padded_packed_raw"};
    imf_libraw_storage *storage = &facts->storage;
    snprintf(facts->info.capture.make, 8, "%s", makes[next(&bytes, 1) % IMF_COUNT(makes)]);
    snprintf(storage->decoder, sizeof storage->decoder, "%s",
             decoders[next(&bytes, 1) % IMF_COUNT(decoders)]);
    storage->data_offset = next(&bytes, 2);
    storage->table_offset = next(&bytes, 2);
    storage->bits = next(&bytes, 1);
    storage->flags = next(&bytes, 1);
    storage->byte_order = (uint16_t)next(&bytes, 2);
    storage->width = (uint16_t)next(&bytes, 1);
    storage->height = (uint16_t)next(&bytes, 1);
    storage->left = (uint16_t)next(&bytes, 1);
    storage->top = (uint16_t)next(&bytes, 1);
    facts->info.width = next(&bytes, 1);
    facts->info.height = next(&bytes, 1);
    facts->info.white = (float)next(&bytes, 2);
    for (int i = 0; i < 3; i++)
        storage->slices[i] = (uint16_t)next(&bytes, 1);
    int *const mask[] = {&storage->masks->x, &storage->masks->y, &storage->masks->width,
                         &storage->masks->height};
    for (int i = 0; i < 4; i++)
        *mask[i] = next(&bytes, 1);
    storage->has_curve = (uint8_t)next(&bytes, 1);
    storage->is_plain_bayer = true;
    for (int i = 0; i < IMF_LIBRAW_CURVE_SIZE; i++)
        storage->curve[i] = (uint16_t)i;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static imf_libraw_facts facts;
    static imf_maker_format format;
    static uint16_t samples[256 * 256];
    if (size < ACCOUNT_BYTES)
        return 0;
    const imf_file file = imf_file_over(data, size - ACCOUNT_BYTES);
    read_account(imf_bytes_over(data + file.size, ACCOUNT_BYTES, false), &facts);
    format.frame = (imf_coded_frame){0};
    imf_error error;
    const int width = facts.info.width, height = facts.info.height;
    const imf_picture target = {samples + IMF_COUNT(samples) - (size_t)width * height,
                                width,
                                height,
                                1,
                                IMF_U16,
                                2 * (size_t)width};
    if (imf_maker_find_streams(&facts, &file, &format, &error) == IMF_OK)
        imf_unpack_for_reader(&format.frame, &file, 1, &target, &error);
    imf_streams_free(&format.frame);
    return 0;
}
