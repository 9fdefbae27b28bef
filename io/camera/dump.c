#include "io/camera/dump.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "io/camera/other_formats.h"
#include "io/camera/unpack.h"

static const struct {
    const char *name;
    int bits;
    int group_samples, group_bytes;
} packings[] = {{"u8", 8, 1, 1},
                {"u16le", 16, 1, 2},
                {"u16be", 16, 1, 2},
                {"mipi10", 10, 4, 5},
                {"mipi12", 12, 2, 3}};

/* Those that differ in size, the commonest first. */
static const imf_packing guessable[] = {IMF_PACKING_U16LE, IMF_PACKING_MIPI10, IMF_PACKING_MIPI12,
                                        IMF_PACKING_U8};

const char *imf_packing_name(imf_packing packing) {
    return packings[packing].name;
}

int imf_packing_bits(imf_packing packing) {
    return packings[packing].bits;
}

static uint64_t row_bytes(imf_packing packing, int width) {
    return (uint64_t)IMF_DIV_UP(width, packings[packing].group_samples) *
           packings[packing].group_bytes;
}

static uint64_t bytes_after_offset(const imf_dump_layout *layout, const imf_file *file) {
    return file->size - IMF_MIN(layout->offset, file->size);
}

bool imf_dump_fills(const imf_dump_layout *layout, const imf_file *file) {
    for (imf_packing packing = 0; packing < (int)IMF_COUNT(packings); packing++) {
        const uint64_t stride = layout->stride ? layout->stride : row_bytes(packing, layout->width);
        if ((layout->packing == IMF_PACKING_UNKNOWN || layout->packing == packing) &&
            stride * layout->height == bytes_after_offset(layout, file))
            return true;
    }
    return false;
}

static imf_status infer_packing(imf_dump_layout *layout, uint64_t size, imf_error *error) {
    for (size_t i = 0; layout->stride == 0 && i < IMF_COUNT(guessable); i++) {
        if (row_bytes(guessable[i], layout->width) * layout->height == size) {
            layout->packing = guessable[i];
            return IMF_OK;
        }
    }
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "its %" PRIu64 " bytes do not tell how %d x %d samples are packed; check "
                    "--size, and give --packing " IMF_PACKING_NAMES,
                    size, layout->width, layout->height);
}

imf_status imf_dump_fit(imf_dump_layout *layout, const imf_file *file, const imf_warnings *warnings,
                        imf_error *error) {
    const uint64_t size = bytes_after_offset(layout, file);
    if (layout->packing == IMF_PACKING_UNKNOWN)
        IMF_TRY(infer_packing(layout, size, error));
    const uint64_t row = row_bytes(layout->packing, layout->width);
    layout->stride = layout->stride ? layout->stride : row;
    if (layout->stride < row)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "a row of %d samples in %s takes %" PRIu64 " bytes; give a --stride of at "
                        "least that",
                        layout->width, imf_packing_name(layout->packing), row);
    const uint64_t needed = imf_size_add(imf_size_mul(layout->stride, layout->height - 1), row);
    if (size < needed)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is too short: it has %" PRIu64 " bytes of samples, but %d x %d in %s "
                        "take %" PRIu64 "; check --size, --packing, --stride and --offset",
                        size, layout->width, layout->height, imf_packing_name(layout->packing),
                        needed);
    const uint64_t surplus = size - IMF_MIN(size, layout->stride * layout->height);
    const uint64_t frame = layout->stride * layout->height;
    if (surplus > 0 && size % frame == 0)
        imf_warn(warnings,
                 "it has the size of %" PRIu64 " frames, and only one is developed; check --size "
                 "and --packing, or choose another frame with --offset, in steps of %" PRIu64,
                 size / frame, frame);
    else if (surplus > 0 && size % layout->height == 0)
        imf_warn(warnings,
                 "its last %" PRIu64 " bytes are not used; if its rows are padded, give --stride "
                 "%" PRIu64,
                 surplus, size / layout->height);
    else if (surplus > 0)
        imf_warn(warnings,
                 "its last %" PRIu64 " bytes are not used; if it has a header, give --offset",
                 surplus);
    return IMF_OK;
}

