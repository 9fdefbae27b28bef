#include "pipeline/sar/detect/fading.h"

#include <math.h>

#include "kernels/sar/backproject/textbook.h"
#include "pipeline/sar/design/apertures.h"

enum { STRETCHES = 8 }; /* of a row, at first */

/* No pixel that a pulse saw becomes 0, which stands for no data. */
static const float LEAST_SHARE = 1e-4f;

typedef struct {
    const imf_strip *strip;
    size_t first_point,
        looks;         /* the pixel in the middle of column 0, and those from one to the next */
    bool holds_levels; /* else magnitudes */
    void *values;
} row_view;

/* The share goes on below 0 beyond the strip, so that its slopes show where the strip is. */
static float share_at(const row_view *row, size_t column) {
    const imf_strip *strip = row->strip;
    double at[3];
    imf_grid_point(strip->grid, row->first_point + column * row->looks, at);
    const double first = imf_place_in_aperture(strip->echoes, strip->first, at);
    const double last = imf_place_in_aperture(strip->echoes, strip->last, at);
    const double low = fmin(first, last), high = fmax(first, last);
    const double share = (fmin(high, 1) - fmax(low, -1)) / fmin(high - low, 2);
    return isfinite(share) ? (float)share : 1;
}

static void fade_run(const row_view *row, size_t first, size_t end, float share, float slope) {
    float *magnitudes = row->values;
    uint16_t *levels = row->values;
    for (size_t i = first; i < end; i++) {
        const float now = IMF_CLAMP(share + slope * (float)(i - first), LEAST_SHARE, 1.0f);
        if (!row->holds_levels) {
            magnitudes[i] *= sqrtf(IMF_MIN(2 * now, 1.0f));
        } else if (levels[i] > 0) {
            const int level = levels[i] - (int)(0.5f - imf_decibels_of(now) * IMF_LEVELS_PER_DB);
            levels[i] = (uint16_t)IMF_MAX(level, 1);
        }
    }
}

/* Fades the columns from `first` up to but not including `end`, halving until the share is
 * straight.
 */
static void fade_between(const row_view *row, size_t first, size_t end, float left, float right) {
    const size_t middle = (first + end) / 2;
    const float slope = (right - left) / (float)(end - first), whole = 0.9999f;
    const float between = middle > first ? share_at(row, middle) : left;
    if (fabsf(between - left - slope * (float)(middle - first)) > 1e-3f) {
        fade_between(row, first, middle, left, between);
        fade_between(row, middle, end, between, right);
    } else if (IMF_MIN(left, right) < (row->holds_levels ? whole : 0.5f)) {
        fade_run(row, first, end, left, slope);
    }
}

static void fade_row(const row_view *row, size_t width) {
    float left = share_at(row, 0);
    for (size_t i = 0, first = 0; i < STRETCHES; i++) {
        const size_t end = (width - 1) * (i + 1) / STRETCHES;
        if (end == first)
            continue;
        const float right = share_at(row, end);
        fade_between(row, first, end, left, right);
        first = end;
        left = right;
    }
    fade_run(row, width - 1, width, left, 0);
}

void imf_fade_strip_ends(const imf_strip *strip, const imf_product *products, imf_product_kind kind,
                         size_t first_row, size_t rows, void *data, int threads) {
    if (!strip->echoes)
        return;
    const imf_product *product = &products[kind];
    const size_t width = product->axes[0].count, height = product->axes[1].count;
    const imf_axis *whole = products[IMF_COMPLEX_VALUES].axes;
    const size_t looks[2] = {(size_t)product->looks[0], (size_t)product->looks[1]};
#pragma omp parallel for num_threads(threads) schedule(dynamic, 4)
    for (size_t i = 0; i < rows; i++) {
        const size_t layer = (first_row + i) / height,
                     y = (first_row + i) % height * looks[1] + looks[1] / 2;
        const row_view row = {strip, (layer * whole[1].count + y) * whole[0].count + looks[0] / 2,
                              looks[0], kind == IMF_LEVELS,
                              (char *)data + i * imf_product_row_bytes(products, kind)};
        fade_row(&row, width);
    }
}
