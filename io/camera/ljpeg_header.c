/* The marker segments before a lossless JPEG's samples. */
#include "io/camera/ljpeg.h"
#include "io/camera/raw_info.h"

enum { LONGEST_HEADER = 2048 };

static int next(imf_bytes *bytes, size_t width) {
    return (int)imf_bytes_uint(bytes, width);
}

/* Each of these returns false if its segment is damaged. */

static bool read_frame(imf_bytes *body, imf_ljpeg_header *header) {
    header->precision = next(body, 1);
    header->height = next(body, 2);
    header->width = next(body, 2);
    header->components = next(body, 1);
    header->supported &=
        header->components <= IMF_COMPONENTS_MAX && imf_ljpeg_samples(header) <= INT32_MAX;
    for (int c = 0; c < header->components; c++)
        header->supported &= ((next(body, 3) >> 8) & 0xff) == 0x11; /* not subsampled */
    return header->precision >= 2 && header->precision <= 16 && header->height > 0 &&
           header->width > 0 && header->components > 0;
}

static bool read_tables(imf_bytes *body, imf_ljpeg_header *header) {
    while (body->position < body->size) {
        const int index = next(body, 1);
        imf_huffman_code code = {0};
        int total = 0, room = 1;
        for (int length = 1; length <= 16; length++) {
            code.counts[length - 1] = (uint8_t)next(body, 1);
            total += code.counts[length - 1];
            room = 2 * room - code.counts[length - 1];
            if (room < 0 || total > 256)
                return false;
        }
        const uint8_t *symbols = imf_bytes_take(body, total);
        if (!symbols)
            return false;
        if (index >= 4 || total > (int)sizeof code.symbols)
            continue;
        for (int i = 0; i < total; i++)
            code.symbols[i] = symbols[i] <= IMF_SYMBOL_HALF_RANGE ? symbols[i] : IMF_SYMBOL_INVALID;
        header->codes[index] = code;
        header->defined[index] = true;
    }
    return true;
}

static bool read_scan(imf_bytes *body, int restart_interval, imf_ljpeg_header *header) {
    if (header->components == 0)
        return false;
    header->supported &= next(body, 1) == header->components;
    for (int c = 0; header->supported && c < header->components; c++) {
        header->code_of[c] = (next(body, 2) >> 4) & 15;
        header->supported = header->code_of[c] < 4 && header->defined[header->code_of[c]];
    }
    header->predictor = next(body, 1);
    const int point_transform = next(body, 2) & 15;
    header->restart_rows = restart_interval / header->width;
    header->supported &= header->predictor >= 1 && header->predictor <= 7 && point_transform == 0 &&
                         restart_interval % header->width == 0;
    return true;
}

static bool is_other_frame(int marker) {
    return (marker & 0xf0) == 0xc0 && marker != IMF_JPEG_LOSSLESS_FRAME &&
           marker != IMF_JPEG_TABLES;
}

static bool read_segments(imf_bytes *bytes, imf_ljpeg_header *header) {
    int restart_interval = 0, marker = 0;
    bool sound = next(bytes, 2) == (0xff00 | IMF_JPEG_START);
    while (sound && header->supported && marker != IMF_JPEG_SCAN) {
        sound = next(bytes, 1) == 0xff;
        do
            marker = next(bytes, 1);
        while (marker == 0xff);
        const int length = next(bytes, 2) - 2;
        const uint8_t *start = sound && length >= 0 ? imf_bytes_take(bytes, length) : NULL;
        if (!start)
            return false;
        imf_bytes body = imf_bytes_over(start, length, true);
        if (marker == IMF_JPEG_LOSSLESS_FRAME)
            sound = read_frame(&body, header);
        else if (marker == IMF_JPEG_TABLES)
            sound = read_tables(&body, header);
        else if (marker == IMF_JPEG_RESTART_INTERVAL)
            restart_interval = next(&body, 2);
        else if (marker == IMF_JPEG_SCAN)
            sound = read_scan(&body, restart_interval, header);
        header->supported &= !is_other_frame(marker);
        sound &= !body.overrun;
    }
    return sound;
}

imf_status imf_ljpeg_read_header(const imf_file *file, uint64_t offset, uint64_t size,
                                 imf_ljpeg_header *header, imf_error *error) {
    uint8_t start[LONGEST_HEADER];
    imf_bytes bytes =
        imf_bytes_over(memset(start, 0, sizeof start), IMF_MIN(size, sizeof start), true);
    *header = (imf_ljpeg_header){.supported = true};
    IMF_TRY(imf_file_read(file, offset, start, bytes.size, error));
    const bool sound = read_segments(&bytes, header);
    header->data_offset = offset + bytes.position;
    header->data_size = size - bytes.position;
    if (bytes.overrun && size > sizeof start)
        header->supported = false;
    else if (!sound)
        return IMF_FAIL_DAMAGED(error, "a lossless JPEG header makes no sense");
    return IMF_OK;
}
