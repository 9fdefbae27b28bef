/* A DNG's black and white levels, linearization table and opcode lists. */
#include <math.h>
#include <stdlib.h>

#include "io/camera/dng.h"
#include "io/camera/raw_info.h"

enum { TABLE_SIZE = UINT16_MAX + 1, LONGEST_OPCODE_LIST = 64 << 20 };

/* Keeps a level within what a float holds. */
static float as_level(double level) {
    return (float)IMF_CLAMP(level, -1e30, 1e30);
}

/* Reads the black that each column or row adds. Their mean moves into `*mean`, and `*deltas` is
 * left NULL if nothing else remains. */
static imf_status read_deltas(const imf_tiff_ifd *raw, int tag, int count, double **deltas,
                              double *mean, imf_error *error) {
    if (!imf_tiff_find(raw, tag))
        return IMF_OK;
    double *values = *deltas = calloc(count, sizeof *values);
    if (!values)
        return IMF_FAIL_MEMORY(error);
    if (!imf_tiff_exactly(raw, tag, values, count))
        return IMF_FAIL_DAMAGED(error, "its black levels do not match its size");
    double average = 0, largest = 0;
    for (int i = 0; i < count; i++)
        average += values[i] / count;
    for (int i = 0; i < count; i++) {
        values[i] -= average;
        largest = fmax(largest, fabs(values[i]));
    }
    *mean += average;
    if (largest < 1e-6) {
        free(values);
        *deltas = NULL;
    }
    return IMF_OK;
}

/* Some writers give a mosaic a level for each site or for each colour, and no size for them.
 * Returns the new count. */
static size_t spread_over_pattern(const imf_raw_info *info, double *levels, size_t count,
                                  double size[2]) {
    const int width = info->pattern_width, sites = width * info->pattern_height;
    if (count != (size_t)sites && (sites == 1 || count != (size_t)info->colours))
        return count;
    const double of_colour[4] = {levels[0], levels[1], levels[2], levels[3]};
    for (int i = 0; i < sites && count != (size_t)sites; i++)
        levels[i] = of_colour[info->pattern[i / width][i % width]];
    size[0] = info->pattern_height;
    size[1] = width;
    return sites;
}

static imf_status read_black(const imf_tiff_ifd *raw, imf_dng *dng, imf_error *error) {
    imf_raw_info *info = &dng->info;
    double mean = 0, size[2] = {1, 1}, levels[IMF_PATTERN_MAX * IMF_PATTERN_MAX * 3] = {0};
    IMF_TRY(read_deltas(raw, IMF_TAG_BLACK_BY_COLUMN, info->width, &dng->levels.column_black, &mean,
                        error));
    IMF_TRY(
        read_deltas(raw, IMF_TAG_BLACK_BY_ROW, info->height, &dng->levels.row_black, &mean, error));
    imf_tiff_exactly(raw, IMF_TAG_BLACK_SIZE, size, 2);
    size_t count = imf_tiff_numbers(raw, IMF_TAG_BLACK, levels, IMF_COUNT(levels));
    if (size[0] == 1 && size[1] == 1)
        count = spread_over_pattern(info, levels, count, size);
    if (size[0] < 1 || size[1] < 1 || size[0] > IMF_PATTERN_MAX || size[1] > IMF_PATTERN_MAX)
        return IMF_FAIL_UNSUPPORTED(error, "a pattern of black levels beyond 8 x 8");
    const int channels = dng->layout.channels;
    info->black_height = count > 1 ? (int)size[0] : 1;
    info->black_width = count > 1 ? (int)size[1] : 1;
    if (count > 1 && count < (size_t)info->black_height * info->black_width * channels)
        return IMF_FAIL_DAMAGED(error, "it has too few black levels for their pattern");
    for (int y = 0, i = 0; y < info->black_height; y++)
        for (int x = 0; x < info->black_width; x++)
            for (int c = 0; c < channels; c++, i++)
                info->black[y][x][c] = as_level(mean + levels[count > 1 ? i : 0]);
    return IMF_OK;
}

static void read_white(const imf_tiff_ifd *raw, imf_dng *dng) {
    double *white = dng->levels.white;
    white[0] = dng->layout.floating                        ? 1
               : imf_tiff_find(raw, IMF_TAG_LINEARIZATION) ? UINT16_MAX
                                                           : (1 << dng->layout.bits) - 1;
    const size_t count = imf_tiff_numbers(raw, IMF_TAG_WHITE, white, dng->layout.channels);
    dng->levels.has_white = count > 0;
    for (size_t c = IMF_MAX(count, 1); c < 3; c++)
        white[c] = white[0];
    dng->info.white = as_level(fmax(white[0], fmax(white[1], white[2])));
    const size_t entries = imf_tiff_count(raw, IMF_TAG_LINEARIZATION);
    dng->levels.stored_white = entries > 0 ? (double)entries - 1 : dng->info.white;
    dng->levels.uneven = white[0] != white[1] || white[0] != white[2] || dng->levels.column_black ||
                         dng->levels.row_black;
}

static bool has_one_black_a_channel(const imf_raw_info *info) {
    bool same = true;
    for (int y = 0; y < info->black_height; y++)
        for (int x = 0; x < info->black_width; x++)
            for (int c = 0; c < imf_raw_channels(info); c++)
                same &= info->black[y][x][c] == info->black[0][0][c];
    return same;
}

