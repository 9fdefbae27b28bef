#include "pipeline/sar/autofocus/sharpness.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/sar/autofocus/measure.h"
#include "kernels/sar/backproject/textbook.h"

enum { CELLS = 1024 }; /* about as many parts of the image each offer their brightest pixel */

/* The rows of all layers follow each other. */
typedef struct {
    size_t width, height, cell_width, cell_height;
} partition;

static partition partition_of(const imf_grid *grid) {
    const size_t width = grid->x.count, height = grid->y.count * grid->z.count;
    const size_t area = IMF_MAX(IMF_DIV_UP(width * height, CELLS), grid->voxels ? 1 : 16);
    const size_t side = (size_t)ceil(sqrt((double)area));
    const size_t rows = IMF_MIN(IMF_DIV_UP(area, IMF_MIN(side, width)), height);
    return (partition){width, height, IMF_DIV_UP(area, rows), rows};
}

static int brighter_first(const void *first, const void *second) {
    const imf_pixel_sums *a = first, *b = second;
    if (a->brightest != b->brightest)
        return a->brightest > b->brightest ? -1 : 1;
    return (a->brightest_at > b->brightest_at) - (a->brightest_at < b->brightest_at);
}

static bool lies_apart(const partition *parts, size_t pixel, const size_t *others, int count) {
    const size_t width = parts->width;
    for (int i = 0; i < count; i++)
        if ((size_t)labs((long)(pixel % width) - (long)(others[i] % width)) < parts->cell_width &&
            (size_t)labs((long)(pixel / width) - (long)(others[i] / width)) < parts->cell_height)
            return false;
    return true;
}

static void choose_points(const imf_grid *grid, const partition *parts, imf_pixel_sums *cells,
                          size_t count, imf_sharpness *found) {
    size_t pixels[IMF_MOST_CHIP_POINTS];
    int chosen = 0;
    qsort(cells, count, sizeof *cells, brighter_first);
    for (size_t i = 0; i < count && cells[i].brightest > 0 && chosen < IMF_MOST_CHIP_POINTS; i++)
        if (lies_apart(parts, cells[i].brightest_at, pixels, chosen)) {
            pixels[chosen] = cells[i].brightest_at;
            imf_grid_point(grid, cells[i].brightest_at, found->points[chosen++]);
        }
    found->point_count = chosen;
    found->peak = sqrt((double)cells[0].brightest);
}

imf_status imf_measure_sharpness(const imf_run *run, const imf_grid *grid, const imf_complex *image,
                                 imf_sharpness *sharpness, imf_error *error) {
    static imf_sum_pixels_fn *const versions[] = IMF_SIMD_TABLE(imf_sum_pixels);
    const partition parts = partition_of(grid);
    const size_t across = IMF_DIV_UP(parts.width, parts.cell_width);
    const size_t count = across * IMF_DIV_UP(parts.height, parts.cell_height);
    imf_pixel_sums *cells = calloc(count, sizeof *cells), all = {0};
    if (!cells)
        return IMF_FAIL_MEMORY(error);
#pragma omp parallel for num_threads(run->threads)
    for (size_t i = 0; i < count; i++) {
        const size_t left = i % across * parts.cell_width, top = i / across * parts.cell_height;
        for (size_t row = top; row < IMF_MIN(top + parts.cell_height, parts.height); row++)
            versions[run->isa](image, row * parts.width + left,
                               IMF_MIN(parts.cell_width, parts.width - left), &cells[i]);
    }
    for (size_t i = 0; i < count; i++) {
        all.power += cells[i].power;
        all.power_decibels += cells[i].power_decibels;
        all.power_squared += cells[i].power_squared;
    }
    sharpness->entropy = log(all.power) - all.power_decibels / all.power * M_LN10 / 10;
    sharpness->power_squared = all.power_squared;
    choose_points(grid, &parts, cells, count, sharpness);
    free(cells);
    return IMF_OK;
}
