/* Repairs the sites that a DNG marks as bad. Each is interpolated between the nearest good sites of
 * its colour along the row, the column and both diagonals, and mostly along the smoothest of them.
 */
#include <math.h>
#include <stdlib.h>

#include "io/camera/dng.h"

typedef struct {
    const imf_raw_info *info;
    const imf_picture *frame;
    uint8_t *bad;      /* 1 for each bad site. Pages without any are never touched. */
    uint8_t *bad_rows; /* 1 for each row that has one */
} site_map;

static uint8_t *bad_in_row(const site_map *map, int y) {
    return map->bad + (size_t)y * map->frame->width;
}

static float sample_at(const imf_picture *frame, int x, int y) {
    const void *row = imf_picture_row(frame, y);
    return frame->type == IMF_F32 ? ((const float *)row)[x] : (float)((const uint16_t *)row)[x];
}

static void set_sample(const imf_picture *frame, int x, int y, double value) {
    void *row = imf_picture_row(frame, y);
    if (frame->type == IMF_F32)
        ((float *)row)[x] = (float)value;
    else
        ((uint16_t *)row)[x] = (uint16_t)lround(IMF_CLAMP(value, 0, UINT16_MAX));
}

/* A loop that the compiler turns into vector code, since most rows have no bad site. */
static bool holds_value(const uint16_t *row, int width, uint16_t value) {
    uint16_t found = 0;
#pragma omp simd reduction(| : found)
    for (int x = 0; x < width; x++)
        found |= row[x] == value;
    return found;
}

static void mark_value(const site_map *map, const imf_bad_sites *sites, int y) {
    const imf_picture *frame = map->frame;
    if (frame->type == IMF_U16 &&
        !holds_value(imf_picture_row(frame, y), frame->width, sites->value))
        return;
    for (int x = 0; x < frame->width; x++) {
        if (sample_at(frame, x, y) == (float)sites->value) {
            map->bad_rows[y] = bad_in_row(map, y)[x] = 1;
            set_sample(frame, x, y, sites->meant); /* in case no good site is near */
        }
    }
}

static void mark_area(const site_map *map, imf_rect area) {
    for (int y = area.y; y < area.y + area.height; y++) {
        memset(bad_in_row(map, y) + area.x, 1, area.width);
        map->bad_rows[y] = 1;
    }
}

typedef struct {
    double level;    /* above black */
    double distance; /* 0 if there is none */
} neighbour;

static neighbour nearest_good(const site_map *map, int x, int y, int dx, int dy) {
    const imf_raw_info *info = map->info;
    const int colour = imf_raw_colour_at(info, x, y, 0);
    for (int steps = 1; steps <= IMF_BAD_SITE_REACH + IMF_PATTERN_MAX; steps++) {
        const int u = x + steps * dx, v = y + steps * dy;
        if (u < 0 || v < 0 || u >= info->width || v >= info->height)
            break;
        if (!bad_in_row(map, v)[u] && imf_raw_colour_at(info, u, v, 0) == colour)
            return (neighbour){sample_at(map->frame, u, v) - imf_raw_black_at(info, u, v, 0),
                               steps * (dx && dy ? M_SQRT2 : 1)};
    }
    return (neighbour){0};
}

static void repair_site(const site_map *map, int x, int y) {
    static const int directions[4][2] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};
    const double noise = 0.002 * fabsf(map->info->white) + 1e-30;
    double sum = 0, weights = 0;
    for (int i = 0; i < 4; i++) {
        const neighbour a = nearest_good(map, x, y, directions[i][0], directions[i][1]);
        const neighbour b = nearest_good(map, x, y, -directions[i][0], -directions[i][1]);
        const double span = a.distance + b.distance;
        if (span == 0)
            continue;
        /* A line with a good site on one side only counts when no other is there. */
        const bool both = a.distance > 0 && b.distance > 0;
        const double roughness = span * (both ? 1 + fabs(a.level - b.level) / noise : 1e6);
        const double weight = 1 / (roughness * roughness);
        sum += weight *
               (both ? (a.level * b.distance + b.level * a.distance) / span : a.level + b.level);
        weights += weight;
    }
    if (weights > 0)
        set_sample(map->frame, x, y, sum / weights + imf_raw_black_at(map->info, x, y, 0));
}

static void repair_row(const site_map *map, int y) {
    const uint8_t *first = bad_in_row(map, y), *end = first + map->frame->width;
    for (const uint8_t *at = first; (at = memchr(at, 1, end - at)); at++)
        repair_site(map, (int)(at - first), y);
}

imf_status imf_dng_repair_sites(const imf_dng *dng, int threads, const imf_picture *frame,
                                imf_error *error) {
    const imf_bad_sites *sites = &dng->opcodes.bad_sites;
    if (!imf_has_bad_sites(sites))
        return IMF_OK;
    site_map map = {&dng->info, frame, calloc(frame->height, frame->width + 1)};
    if (!map.bad)
        return IMF_FAIL_MEMORY(error);
    map.bad_rows = bad_in_row(&map, frame->height);
    for (size_t i = 0; i < sites->count; i++)
        mark_area(&map, sites->areas[i]);
    const int searched_rows = sites->has_value ? frame->height : 0;
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < searched_rows; y++)
        mark_value(&map, sites, y);
#pragma omp parallel for schedule(dynamic, 16) num_threads(threads)
    for (int y = 0; y < frame->height; y++)
        if (map.bad_rows[y])
            repair_row(&map, y);
    free(map.bad);
    return IMF_OK;
}
