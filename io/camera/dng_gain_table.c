/* Reads ProfileGainTableMap, in the versions of DNG 1.6 and 1.7. Both are in the file's own byte
 * order, unlike opcodes. */
#include <math.h>
#include <stdlib.h>

#include "io/camera/dng.h"
#include "io/camera/unpack.h"

/* Kernels count a table's values in floats, which are exact up to here. */
enum { MOST_GAINS = 1 << 24, LONGEST_HEADER = 80 };

/* How the gains are stored. Integers run from `least` to `most`. */
typedef struct {
    enum { GAINS_U8, GAINS_U16, GAINS_F16, GAINS_F32, GAIN_TYPES } type;
    float least, most;
} gain_coding;

static size_t gain_size(gain_coding coding) {
    return coding.type == GAINS_U8 ? 1 : coding.type == GAINS_F32 ? 4 : 2;
}

static size_t gain_count(const imf_gain_table *table) {
    return imf_size_mul((size_t)table->rows * table->columns, table->points);
}

static int next_count(imf_bytes *bytes, int most) {
    const uint64_t count = imf_bytes_uint(bytes, 4);
    return (int)IMF_MIN(count, (uint64_t)most);
}

/* A single row or column holds everywhere, whatever its spacing and origin. */
static bool check_axis(int nodes, double *spacing, double *origin) {
    if (nodes == 1) {
        *spacing = 1;
        *origin = 0;
    }
    return nodes > 0 && *spacing > 1e-9 && *spacing < 1e6 && fabs(*origin) < 1e6;
}

static bool read_header(imf_bytes *bytes, bool second_version, imf_gain_table *table,
                        gain_coding *coding) {
    table->rows = next_count(bytes, MOST_GAINS + 1);
    table->columns = next_count(bytes, MOST_GAINS + 1);
    table->spacing_y = imf_bytes_f64(bytes);
    table->spacing_x = imf_bytes_f64(bytes);
    table->origin_y = imf_bytes_f64(bytes);
    table->origin_x = imf_bytes_f64(bytes);
    table->points = next_count(bytes, MOST_GAINS + 1);
    bool valid = check_axis(table->rows, &table->spacing_y, &table->origin_y) &&
                 check_axis(table->columns, &table->spacing_x, &table->origin_x);
    for (size_t i = 0; i < IMF_COUNT(table->weights); i++) {
        table->weights[i] = imf_bytes_f32(bytes);
        valid &= fabsf(table->weights[i]) < 1e6F;
    }
    coding->type = second_version ? next_count(bytes, GAIN_TYPES) : GAINS_F32;
    table->gamma = second_version ? imf_bytes_f32(bytes) : 1;
    coding->least = second_version ? imf_bytes_f32(bytes) : 0;
    coding->most = second_version ? imf_bytes_f32(bytes) : 0;
    return valid && !bytes->overrun && table->points > 0 && gain_count(table) <= MOST_GAINS &&
           coding->type < GAIN_TYPES && table->gamma >= 0.125F && table->gamma <= 8;
}

/* Returns false if some gain is negative, vast or not a number. */
static bool unpack_gains(imf_bytes stored, gain_coding coding, float *gains, size_t count) {
    const size_t size = gain_size(coding);
    if (coding.type == GAINS_F16 || coding.type == GAINS_F32) {
        imf_unpack_floats(stored.data, 8 * (int)size, stored.big_endian, size, 1, gains, count);
    } else {
        const float unit = (coding.most - coding.least) / (size == 1 ? UINT8_MAX : UINT16_MAX);
        for (size_t i = 0; i < count; i++)
            gains[i] = coding.least + unit * (float)imf_bytes_uint(&stored, size);
    }
    int wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong |= !(gains[i] >= 0) | !(gains[i] < 1e6F);
    return !wrong;
}

/* Leaves the gains NULL if the tag makes no sense. */
static imf_status read_table(const imf_tiff *tiff, const imf_tiff_entry *entry,
                             imf_gain_table *table, imf_error *error) {
    uint8_t header[LONGEST_HEADER] = {0}, *stored;
    imf_bytes bytes =
        imf_bytes_over(header, IMF_MIN(entry->count, sizeof header), tiff->big_endian);
    gain_coding coding;
    IMF_TRY(imf_file_read(tiff->file, entry->position, header, bytes.size, error));
    if (!read_header(&bytes, entry->tag == IMF_TAG_GAIN_TABLE_2, table, &coding))
        return IMF_OK;
    const size_t count = gain_count(table), size = count * gain_size(coding);
    if (size > entry->count - bytes.position)
        return IMF_OK;
    IMF_TRY(imf_file_load(tiff->file, entry->position + bytes.position, size, &stored, error));
    float *gains = malloc(count * sizeof *gains);
    const bool allocated = gains != NULL;
    if (gains && unpack_gains(imf_bytes_over(stored, size, tiff->big_endian), coding, gains, count))
        table->gains = gains;
    else
        free(gains);
    free(stored);
    return allocated ? IMF_OK : IMF_FAIL_MEMORY(error);
}

imf_status imf_dng_read_gain_table(const imf_tiff_ifd *first, const imf_tiff_ifd *raw,
                                   const imf_warnings *warnings, imf_gain_table *table,
                                   imf_error *error) {
    /* In the order of the specification, which lets the second version replace the first. */
    const imf_tiff_entry *const entries[] = {
        imf_tiff_find(first, IMF_TAG_GAIN_TABLE_2), imf_tiff_find(raw, IMF_TAG_GAIN_TABLE_2),
        imf_tiff_find(raw, IMF_TAG_GAIN_TABLE), imf_tiff_find(first, IMF_TAG_GAIN_TABLE)};
    for (size_t i = 0; i < IMF_COUNT(entries); i++) {
        if (!entries[i])
            continue;
        IMF_TRY(read_table(first->tiff, entries[i], table, error));
        if (!table->gains) {
            *table = (imf_gain_table){0};
            imf_warn(warnings,
                     "its ProfileGainTableMap makes no sense or has over %d gains, and is not "
                     "applied, so shadows may be too dark",
                     MOST_GAINS);
        }
        break;
    }
    return IMF_OK;
}
