#include "pipeline/sar/design/voxel_order.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/sar/backproject/backproject.h"

typedef struct {
    float at[3]; /* from the first voxel */
    uint32_t position;
} entry;

static int longest_axis(const entry *entries, ptrdiff_t count) {
    float low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (ptrdiff_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = IMF_MIN(low[axis], entries[i].at[axis]);
            high[axis] = IMF_MAX(high[axis], entries[i].at[axis]);
        }
    }
    const int longer = high[1] - low[1] > high[0] - low[0];
    return high[2] - low[2] > high[longer] - low[longer] ? 2 : longer;
}

/* Hoare's selection: afterwards nothing before `split` lies beyond anything from it on. */
static void select_along(entry *entries, ptrdiff_t count, ptrdiff_t split, int axis) {
    uint64_t scatter = 1; /* pivots are picked pseudo-randomly, since lists often have a pattern */
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        scatter = scatter * 6364136223846793005u + 1442695040888963407u;
        const ptrdiff_t chosen = low + (ptrdiff_t)((scatter >> 32) % (uint64_t)(high - low + 1));
        const float pivot = entries[chosen].at[axis];
        ptrdiff_t up = low, down = high;
        while (up <= down) {
            while (entries[up].at[axis] < pivot)
                up++;
            while (entries[down].at[axis] > pivot)
                down--;
            if (up <= down) {
                const entry held = entries[up];
                entries[up++] = entries[down];
                entries[down--] = held;
            }
        }
        if (down < split)
            low = up;
        if (split < up)
            high = down;
    }
}

static void sort_cell(entry *entries, ptrdiff_t count) {
    if (count <= IMF_PATCH_POINTS)
        return;
    ptrdiff_t split = IMF_PATCH_POINTS;
    while (2 * split < count)
        split *= 2;
    select_along(entries, count, split, longest_axis(entries, count));
    if (count > 8192) {
#pragma omp task
        sort_cell(entries, split);
    } else {
        sort_cell(entries, split);
    }
    sort_cell(entries + split, count - split);
}

imf_status imf_voxel_order(const double *voxels, size_t count, int threads, uint32_t **order,
                           imf_error *error) {
    entry *entries = calloc(count, sizeof *entries);
    *order = entries ? malloc(count * sizeof **order) : NULL;
    if (!*order) {
        free(entries);
        return IMF_FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++)
            entries[i].at[axis] = (float)(voxels[3 * i + axis] - voxels[axis]);
        entries[i].position = (uint32_t)i;
    }
#pragma omp parallel num_threads(threads)
#pragma omp single
    sort_cell(entries, (ptrdiff_t)count);
    for (size_t i = 0; i < count; i++)
        (*order)[i] = entries[i].position;
    free(entries);
    return IMF_OK;
}
