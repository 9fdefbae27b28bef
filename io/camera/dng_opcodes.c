#include "io/camera/dng_opcodes.h"

#include <math.h>
#include <stdlib.h>

#include "io/camera/raw_info.h"
#include "io/file_reader.h"

/* The samples that an opcode changes, cut to the active area. */
typedef struct {
    imf_rect area;
    int first_plane, planes, step_x, step_y;
} selection;

static int next_within(imf_bytes *bytes, int low, int high) {
    const int32_t value = (int32_t)imf_bytes_uint(bytes, 4);
    return IMF_CLAMP(value, low, high);
}

static selection read_selection(imf_bytes *bytes, const imf_raw_info *info) {
    const int top = next_within(bytes, 0, info->height), left = next_within(bytes, 0, info->width);
    const int bottom = next_within(bytes, top, info->height);
    const int right = next_within(bytes, left, info->width);
    selection chosen = {.area = {left, top, right - left, bottom - top}};
    if (bottom == 0 && right == 0) /* an empty area stands for the whole picture */
        chosen.area = (imf_rect){0, 0, info->width, info->height};
    chosen.first_plane = next_within(bytes, 0, 4);
    chosen.planes = next_within(bytes, 0, 4);
    chosen.step_y = next_within(bytes, 1, IMF_RAW_MAX_SIDE);
    chosen.step_x = next_within(bytes, 1, IMF_RAW_MAX_SIDE);
    return chosen;
}

/* A number of any sensible size; anything else marks the bytes as damaged. */
static double next_real(imf_bytes *bytes) {
    const double value = imf_bytes_f64(bytes);
    bytes->overrun |= !(fabs(value) < 1e6);
    return value;
}

static imf_status damaged(uint32_t id, imf_error *error) {
    char what[80];
    snprintf(what, sizeof what, "its opcode %s makes no sense", imf_opcode_name(id));
    return IMF_FAIL_DAMAGED(error, what);
}

static imf_status read_gains(imf_bytes *bytes, imf_gain_map *map, imf_error *error) {
    const size_t count = imf_size_mul((size_t)map->rows * map->columns, map->grid_planes);
    if (bytes->overrun || count == 0 || count > (bytes->size - bytes->position) / sizeof(float))
        return damaged(IMF_OPCODE_GAIN_MAP, error);
    float *gains = malloc(count * sizeof *gains);
    if (!gains)
        return IMF_FAIL_MEMORY(error);
    map->gains = gains;
    for (size_t i = 0; i < count; i++) {
        gains[i] = imf_bytes_f32(bytes);
        if (!(gains[i] >= 0 && gains[i] < 1e6f))
            return damaged(IMF_OPCODE_GAIN_MAP, error);
    }
    return IMF_OK;
}

static imf_status read_gain_map(imf_bytes *bytes, int list, const imf_raw_info *info,
                                imf_gain_map *map, imf_error *error) {
    const selection chosen = read_selection(bytes, info);
    *map = (imf_gain_map){chosen.area,        chosen.step_x, chosen.step_y,
                          chosen.first_plane, chosen.planes, .after_demosaic = list == 3};
    map->rows = next_within(bytes, 0, INT32_MAX);
    map->columns = next_within(bytes, 0, INT32_MAX);
    const double spacing_y = next_real(bytes), spacing_x = next_real(bytes);
    map->spacing_y = map->rows > 1 ? spacing_y : 1;
    map->spacing_x = map->columns > 1 ? spacing_x : 1;
    map->origin_y = next_real(bytes);
    map->origin_x = next_real(bytes);
    map->grid_planes = next_within(bytes, 0, INT32_MAX);
    bytes->overrun |= !(map->spacing_x > 1e-9 && map->spacing_y > 1e-9);
    return read_gains(bytes, map, error);
}

static imf_status read_vignette(imf_bytes *bytes, imf_vignette *vignette, imf_error *error) {
    for (size_t i = 0; i < IMF_COUNT(vignette->terms); i++)
        vignette->terms[i] = next_real(bytes);
    vignette->centre_x = next_real(bytes);
    vignette->centre_y = next_real(bytes);
    vignette->present = true;
    return bytes->overrun ? damaged(IMF_OPCODE_VIGNETTE, error) : IMF_OK;
}