/* How far a shape is from the nearest that sensors commonly have. */
static double oddness(int width, int height) {
    static const double shapes[] = {4.0 / 3, 3.0 / 2, 16.0 / 9, 5.0 / 4, 16.0 / 10, 1};
    double least = INFINITY;
    for (size_t i = 0; i < IMF_COUNT(shapes); i++)
        least = fmin(least, fabs(log(width / (height * shapes[i]))) + 0.002 * (double)i);
    return least;
}

/* Appends the two likeliest shapes that fill `size` bytes exactly. */
static void suggest_shapes(imf_packing packing, uint64_t size, imf_error *list) {
    int best[2][2] = {{0}};
    const double samples = 8.0 * (double)size / imf_packing_bits(packing);
    const int widest = (int)fmin(sqrt(2.5 * samples), 1 << 16);
    for (int width = IMF_MAX((int)sqrt(samples) / 2 * 2, 2); width <= widest; width += 2) {
        const uint64_t row = row_bytes(packing, width);
        if (size % row != 0 || width % packings[packing].group_samples != 0)
            continue;
        const int height = (int)(size / row);
        for (int rank = 0; rank < 2; rank++) {
            if (best[rank][0] && oddness(best[rank][0], best[rank][1]) <= oddness(width, height))
                continue;
            memmove(best[1], best[0], rank == 0 ? sizeof best[0] : 0);
            best[rank][0] = width;
            best[rank][1] = height;
            break;
        }
    }
    for (int rank = 0; rank < 2 && best[rank][0]; rank++)
        imf_error_set(list, "%s%s--size %dx%d --packing %s", list->message,
                      list->message[0] ? ", " : "", best[rank][0], best[rank][1],
                      imf_packing_name(packing));
}

imf_status imf_dump_fail_without_layout(const imf_dump_layout *given, const imf_file *file,
                                        imf_error *error) {
    IMF_TRY(imf_refuse_other_format(file, error));
    const uint64_t size = bytes_after_offset(given, file);
    imf_error list = {""};
    if (given->packing != IMF_PACKING_UNKNOWN)
        suggest_shapes(given->packing, size, &list);
    for (size_t i = 0; given->packing == IMF_PACKING_UNKNOWN && i < IMF_COUNT(guessable); i++)
        suggest_shapes(guessable[i], size, &list);
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "is not a raw format that imform knows, or is damaged; if it is a bare dump, "
                    "give --size, --packing and --cfa (%" PRIu64
                    " bytes fit %s); bare radar samples are for `imform sar`, with --sample-type",
                    size,
                    list.message[0] ? list.message : "no usual shape without --stride or --offset");
}

imf_status imf_dump_read(const imf_dump_layout *layout, const imf_file *file,
                         const imf_picture *samples, imf_error *error) {
    const size_t size = row_bytes(layout->packing, layout->width);
    const int bits = imf_packing_bits(layout->packing);
    uint8_t *bytes = calloc(size + IMF_UNPACK_SLACK, 1);
    if (!bytes)
        return IMF_FAIL_MEMORY(error);
    imf_status status = IMF_OK;
    for (int y = 0; status == IMF_OK && y < layout->height; y++) {
        status = imf_file_read(file, layout->offset + y * layout->stride, bytes, size, error);
        uint16_t *row = imf_picture_row(samples, y);
        if (bits % 8 == 0)
            imf_unpack_integers(bytes, bits, layout->packing == IMF_PACKING_U16BE, row,
                                layout->width);
        else
            imf_unpack_mipi(bytes, bits, row, layout->width);
    }
    free(bytes);
    return status;
}