static imf_status read_opcodes(const imf_tiff_ifd *raw, imf_dng *dng, imf_error *error) {
    static const int tags[] = {IMF_TAG_OPCODES_1, IMF_TAG_OPCODES_2, IMF_TAG_OPCODES_3};
    const bool take_curves = !dng->layout.floating && !dng->levels.uneven && !dng->needs_libraw &&
                             has_one_black_a_channel(&dng->info);
    const bool repairable = dng->layout.channels == 1 && !dng->needs_libraw;
    dng->opcodes.bad_sites = (imf_bad_sites){repairable && !dng->layout.floating, repairable,
                                             dng->layout.active.x, dng->layout.active.y};
    for (int i = 0; i < 3; i++) {
        const imf_tiff_entry *entry = imf_tiff_find(raw, tags[i]);
        if (!entry)
            continue;
        if (entry->count > LONGEST_OPCODE_LIST)
            return IMF_FAIL_DAMAGED(error, "an opcode list is over the limit of 64 MiB");
        uint8_t *bytes;
        IMF_TRY(imf_file_load(dng->file, entry->position, entry->count, &bytes, error));
        const imf_status status = imf_dng_opcodes_parse(&dng->opcodes, i + 1, bytes, entry->count,
                                                        &dng->info, take_curves, error);
        free(bytes);
        IMF_TRY(status);
    }
    return IMF_OK;
}

/* Fills the table. Values past the file's own table take its last entry. */
static imf_status read_linearization(const imf_tiff_ifd *raw, uint16_t *table, imf_error *error) {
    const size_t most = IMF_MIN(imf_tiff_count(raw, IMF_TAG_LINEARIZATION), TABLE_SIZE);
    double *entries = malloc((most + 1) * sizeof *entries);
    if (!entries)
        return IMF_FAIL_MEMORY(error);
    const size_t count = imf_tiff_numbers(raw, IMF_TAG_LINEARIZATION, entries, most);
    for (size_t i = 0; i < TABLE_SIZE; i++)
        table[i] = i < count ? (uint16_t)IMF_CLAMP(entries[i], 0, UINT16_MAX)
                   : count   ? table[count - 1]
                             : (uint16_t)i;
    free(entries);
    return IMF_OK;
}

/* The curves work on values from 0 to 1, so the tables take over the levels too. */
static void apply_curves(imf_dng *dng) {
    for (int c = dng->layout.channels - 1; c >= 0; c--) {
        uint16_t *table = dng->levels.tables[c] = dng->levels.tables[0] + c * TABLE_SIZE;
        const double black = dng->info.black[0][0][c], range = dng->info.white - black;
        for (int i = 0; i < TABLE_SIZE; i++) {
            const double x = fmin(fmax((dng->levels.tables[0][i] - black) / range, 0), 1);
            double y = 0;
            for (int k = IMF_POLYNOMIAL_TERMS - 1; k >= 0; k--)
                y = y * x + dng->opcodes.curves[c][k];
            y = dng->opcodes.has_curve[c] ? y : x;
            table[i] = (uint16_t)(IMF_CLAMP(y, 0, 1) * UINT16_MAX + 0.5);
        }
        dng->info.black[0][0][c] = 0;
    }
    dng->info.black_width = dng->info.black_height = 1;
    dng->info.white = UINT16_MAX;
}

/* Has the table give the value that marks bad sites a result that no other value has. */
static void keep_marks_apart(uint16_t *table, imf_bad_sites *sites) {
    uint8_t taken[TABLE_SIZE / 8] = {0};
    for (int i = 0; i < TABLE_SIZE; i++)
        taken[table[i] / 8] |= (i != sites->value) << table[i] % 8;
    int mark = 0;
    while (taken[mark / 8] >> mark % 8 & 1)
        mark++;
    sites->meant = table[sites->value];
    table[sites->value] = (uint16_t)mark;
    sites->value = (uint16_t)mark;
}

static imf_status make_tables(const imf_tiff_ifd *raw, imf_dng *dng, imf_error *error) {
    const bool *has_curve = dng->opcodes.has_curve;
    const bool curves = has_curve[0] || has_curve[1] || has_curve[2];
    if (dng->layout.floating || (!curves && !imf_tiff_find(raw, IMF_TAG_LINEARIZATION)))
        return IMF_OK;
    uint16_t *table = malloc((curves ? 3 : 1) * sizeof *table * TABLE_SIZE);
    if (!table)
        return IMF_FAIL_MEMORY(error);
    for (int c = 0; c < 3; c++)
        dng->levels.tables[c] = table;
    IMF_TRY(read_linearization(raw, table, error));
    if (curves)
        apply_curves(dng);
    if (dng->opcodes.bad_sites.has_value)
        keep_marks_apart(table, &dng->opcodes.bad_sites);
    return IMF_OK;
}

imf_status imf_dng_read_levels(const imf_tiff_ifd *raw, imf_dng *dng, imf_error *error) {
    IMF_TRY(read_black(raw, dng, error));
    read_white(raw, dng);
    dng->info.type = dng->layout.floating || dng->levels.uneven ? IMF_F32 : IMF_U16;
    IMF_TRY(read_opcodes(raw, dng, error));
    return make_tables(raw, dng, error);
}
