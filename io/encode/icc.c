/* Display profiles of ICC.1:2010 (version 4.3): a matrix and one parametric curve. */
#include "io/encode/icc.h"

#include <math.h>
#include <string.h>

#include "io/colour_matrix.h"
#include "io/encode/codec.h"

enum { HEADER_BYTES = 128, ENTRY_BYTES = 12, GREY_TAGS = 5, RGB_TAGS = 10 };

/* The white of the profile connection space, as the standard rounds D50. */
static const double CONNECTION_WHITE[3] = {0.9642, 1, 0.8249};

typedef struct {
    uint8_t *start;
    uint8_t *entry;      /* the next in the table of tags */
    uint8_t *data, *end; /* of the data last begun */
} builder;

static uint8_t *put_name(uint8_t *target, const char *four_letters) {
    return mempcpy(target, four_letters, 4);
}

static uint8_t *put_fixed_point(uint8_t *target, const double *values, int count) {
    for (int i = 0; i < count; i++)
        target = imf_put_big_endian(target, (uint32_t)(int32_t)lround(values[i] * 65536), 4);
    return target;
}

/* Returns the place for what follows the type and its reserved bytes. */
static uint8_t *begin_data(builder *out, const char *type) {
    out->data = out->start + IMF_ROUND_UP(out->end - out->start, 4);
    return put_name(out->data, type) + 4;
}

/* Lists the data last written under a tag. Several tags may share it. */
static void list_tag(builder *out, const char *tag) {
    uint8_t *next = imf_put_big_endian(put_name(out->entry, tag), out->data - out->start, 4);
    out->entry = imf_put_big_endian(next, out->end - out->data, 4);
}

static void add_numbers(builder *out, const char *tag, const char *type, const double *values,
                        int count) {
    out->end = put_fixed_point(begin_data(out, type), values, count);
    list_tag(out, tag);
}

/* One record, in UTF-16. */
static void add_text(builder *out, const char *tag, const char *ascii) {
    enum { RECORD_BYTES = 12, TEXT_OFFSET = 28 };
    uint8_t *next = imf_put_big_endian(begin_data(out, "mluc"), 1, 4);
    next = put_name(imf_put_big_endian(next, RECORD_BYTES, 4), "enUS");
    out->end = imf_put_big_endian(imf_put_big_endian(next, 2 * strlen(ascii), 4), TEXT_OFFSET, 4);
    for (; *ascii; ascii++)
        out->end = imf_put_big_endian(out->end, (uint8_t)*ascii, 2);
    list_tag(out, tag);
}

/* From encoded values to light: a plain power (type 0), or one with a straight toe (type 3). */
static void write_curve(builder *out, const imf_transfer *transfer, bool linear) {
    const bool has_toe = !linear && transfer->slope > 0;
    const double scale = 1 / (1 + transfer->offset);
    const double terms[] = {linear ? 1 : transfer->gamma, scale, transfer->offset * scale,
                            has_toe ? 1 / transfer->slope : 0, transfer->knee * transfer->slope};
    uint8_t *next = imf_put_big_endian(begin_data(out, "para"), has_toe ? 3 : 0, 2);
    out->end = put_fixed_point(next + 2, terms, has_toe ? 5 : 1);
}

static void add_primaries(builder *out, imf_matrix to_xyz) {
    static const char *const tags[3] = {"rXYZ", "gXYZ", "bXYZ"};
    for (int c = 0; c < 3; c++)
        add_numbers(out, tags[c], "XYZ ",
                    (double[]){to_xyz.at[0][c], to_xyz.at[1][c], to_xyz.at[2][c]}, 3);
}

static void write_header(uint8_t *header, size_t size, bool grey) {
    static const uint16_t fixed_date[3] = {2026, 1, 1};
    imf_put_big_endian(header, size, 4);
    imf_put_big_endian(header + 8, 0x04300000, 4);
    uint8_t *next =
        put_name(put_name(put_name(header + 12, "mntr"), grey ? "GRAY" : "RGB "), "XYZ ");
    for (size_t i = 0; i < IMF_COUNT(fixed_date); i++)
        next = imf_put_big_endian(next, fixed_date[i], 2);
    put_name(header + 36, "acsp");
    put_fixed_point(header + 68, CONNECTION_WHITE, 3);
}

void imf_icc_build(const imf_picture_format *format, imf_icc_profile *profile) {
    *profile = (imf_icc_profile){0};
    if (format->space == IMF_SPACE_CAMERA)
        return;
    const imf_colour_definition *space = imf_colour_definition_of(format->space);
    const bool grey = format->channels == 1;
    const uint32_t count = grey ? GREY_TAGS : RGB_TAGS;
    builder out = {profile->bytes, imf_put_big_endian(profile->bytes + HEADER_BYTES, count, 4)};
    out.end = out.entry + count * ENTRY_BYTES;
    char title[80];
    snprintf(title, sizeof title, "%s%s%s", space->title, grey ? ", grey" : "",
             format->linear ? ", linear" : "");
    add_text(&out, "desc", title);
    add_text(&out, "cprt", "No rights reserved");
    add_numbers(&out, "wtpt", "XYZ ", CONNECTION_WHITE, 3);
    const imf_matrix adaptation =
        imf_adaptation(imf_xyz_of(space->white), imf_matrix_from(3, 1, CONNECTION_WHITE, 1));
    double terms[9];
    imf_matrix_store(adaptation, terms, 3);
    add_numbers(&out, "chad", "sf32", terms, 9);
    if (!grey)
        add_primaries(&out, imf_matrix_product(adaptation, imf_space_to_xyz(format->space)));
    write_curve(&out, &space->transfer, format->linear);
    for (int c = 0; c < format->channels; c++)
        list_tag(&out, grey ? "kTRC" : (const char *[]){"rTRC", "gTRC", "bTRC"}[c]);
    profile->size = (size_t)(out.end - out.start);
    write_header(profile->bytes, profile->size, grey);
}
