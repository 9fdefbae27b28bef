/* --dem: a height for each pixel, from an array on the grid or from a map. */
#include <stdlib.h>

#include "io/radar/geotiff.h"
#include "pipeline/sar/setup/steps.h"
#include "pipeline/sar/sources/stored.h"

enum { MOST_POSTS = 1 << 28 };

static imf_status check_shape(const imf_grid *grid, bool matches, const char *found,
                              imf_error *error) {
    if (matches)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_INPUT,
                    "holds %s, but the grid needs real heights [%zu, %zu] for [y, x]; give the --x "
                    "and --y that it was made for",
                    found, grid->y.count, grid->x.count);
}

static imf_status from_array(imf_radar_setup *setup, const imf_named_file *named,
                             imf_error *error) {
    imf_mat_variable found;
    IMF_TRY(imf_named_file_array(named, false, &found, error));
    const imf_array *array = &found.array;
    const imf_grid *grid = &setup->layout;
    IMF_TRY(check_shape(grid,
                        !array->is_complex && array->rank == 2 &&
                            array->shape[0] == grid->y.count && array->shape[1] == grid->x.count,
                        imf_array_describe(array).text, error));
    return imf_array_read_doubles(found.spilled ? named->spill : &named->file, array, 0,
                                  imf_array_count(array), setup->heights, error);
}

typedef struct {
    const imf_site *site;
    imf_terrain terrain;
    imf_terrain_window window;
    float *posts;
    double offset;
} terrain_map;

/* Gives a point's column and row in the map, and returns its height on the map's scale. */
static double locate(const terrain_map *t, imf_vector point, double pixel[2]) {
    const imf_map *map = &t->terrain.map;
    const double (*m)[3] = map->affine;
    double at[2] = {point.at[0], point.at[1]}, height = point.at[2];
    if (map->kind == IMF_MAP_DEGREES || map->kind == IMF_MAP_MERCATOR) {
        const imf_geodetic place =
            imf_geodetic_from_earth(imf_site_earth_from_image(t->site, point));
        const double middle = m[0][2] + m[0][0] * (double)t->terrain.width / 2;
        height = place.height;
        at[0] = middle + remainder(place.longitude / IMF_DEGREE - middle, 360);
        at[1] = place.latitude / IMF_DEGREE;
        if (map->kind == IMF_MAP_MERCATOR)
            imf_mercator_project(&map->mercator, place, at);
    }
    const double determinant = m[0][0] * m[1][1] - m[0][1] * m[1][0];
    pixel[0] = ((at[0] - m[0][2]) * m[1][1] - (at[1] - m[1][2]) * m[0][1]) / determinant;
    pixel[1] = ((at[1] - m[1][2]) * m[0][0] - (at[0] - m[0][2]) * m[1][0]) / determinant;
    return height;
}

/* Bilinear, and NaN beyond the window's outer half pixels. */
static double height_at(const terrain_map *t, const double pixel[2]) {
    const double sizes[2] = {(double)t->window.width, (double)t->window.height};
    double at[2] = {pixel[0] - (double)t->window.left, pixel[1] - (double)t->window.top};
    for (int i = 0; i < 2; i++) {
        if (!(at[i] >= -0.501 && at[i] <= sizes[i] - 0.499))
            return NAN;
        at[i] = IMF_CLAMP(at[i], 0, sizes[i] - 1);
    }
    const double right = at[0] - floor(at[0]), down = at[1] - floor(at[1]);
    const float *upper = t->posts + (size_t)at[1] * t->window.width + (size_t)at[0];
    const float *lower = upper + (down > 0 ? t->window.width : 0);
    return (1 - down) * ((1 - right) * upper[0] + right * upper[right > 0]) +
           down * ((1 - right) * lower[0] + right * lower[right > 0]);
}

/* The z at which the image's vertical through (x, y) meets the ground. */
static double meet_ground(const terrain_map *t, double x, double y) {
    imf_vector point = {{x, y, 0}};
    for (int round = 0; round < 20; round++) {
        double pixel[2];
        const double height = locate(t, point, pixel);
        const double rise = height_at(t, pixel) + t->offset - height;
        point.at[2] += rise;
        if (!(fabs(rise) > 1e-4))
            break;
    }
    return point.at[2];
}

