#include "pipeline/sar/detect/fading.h"

#include <math.h>

#include "kernels/sar/backproject/textbook.h"
#include "pipeline/sar/design/apertures.h"

enum { STRETCHES = 8 }; /* of a row, at first */

/* No pixel that a pulse heard becomes 0, which stands for no data. */
static const float LEAST_SHARE = 1e-4f;

typedef struct {
    const imf_strip *strip;
    size_t first_point,
        looks;         /* the pixel in the middle of column 0, and those from one to the next */
    bool holds_levels; /* else magnitudes */
    void *values;
} row_view;

/* Both go on below 0 beyond the strip, so that their slopes show where the strip is. */
typedef struct {
    float share;  /* of the longest aperture */
    float margin; /* to the nearer end of the ranges heard, as a share of them */
} coverage;

static size_t middle_pulse(const imf_strip *strip, const double at[3], bool places_rise) {
    size_t before = strip->first, after = strip->last;
    while (after - before > 1) {
        const size_t pulse = (before + after) / 2;
        *((imf_place_in_aperture(strip->echoes, pulse, at) < 0) == places_rise ? &before : &after) =
            pulse;
    }
    return before;
}

static coverage coverage_at(const row_view *row, size_t column) {
    const imf_strip *strip = row->strip;
    double at[3];
    imf_grid_point(strip->grid, row->first_point + column * row->looks, at);
    const double first = imf_place_in_aperture(strip->echoes, strip->first, at);
    const double last = imf_place_in_aperture(strip->echoes, strip->last, at);
    const double low = fmin(first, last), high = fmax(first, last);
    const double share = (fmin(high, 1) - fmax(low, -1)) / fmin(high - low, 2);
    coverage found = {isfinite(share) ? (float)share : 1, 1};
    const double *heard = strip->heard;
    if (isfinite(heard[1])) {
        const imf_pulse *pulse = &strip->echoes->pulses[middle_pulse(strip, at, last > first)];
        const double path =
            hypot(hypot(at[0] - pulse->tx[0], at[1] - pulse->tx[1]), at[2] - pulse->tx[2]) +
            hypot(hypot(at[0] - pulse->rx[0], at[1] - pulse->rx[1]), at[2] - pulse->rx[2]);
        const double range = path / 2 - pulse->ref;
        found.margin = (float)(fmin(range - heard[0], heard[1] - range) / (heard[1] - heard[0]));
    }
    return found;
}

static coverage between(coverage left, coverage right, float part) {
    return (coverage){left.share + part * (right.share - left.share),
                      left.margin + part * (right.margin - left.margin)};
}

static void fade_run(const row_view *row, size_t first, size_t end, coverage left, coverage right) {
    float *magnitudes = row->values;
    uint16_t *levels = row->values;
    const float step = 1 / (float)(end - first);
    for (size_t i = first; i < end; i++) {
        const coverage here = between(left, right, step * (float)(i - first));
        const float share = IMF_CLAMP(here.share, LEAST_SHARE, 1.0f);
        if (!row->holds_levels) {
            magnitudes[i] *= here.margin < 0 ? 0 : sqrtf(IMF_MIN(2 * share, 1.0f));
        } else if (levels[i] > 0) {
            const int level = levels[i] - (int)(0.5f - imf_decibels_of(share) * IMF_LEVELS_PER_DB);
            levels[i] = (uint16_t)(here.margin < 0 ? 0 : IMF_MAX(level, 1));
        }
    }
}

/* Fades the columns from `first` up to but not including `end`, halving until the coverage is
 * straight. */
static void fade_between(const row_view *row, size_t first, size_t end, coverage left,
                         coverage right) {
    const size_t middle = (first + end) / 2;
    const coverage found = middle > first ? coverage_at(row, middle) : left;
    const coverage straight = between(left, right, (float)(middle - first) / (float)(end - first));
    const float enough = row->holds_levels ? 0.9999f : 0.5f, most_bend = 1e-3f;
    if (fabsf(found.share - straight.share) > most_bend ||
        fabsf(found.margin - straight.margin) > 5 * most_bend) {
        fade_between(row, first, middle, left, found);
        fade_between(row, middle, end, found, right);
    } else if (IMF_MIN(left.share, right.share) < enough ||
               IMF_MIN(left.margin, right.margin) < 0) {
        fade_run(row, first, end, left, right);
    }
}

static void fade_row(const row_view *row, size_t width) {
    coverage left = coverage_at(row, 0);
    for (size_t i = 0, first = 0; i < STRETCHES; i++) {
        const size_t end = (width - 1) * (i + 1) / STRETCHES;
        if (end == first)
            continue;
        const coverage right = coverage_at(row, end);
        fade_between(row, first, end, left, right);
        first = end;
        left = right;
    }
    fade_run(row, width - 1, width, left, left);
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
