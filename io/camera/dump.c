#include "io/camera/dump.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "io/camera/other_formats.h"
#include "io/camera/pisp.h"
#include "io/camera/unpack.h"

static const struct {
    const char *name;
    int bits;
    int group_samples, group_bytes;
} packings[] = {{"u8", 8, 1, 1},      {"u16le", 16, 1, 2},  {"u16be", 16, 1, 2},
                {"mipi10", 10, 4, 5}, {"mipi12", 12, 2, 3}, {"mipi14", 14, 4, 7},
                {"pisp1", 16, 8, 8}};

/* Those that differ in size, the commonest first. */
static const imf_packing guessable[] = {IMF_PACKING_U16LE, IMF_PACKING_MIPI10, IMF_PACKING_MIPI12,
                                        IMF_PACKING_U8, IMF_PACKING_MIPI14};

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

uint64_t imf_dump_frame_bytes(const imf_dump_layout *layout) {
    return (layout->stride ? layout->stride : row_bytes(layout->packing, layout->width)) *
           layout->height;
}

bool imf_dump_fills(const imf_dump_layout *layout, const imf_file *file) {
    const uint64_t size = bytes_after_offset(layout, file);
    if (layout->packing != IMF_PACKING_UNKNOWN)
        return size > 0 && size % imf_dump_frame_bytes(layout) == 0;
    imf_dump_layout guess = *layout;
    for (guess.packing = 0; guess.packing < IMF_PACKING_UNKNOWN; guess.packing++)
        if (imf_dump_frame_bytes(&guess) == size)
            return true;
    return false;
}

static imf_status infer_packing(imf_dump_layout *layout, uint64_t size,
                                const imf_warnings *warnings, imf_error *error) {
    for (size_t i = 0; layout->stride == 0 && i < IMF_COUNT(guessable); i++) {
        if (row_bytes(guessable[i], layout->width) * layout->height == size) {
            layout->packing = guessable[i];
            if (layout->packing == IMF_PACKING_U8 && layout->width % 8 == 0)
                imf_warn(warnings, "it is read as u8, but a Raspberry Pi 5's compressed frames "
                                   "have the same size; give --packing u8 or pisp1");
            return IMF_OK;
        }
    }
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "its %" PRIu64 " bytes do not tell how %d x %d samples are packed; check "
                    "--size, and give --packing " IMF_PACKING_NAMES,
                    size, layout->width, layout->height);
}

static void warn_of_surplus(const imf_dump_layout *layout, uint64_t size,
                            const imf_warnings *warnings) {
    const uint64_t surplus = size - IMF_MIN(size, layout->stride * layout->height);
    const uint64_t frame = layout->stride * layout->height;
    if (surplus > 0 && size % frame == 0)
        imf_warn(warnings,
                 "it has the size of %" PRIu64 " frames, and only one is developed; check --size "
                 "and --packing, or give --frames all",
                 size / frame);
    else if (surplus > 0 && size % layout->height == 0)
        imf_warn(warnings,
                 "its last %" PRIu64 " bytes are not used; if its rows are padded, give --stride "
                 "%" PRIu64,
                 surplus, size / layout->height);
    else if (surplus > 0)
        imf_warn(warnings,
                 "its last %" PRIu64 " bytes are not used; if it has a header, give --offset",
                 surplus);
}

imf_status imf_dump_fit(imf_dump_layout *layout, const imf_file *file, int64_t frame,
                        const imf_warnings *warnings, imf_error *error) {
    const uint64_t size = bytes_after_offset(layout, file);
    if (layout->packing == IMF_PACKING_UNKNOWN)
        IMF_TRY(infer_packing(layout, size, warnings, error));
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
    const uint64_t step = IMF_MAX(imf_dump_frame_bytes(layout), 1);
    layout->frames = (int64_t)((size - needed) / step + 1);
    if (frame < 0)
        warn_of_surplus(layout, size, warnings);
    else if (frame + 1 == layout->frames && size > step * (uint64_t)layout->frames)
        imf_warn(warnings,
                 "its last %" PRIu64 " bytes are no whole frame, and are not used; if it is not "
                 "cut short, check --size, --packing, --stride and --offset",
                 size % step);
    layout->offset += (uint64_t)IMF_CLAMP(frame, 0, layout->frames) * step;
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

/* Four high bytes, and then the four samples' six low bits, the first sample's in the lowest place.
 */
static void unpack_mipi14(const uint8_t *bytes, uint16_t *samples, int count) {
    for (int x = 0; x < count; x++) {
        const uint8_t *group = bytes + x / 4 * 7;
        const int low_bits = group[4] | group[5] << 8 | group[6] << 16;
        samples[x] = (uint16_t)(group[x % 4] << 6 | (low_bits >> x % 4 * 6 & 63));
    }
}

static void unpack_row(const imf_dump_layout *layout, const uint8_t *bytes, uint16_t *samples) {
    const int bits = imf_packing_bits(layout->packing);
    if (layout->packing == IMF_PACKING_PISP1)
        imf_unpack_pisp(bytes, samples, layout->width);
    else if (layout->packing == IMF_PACKING_MIPI14)
        unpack_mipi14(bytes, samples, layout->width);
    else if (bits % 8 == 0)
        imf_unpack_integers(bytes, bits, layout->packing == IMF_PACKING_U16BE, samples,
                            layout->width);
    else
        imf_unpack_mipi(bytes, bits, samples, layout->width);
}

imf_status imf_dump_read(const imf_dump_layout *layout, const imf_file *file,
                         const imf_picture *samples, imf_error *error) {
    const size_t size = row_bytes(layout->packing, layout->width);
    if (layout->packing == IMF_PACKING_U16LE && layout->stride == size && samples->stride == size)
        return imf_file_read(file, layout->offset, samples->data, size * layout->height, error);
    uint8_t *bytes = calloc(size + IMF_UNPACK_SLACK, 1);
    if (!bytes)
        return IMF_FAIL_MEMORY(error);
    imf_status status = IMF_OK;
    for (int y = 0; status == IMF_OK && y < layout->height; y++) {
        status = imf_file_read(file, layout->offset + y * layout->stride, bytes, size, error);
        unpack_row(layout, bytes, imf_picture_row(samples, y));
    }
    free(bytes);
    return status;
}