/* The part of the map under the grid, for ground at any height on Earth. */
static imf_status choose_window(terrain_map *t, const imf_grid *grid, imf_error *error) {
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (int i = 0; i < 18; i++) {
        const imf_vector point = {
            {grid->x.first + grid->x.step * (double)(grid->x.count - 1) * (i % 3) / 2,
             grid->y.first + grid->y.step * (double)(grid->y.count - 1) * (i % 9 - i % 3) / 6,
             i < 9 ? -9000 : 9000}};
        double pixel[2];
        locate(t, point, pixel);
        for (int axis = 0; axis < 2; axis++) {
            low[axis] = fmin(low[axis], fmax(floor(pixel[axis]) - 2, 0));
            high[axis] = fmax(high[axis], ceil(pixel[axis]) + 3);
        }
    }
    high[0] = fmin(high[0], (double)t->terrain.width);
    high[1] = fmin(high[1], (double)t->terrain.height);
    if (!(low[0] < high[0] && low[1] < high[1]))
        return IMF_FAIL(error, IMF_ERROR_INPUT, "does not cover the grid; give a map that does");
    if ((high[0] - low[0]) * (high[1] - low[1]) > MOST_POSTS)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has more than %d heights under the grid; give a coarser map", MOST_POSTS);
    t->window = (imf_terrain_window){(size_t)low[0], (size_t)low[1], (size_t)(high[0] - low[0]),
                                     (size_t)(high[1] - low[1])};
    return IMF_OK;
}

static imf_status open_map(terrain_map *t, const imf_file *file, const imf_grid *grid,
                           imf_error *error) {
    IMF_TRY(imf_terrain_describe(file, &t->terrain, error));
    imf_map *map = &t->terrain.map;
    if (map->kind == IMF_MAP_NONE) { /* a plain TIFF is a picture of the grid */
        IMF_TRY(check_shape(grid,
                            t->terrain.width == grid->x.count && t->terrain.height == grid->y.count,
                            "a picture of another size and without a map", error));
        *map = (imf_map){IMF_MAP_LOCAL,
                         .affine = {{grid->x.step, 0, grid->x.first},
                                    {0, -grid->y.step, imf_axis_at(grid->y, grid->y.count - 1)}}};
    }
    if (map->kind != IMF_MAP_LOCAL && !t->site->located)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "is a map of the Earth, but the collection is not located; give --origin");
    IMF_TRY(choose_window(t, grid, error));
    t->posts = calloc(t->window.width * t->window.height, sizeof *t->posts);
    return t->posts ? imf_terrain_read(file, t->window, t->posts, error) : IMF_FAIL_MEMORY(error);
}

static imf_status from_map(imf_radar_setup *setup, imf_task *task, const imf_file *file,
                           imf_error *error) {
    const imf_grid *grid = &setup->layout;
    terrain_map t = {&setup->collection.site,
                     .offset = imf_option_real(task->run->options, "dem-offset")};
    const imf_status status = open_map(&t, file, grid, error);
    const imf_warnings warnings = imf_task_warnings(task);
    if (status == IMF_OK && t.terrain.sea_level &&
        !imf_option_given(task->run->options, "dem-offset"))
        imf_warn(
            &warnings,
            "the heights of --dem are above sea level (code %u), up to 100 m from the ellipsoid; "
            "give the geoid's height as --dem-offset",
            t.terrain.sea_level);
    const size_t rows = status == IMF_OK ? grid->y.count : 0;
#pragma omp parallel for num_threads(task->run->threads)
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0; x < grid->x.count; x++)
            setup->heights[y * grid->x.count + x] =
                meet_ground(&t, imf_axis_at(grid->x, x), imf_axis_at(grid->y, y));
    free(t.posts);
    return status;
}

static imf_status read_heights(imf_radar_setup *setup, imf_task *task, const imf_named_file *named,
                               imf_error *error) {
    const bool is_map = named->contents == IMF_HOLDS_UNKNOWN;
    IMF_TRY(is_map ? from_map(setup, task, &named->file, error) : from_array(setup, named, error));
    const imf_grid *grid = &setup->layout;
    const double offset = is_map ? 0 : imf_option_real(task->run->options, "dem-offset");
    for (size_t i = 0; i < grid->x.count * grid->y.count; i++) {
        setup->heights[i] += offset;
        if (!(fabs(setup->heights[i]) < 1e9))
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "has no height (it ends, or has a void or NaN) at x = %g, y = %g; fill "
                            "it in, or narrow the grid",
                            imf_axis_at(grid->x, i % grid->x.count),
                            imf_axis_at(grid->y, i / grid->x.count));
    }
    return IMF_OK;
}

imf_status imf_set_heights(imf_radar_setup *setup, imf_task *task, imf_error *error) {
    const char *name = imf_option_text(task->run->options, "dem");
    if (!name)
        return IMF_OK;
    setup->heights = calloc(setup->layout.x.count * setup->layout.y.count, sizeof(double));
    if (!setup->heights)
        return IMF_FAIL_MEMORY(error);
    setup->layout.heights = setup->heights;
    imf_named_file named;
    imf_status status =
        imf_named_file_open(&named, task->run->options, name, &setup->collection.spill, error);
    if (status == IMF_OK)
        status = read_heights(setup, task, &named, error);
    imf_named_file_close(&named);
    return imf_about(name, status, error);
}