static imf_status read_warp(imf_bytes *bytes, const imf_raw_info *info, imf_warp *warp,
                            imf_error *error) {
    const int planes = next_within(bytes, 0, 5);
    if (planes != 1 && planes != info->colours)
        return damaged(IMF_OPCODE_WARP_RECTILINEAR, error);
    for (int p = 0; p < planes; p++) {
        for (int k = 0; k < 4; k++)
            warp->radial[p][k] = next_real(bytes);
        for (int k = 0; k < 2; k++)
            warp->tangential[p][k] = next_real(bytes);
    }
    warp->centre_x = next_real(bytes);
    warp->centre_y = next_real(bytes);
    warp->planes = planes;
    return bytes->overrun ? damaged(IMF_OPCODE_WARP_RECTILINEAR, error) : IMF_OK;
}

/* Returns false if the polynomial cannot be folded into a table. */
static bool take_curve(imf_bytes *bytes, const imf_raw_info *info, imf_dng_opcodes *parsed) {
    const selection chosen = read_selection(bytes, info);
    const int degree = next_within(bytes, 0, IMF_POLYNOMIAL_TERMS);
    double terms[IMF_POLYNOMIAL_TERMS + 1] = {0};
    for (int k = 0; k <= degree; k++)
        terms[k] = next_real(bytes);
    const int end = IMF_MIN(chosen.first_plane + chosen.planes, imf_raw_channels(info));
    bool usable = !bytes->overrun && degree < IMF_POLYNOMIAL_TERMS && chosen.step_x == 1 &&
                  chosen.step_y == 1 && chosen.area.width == info->width &&
                  chosen.area.height == info->height;
    for (int c = chosen.first_plane; c < end; c++)
        usable &= !parsed->has_curve[c];
    for (int c = chosen.first_plane; usable && c < end; c++) {
        parsed->has_curve[c] = true;
        memcpy(parsed->curves[c], terms, sizeof parsed->curves[c]);
    }
    return usable;
}

static bool take_bad_value(imf_bytes *bytes, imf_bad_sites *sites) {
    const uint64_t value = imf_bytes_uint(bytes, 4);
    if (bytes->overrun || value > UINT16_MAX || (sites->has_value && sites->value != value))
        return false;
    sites->has_value = true;
    sites->value = sites->meant = (uint16_t)value;
    return true;
}

/* Cut to the active area, which starts at `corner` in the opcode's own coordinates. */
static imf_rect next_bad_area(imf_bytes *bytes, bool point, imf_rect corner) {
    const int most = IMF_RAW_MAX_SIDE;
    const int top = next_within(bytes, -most, most) - corner.y;
    const int left = next_within(bytes, -most, most) - corner.x;
    const int bottom = point ? top + 1 : next_within(bytes, -most, most) - corner.y;
    const int right = point ? left + 1 : next_within(bytes, -most, most) - corner.x;
    const int x = IMF_MAX(left, 0), y = IMF_MAX(top, 0);
    return (imf_rect){x, y, IMF_MIN(right, corner.width) - x, IMF_MIN(bottom, corner.height) - y};
}

/* Areas too large to interpolate over are left out, and the opcode then counts as not applied. */
static imf_status read_bad_list(imf_bytes *bytes, imf_opcode *opcode, const imf_raw_info *info,
                                imf_bad_sites *sites, imf_error *error) {
    imf_bytes_take(bytes, 4); /* the pattern's phase, which the file's own tags give too */
    const uint64_t points = imf_bytes_uint(bytes, 4), rectangles = imf_bytes_uint(bytes, 4);
    if (bytes->overrun || 8 * points + 16 * rectangles > bytes->size - bytes->position)
        return damaged(IMF_OPCODE_BAD_LIST, error);
    imf_rect *areas =
        realloc(sites->areas, (sites->count + points + rectangles + 1) * sizeof *areas);
    if (!areas)
        return IMF_FAIL_MEMORY(error);
    sites->areas = areas;
    const bool stored = opcode->list == 1;
    const imf_rect active = {stored ? sites->active_x : 0, stored ? sites->active_y : 0,
                             info->width, info->height};
    for (uint64_t i = 0; i < points + rectangles; i++) {
        const imf_rect area = next_bad_area(bytes, i < points, active);
        if (area.width <= 0 || area.height <= 0)
            continue;
        sites->covered += (size_t)area.width * area.height;
        if (IMF_MIN(area.width, area.height) > IMF_BAD_SITE_REACH ||
            sites->covered > (size_t)info->width * info->height)
            opcode->applied = false;
        else
            areas[sites->count++] = area;
    }
    return IMF_OK;
}

