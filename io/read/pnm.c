/* Netpbm's PGM and PPM, as bytes (P5, P6) and as text (P2, P3). */
#include <stdlib.h>

#include "io/read/formats.h"

enum { MOST_HEADER_BYTES = 1 << 16 };

/* -1 at the end. */
static int peek(const imf_bytes *bytes) {
    return bytes->position < bytes->size ? bytes->data[bytes->position] : -1;
}

static bool is_space(int c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static void skip_comment(imf_bytes *bytes) {
    if (peek(bytes) == '#')
        while (peek(bytes) != '\n' && peek(bytes) != '\r' && peek(bytes) != -1)
            bytes->position++;
}

static bool take_number(imf_bytes *bytes, uint64_t *number) {
    for (skip_comment(bytes); is_space(peek(bytes)); skip_comment(bytes))
        bytes->position++;
    int digits = 0;
    for (*number = 0; digits < 12 && peek(bytes) >= '0' && peek(bytes) <= '9'; digits++)
        *number = *number * 10 + (imf_bytes_uint(bytes, 1) - '0');
    const int next = peek(bytes);
    return digits > 0 && (is_space(next) || next == '#' || next == -1);
}

typedef struct {
    uint64_t width, height, largest;
    int channels;
    bool is_text;
    bool ends_in_two; /* a carriage return, and then a line feed that may be a sample */
    size_t size;
} pnm_header;

static imf_status read_header(const imf_file *file, pnm_header *header, imf_error *error) {
    const size_t size = IMF_MIN(file->size, (uint64_t)MOST_HEADER_BYTES);
    uint8_t *start;
    IMF_TRY(imf_file_load(file, 0, size, &start, error));
    imf_bytes bytes = imf_bytes_over(start, size, true);
    const int kind = (int)(imf_bytes_uint(&bytes, 2) & 0xff);
    *header = (pnm_header){.channels = kind == '3' || kind == '6' ? 3 : 1, .is_text = kind < '5'};
    bool sound = take_number(&bytes, &header->width) && take_number(&bytes, &header->height) &&
                 take_number(&bytes, &header->largest);
    skip_comment(&bytes);
    sound = sound && is_space(peek(&bytes)) && header->largest >= 1 && header->largest <= 65535;
    header->size = bytes.position + 1;
    header->ends_in_two = sound && imf_bytes_uint(&bytes, 2) == ('\r' << 8 | '\n');
    free(start);
    if (!sound)
        return IMF_FAIL_DAMAGED(error, "PGM or PPM",
                                "it must start with a width, a height and a largest value of 1 to "
                                "65535");
    return IMF_OK;
}

static imf_status read_text(const imf_file *file, const pnm_header *header, size_t count,
                            const imf_picture *picture, imf_error *error) {
    const size_t size = file->size - header->size;
    uint8_t *text;
    IMF_TRY(imf_file_load(file, header->size, size, &text, error));
    imf_bytes bytes = imf_bytes_over(text, size, true);
    size_t done = 0;
    uint64_t value;
    for (; done < count && take_number(&bytes, &value) && value <= header->largest; done++)
        if (picture->type == IMF_U8)
            ((uint8_t *)picture->data)[done] = (uint8_t)value;
        else
            ((uint16_t *)picture->data)[done] = (uint16_t)value;
    free(text);
    if (done < count)
        return IMF_FAIL_DAMAGED(error, "PGM or PPM", "a sample is missing or out of range");
    return IMF_OK;
}

imf_status imf_read_pnm(const imf_file *file, imf_picture_request request,
                        imf_loaded_picture *loaded, imf_error *error) {
    (void)request;
    pnm_header header;
    IMF_TRY(read_header(file, &header, error));
    imf_picture *picture = &loaded->picture;
    picture->channels = header.channels;
    picture->type = header.largest > 255 ? IMF_U16 : IMF_U8;
    loaded->full_scale = (double)header.largest;
    loaded->is_rgb = header.channels == 3;

    const size_t count =
        imf_size_mul(imf_size_mul(header.width, header.height), (size_t)header.channels);
    const size_t size = imf_size_mul(count, header.is_text ? 1 : imf_sample_size(picture->type));
    header.size += header.ends_in_two && file->size - header.size > size;
    if (!imf_file_holds(file, header.size, size))
        return IMF_FAIL_DAMAGED(error, "PGM or PPM", "it ends early");
    IMF_TRY(imf_loaded_picture_allocate(loaded, header.width, header.height, error));
    if (header.is_text)
        return read_text(file, &header, count, picture, error);
    IMF_TRY(imf_file_read(file, header.size, picture->data, size, error));
    if (picture->type == IMF_U16)
        imf_samples_from_big_endian(picture->data, picture->data, count);
    return IMF_OK;
}
