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
    uint64_t end;     /* where it ends in the file, and the samples start */
} pnm_header;

static imf_status read_header(const imf_file *file, uint64_t offset, pnm_header *header,
                              imf_error *error) {
    const size_t size = IMF_MIN(file->size - offset, (uint64_t)MOST_HEADER_BYTES);
    uint8_t *start;
    IMF_TRY(imf_file_load(file, offset, size, &start, error));
    imf_bytes bytes = imf_bytes_over(start, size, true);
    const int kind = (int)(imf_bytes_uint(&bytes, 2) & 0xff);
    *header = (pnm_header){.channels = kind == '3' || kind == '6' ? 3 : 1, .is_text = kind < '5'};
    bool sound = take_number(&bytes, &header->width) && take_number(&bytes, &header->height) &&
                 take_number(&bytes, &header->largest);
    skip_comment(&bytes);
    sound = sound && is_space(peek(&bytes)) && header->largest >= 1 && header->largest <= 65535;
    header->end = offset + bytes.position + 1;
    header->ends_in_two = sound && imf_bytes_uint(&bytes, 2) == ('\r' << 8 | '\n');
    free(start);
    if (!sound)
        return IMF_FAIL_DAMAGED(error, "PGM or PPM",
                                "it must start with a width, a height and a largest value of 1 to "
                                "65535");
    return IMF_OK;
}

static size_t sample_count(const pnm_header *header) {
    return imf_size_mul(imf_size_mul(header->width, header->height), (size_t)header->channels);
}

/* For text, the least that the samples can take. */
static size_t sample_bytes(const pnm_header *header) {
    return imf_size_mul(sample_count(header), header->largest > 255 && !header->is_text ? 2 : 1);
}

/* Reads a header, and checks that the file holds its samples. */
static imf_status find_frame(const imf_file *file, uint64_t offset, pnm_header *header,
                             imf_error *error) {
    IMF_TRY(read_header(file, offset, header, error));
    header->end += header->ends_in_two && file->size - header->end > sample_bytes(header);
    if (!imf_file_holds(file, header->end, sample_bytes(header)))
        return IMF_FAIL_DAMAGED(error, "PGM or PPM", "it ends early");
    return IMF_OK;
}

/* Steps to the next frame, if one like `frame` follows it, or else notes what does. */
static imf_status next_frame(const imf_file *file, pnm_header *frame, bool *found,
                             imf_loaded_picture *loaded, imf_error *error) {
    char start[16] = "";
    const uint64_t end = frame->end + sample_bytes(frame);
    IMF_TRY(imf_file_read(file, end, start, IMF_MIN(file->size - end, sizeof start - 1), error));
    const size_t spaces = strspn(start, " \t\r\n");
    *found = false;
    if (end + spaces == file->size)
        return IMF_OK;
    pnm_header next;
    if (strncmp(start + spaces, frame->channels == 3 ? "P6" : "P5", 2) == 0) {
        const imf_status status = find_frame(file, end + spaces, &next, error);
        if (status == IMF_ERROR_MEMORY)
            return status;
        *found = status == IMF_OK && next.width == frame->width && next.height == frame->height &&
                 next.largest == frame->largest;
    }
    if (*found)
        *frame = next;
    else
        loaded->unread = "bytes after its samples that are not a whole frame of the same kind";
    return IMF_OK;
}

static imf_status read_text(const imf_file *file, const pnm_header *header,
                            imf_loaded_picture *loaded, imf_error *error) {
    const imf_picture *picture = &loaded->picture;
    const size_t size = file->size - header->end, count = sample_count(header);
    uint8_t *text;
    IMF_TRY(imf_file_load(file, header->end, size, &text, error));
    imf_bytes bytes = imf_bytes_over(text, size, true);
    size_t done = 0;
    uint64_t value;
    for (; done < count && take_number(&bytes, &value) && value <= header->largest; done++)
        if (picture->type == IMF_U8)
            ((uint8_t *)picture->data)[done] = (uint8_t)value;
        else
            ((uint16_t *)picture->data)[done] = (uint16_t)value;
    if (take_number(&bytes, &value) || peek(&bytes) != -1)
        loaded->unread = "further frames or numbers after its samples";
    free(text);
    if (done < count)
        return IMF_FAIL_DAMAGED(error, "PGM or PPM", "a sample is missing or out of range");
    return IMF_OK;
}

/* Reads `loaded->pages` frames, of which the first is number `skipped` after `frame`. */
static imf_status read_frames(const imf_file *file, pnm_header frame, int skipped,
                              imf_loaded_picture *loaded, imf_error *error) {
    const imf_picture *picture = &loaded->picture;
    for (int page = -skipped; page < loaded->pages; page++) {
        bool found = true;
        if (page > -skipped)
            IMF_TRY(next_frame(file, &frame, &found, loaded, error));
        if (!found)
            return IMF_FAIL_FRAME(error, skipped + page);
        if (page < 0)
            continue;
        void *target = imf_picture_row(picture, page * (int)frame.height);
        IMF_TRY(imf_file_read(file, frame.end, target, sample_bytes(&frame), error));
        if (picture->type == IMF_U16)
            imf_samples_from_big_endian(target, target, sample_count(&frame));
    }
    return IMF_OK;
}

static imf_status count_frames(const imf_file *file, pnm_header frame, imf_loaded_picture *loaded,
                               imf_error *error) {
    for (bool found = true; found; loaded->frames += found) {
        if (loaded->frames > IMF_PICTURE_MOST_FRAMES)
            return IMF_FAIL(error, IMF_ERROR_INPUT, "has over %d frames; split it",
                            IMF_PICTURE_MOST_FRAMES);
        IMF_TRY(next_frame(file, &frame, &found, loaded, error));
    }
    return IMF_OK;
}

imf_status imf_read_pnm(const imf_file *file, imf_picture_request request,
                        imf_loaded_picture *loaded, imf_error *error) {
    pnm_header first;
    IMF_TRY(find_frame(file, 0, &first, error));
    loaded->picture.channels = first.channels;
    loaded->picture.type = first.largest > 255 ? IMF_U16 : IMF_U8;
    loaded->full_scale = (double)first.largest;
    loaded->is_rgb = first.channels == 3;
    if (!first.is_text)
        IMF_TRY(count_frames(file, first, loaded, error));
    if (request.page >= loaded->frames)
        return IMF_FAIL_FRAME(error, request.page);
    loaded->pages = request.all_pages ? loaded->frames : 1;
    IMF_TRY(imf_loaded_picture_allocate(loaded, first.width, first.height * (uint64_t)loaded->pages,
                                        error));
    return first.is_text ? read_text(file, &first, loaded, error)
                         : read_frames(file, first, request.page, loaded, error);
}