/* Reads an opcode that can be applied in its place in the lists, and marks it as applied. */
static imf_status describe(imf_dng_opcodes *parsed, imf_opcode *opcode, imf_bytes *body,
                           const imf_raw_info *info, imf_error *error) {
    imf_raw_opcodes *opcodes = &parsed->opcodes;
    imf_bad_sites *sites = &parsed->bad_sites;
    const bool after_warp = opcodes->warp.planes > 0;
    imf_vignette *vignette = after_warp ? &opcodes->vignette_after_warp : &opcodes->vignette;
    opcode->applied = true;
    if (opcode->id == IMF_OPCODE_GAIN_MAP && opcode->list > 1 &&
        opcodes->gain_map_count < IMF_GAIN_MAPS_MAX) {
        imf_gain_map *map = &opcodes->gain_maps[opcodes->gain_map_count++];
        IMF_TRY(read_gain_map(body, opcode->list, info, map, error));
        map->after_warp = after_warp;
        return IMF_OK;
    }
    if (opcode->id == IMF_OPCODE_VIGNETTE && opcode->list > 1 && !vignette->present)
        return read_vignette(body, vignette, error);
    if (opcode->id == IMF_OPCODE_WARP_RECTILINEAR && opcode->list == 3 && !after_warp)
        return read_warp(body, info, &opcodes->warp, error);
    if (opcode->id == IMF_OPCODE_BAD_LIST && opcode->list < 3 && sites->takes_list)
        return read_bad_list(body, opcode, info, sites, error);
    opcode->applied = opcode->id == IMF_OPCODE_BAD_VALUE && opcode->list == 1 &&
                      sites->takes_value && take_bad_value(body, sites);
    return IMF_OK;
}

static imf_status add_opcode(imf_dng_opcodes *parsed, imf_opcode opcode, imf_bytes *body,
                             const imf_raw_info *info, imf_error *error) {
    imf_raw_opcodes *opcodes = &parsed->opcodes;
    IMF_TRY(describe(parsed, &opcode, body, info, error));
    /* One entry a kind is enough for warnings, and keeps a long list within bounds. */
    for (int i = 0; !opcode.applied && i < opcodes->count; i++)
        if (opcodes->all[i].id == opcode.id && opcodes->all[i].list == opcode.list &&
            !opcodes->all[i].applied)
            return IMF_OK;
    if (opcodes->count == IMF_OPCODES_MAX)
        return IMF_FAIL_DAMAGED(error, "it has more than 64 kinds of opcode");
    opcodes->all[opcodes->count++] = opcode;
    return IMF_OK;
}

imf_status imf_dng_opcodes_parse(imf_dng_opcodes *parsed, int list, const uint8_t *data,
                                 size_t size, const imf_raw_info *info, bool take_curves,
                                 imf_error *error) {
    imf_bytes bytes = imf_bytes_over(data, size, true);
    take_curves &= list == 2;
    for (uint64_t left = imf_bytes_uint(&bytes, 4); left > 0; left--) {
        const imf_opcode opcode = {(uint32_t)imf_bytes_uint(&bytes, 4), list};
        imf_bytes_take(&bytes, 8); /* version and flags */
        const size_t length = imf_bytes_uint(&bytes, 4);
        imf_bytes body = imf_bytes_over(imf_bytes_take(&bytes, length), length, true);
        if (bytes.overrun)
            return IMF_FAIL_DAMAGED(error, "an opcode list ends early");
        take_curves = take_curves && opcode.id == IMF_OPCODE_MAP_POLYNOMIAL &&
                      take_curve(&body, info, parsed);
        if (!take_curves)
            IMF_TRY(add_opcode(parsed, opcode, &body, info, error));
    }
    return IMF_OK;
}

void imf_dng_opcodes_free(imf_dng_opcodes *parsed) {
    for (int i = 0; i < parsed->opcodes.gain_map_count; i++)
        free((void *)parsed->opcodes.gain_maps[i].gains);
    parsed->opcodes.gain_map_count = 0;
    free((void *)parsed->opcodes.gain_table.gains);
    parsed->opcodes.gain_table = (imf_gain_table){0};
    free(parsed->bad_sites.areas);
    parsed->bad_sites = (imf_bad_sites){0};
}
