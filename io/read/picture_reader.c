#include "io/read/picture_reader.h"

#include <inttypes.h>

#include "base/memory.h"
#include "io/read/formats.h"

static imf_read_fn *reader_of(const imf_file *file) {
    static const struct {
        const char *bytes;
        size_t size;
        imf_read_fn *read;
    } signatures[] = {
        {"\x89PNG", 4, imf_read_png}, {"\xff\xd8\xff", 3, imf_read_jpeg},
        {"II*\0", 4, imf_read_tiff},  {"MM\0*", 4, imf_read_tiff},
        {"II+\0", 4, imf_read_tiff},  {"MM\0+", 4, imf_read_tiff},
    };
    uint8_t start[4];
    imf_error ignored;
    if (imf_file_read(file, 0, start, sizeof start, &ignored) != IMF_OK)
        return NULL;
    for (size_t i = 0; i < IMF_COUNT(signatures); i++)
        if (memcmp(start, signatures[i].bytes, signatures[i].size) == 0)
            return signatures[i].read;
    const bool is_pnm = start[0] == 'P' && start[1] && strchr("2356", start[1]) && start[2] &&
                        strchr(" \t\r\n#", start[2]);
    return is_pnm ? imf_read_pnm : NULL;
}

bool imf_picture_recognise(const imf_file *file) {
    return reader_of(file) != NULL;
}

imf_status imf_picture_load_as(const imf_file *file, imf_picture_request request,
                               imf_loaded_picture *loaded, imf_error *error) {
    *loaded = (imf_loaded_picture){0};
    imf_read_fn *read = reader_of(file);
    if (!read)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is not a PNG, TIFF, JPEG, PGM or PPM picture; convert it to one");
    loaded->pages = loaded->frames = 1;
    request.threads = IMF_MAX(request.threads, 1);
    imf_status status = read(file, request, loaded, error);
    if (status == IMF_OK && request.page > 0 && read != imf_read_tiff && read != imf_read_pnm)
        status = IMF_FAIL_FRAME(error, request.page);
    if (status != IMF_OK)
        imf_loaded_picture_free(loaded);
    return status;
}

imf_status imf_picture_load(const imf_file *file, imf_loaded_picture *loaded, imf_error *error) {
    return imf_picture_load_as(file, (imf_picture_request){0}, loaded, error);
}

void imf_loaded_picture_free(imf_loaded_picture *loaded) {
    free(loaded->picture.data);
    free(loaded->profile);
    *loaded = (imf_loaded_picture){0};
}

imf_status imf_loaded_picture_allocate(imf_loaded_picture *loaded, uint64_t width, uint64_t height,
                                       imf_error *error) {
    imf_picture *picture = &loaded->picture;
    if (width == 0 || height == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "has no pixels; check how it was made");
    const size_t stride =
        imf_size_mul(width, (size_t)picture->channels * imf_sample_size(picture->type));
    if (IMF_MAX(width, height) > IMF_PICTURE_MOST_SIDE ||
        imf_size_mul(stride, height) > IMF_PICTURE_MOST_BYTES)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "claims %" PRIu64 " x %" PRIu64 " pixels, and the limit is %d a side and "
                        "%d GiB in all; if it is not damaged, cut it into parts",
                        width, height, IMF_PICTURE_MOST_SIDE, (int)(IMF_PICTURE_MOST_BYTES >> 30));
    picture->width = (int)width;
    picture->height = (int)height;
    picture->stride = stride;
    picture->data = imf_host_alloc(height, stride);
    return picture->data ? IMF_OK : IMF_FAIL_MEMORY(error);
}

imf_status imf_loaded_picture_keep_profile(imf_loaded_picture *loaded, const void *profile,
                                           size_t size, imf_error *error) {
    if (size == 0)
        return IMF_OK;
    loaded->profile = malloc(size);
    if (!loaded->profile)
        return IMF_FAIL_MEMORY(error);
    memcpy(loaded->profile, profile, size);
    loaded->profile_size = size;
    return IMF_OK;
}

void imf_samples_from_big_endian(uint16_t *target, const uint8_t *source, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        uint16_t stored;
        memcpy(&stored, source + 2 * i, sizeof stored);
        target[i] =
            __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? stored : (uint16_t)(stored << 8 | stored >> 8);
    }
}
