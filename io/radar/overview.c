#include "io/radar/overview.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STRETCH = 1024 }; /* floats of a row, and a multiple of those in a square's side */

static size_t width_of(const imf_overview *self) {
    return IMF_DIV_UP(self->width, self->factor);
}

/* The rows that the bottom squares lack. */
static size_t missing_rows(const imf_overview *self) {
    return IMF_ROUND_UP(self->height, self->factor) - self->height;
}

/* Adds the powers of `count` rows to those of the squares that they lie in. */
static void add_powers(const imf_overview *self, const float *rows, size_t count, float *powers) {
    const size_t length = self->width * self->channels, side = self->factor * self->channels;
    for (size_t first = 0; first < length; first += STRETCH) {
        const size_t now = IMF_MIN(length - first, STRETCH);
        float columns[STRETCH] = {0};
        for (const float *row = rows + first; row < rows + count * length; row += length)
            for (size_t i = 0; i < now; i++)
                columns[i] += row[i] * row[i];
        float *target = powers + first / side * self->channels;
        for (size_t start = 0; start < now; start += side, target += self->channels) {
            float sum = 0;
            for (size_t i = start; i < start + side; i += 2)
                sum += columns[i] + columns[i + 1];
            *target += sum;
        }
    }
}

static void take_roots(const imf_overview *self, size_t rows, float *powers) {
    const size_t last = width_of(self) - 1, last_columns = self->width - last * self->factor;
    const float share = 1 / (float)(rows * self->factor);
    powers[last * self->channels] *= (float)self->factor / (float)last_columns;
    for (size_t i = 0; i < (last + 1) * self->channels; i++)
        powers[i] = sqrtf(powers[i] * share);
}

static imf_status make_room(imf_overview *self, size_t rows, imf_error *error) {
    const size_t row_bytes = width_of(self) * self->channels * sizeof(float);
    if (!self->pending)
        self->pending = malloc(row_bytes);
    if (rows > self->capacity) {
        free(self->results);
        self->results = malloc(rows * row_bytes);
        self->capacity = self->results ? rows : 0;
    }
    return self->pending && self->results ? IMF_OK : IMF_FAIL_MEMORY(error);
}

imf_status imf_overview_add(imf_overview *self, imf_float_rows source, int threads,
                            imf_float_rows *reduced, imf_error *error) {
    const size_t factor = self->factor, missing = missing_rows(self);
    const size_t length = width_of(self) * self->channels, row_bytes = length * sizeof(float);
    /* These count from below the bottom row, so that squares start at multiples of the factor. */
    const size_t low = source.first_row + missing, high = low + source.rows;
    const size_t first = low / factor, touched = IMF_DIV_UP(high, factor) - first;
    const size_t whole = high / factor - first;
    IMF_TRY(make_room(self, touched, error));
#pragma omp parallel for num_threads(threads) if (source.rows * self->width > 1 << 17)
    for (size_t i = 0; i < touched; i++) {
        const size_t from = IMF_MAX((first + i) * factor, low),
                     to = IMF_MIN((first + i + 1) * factor, high);
        float *powers = self->results + i * length;
        if (from % factor != 0 && source.first_row > 0)
            memcpy(powers, self->pending, row_bytes);
        else
            memset(powers, 0, row_bytes);
        add_powers(self, source.data + (from - low) * self->width * self->channels, to - from,
                   powers);
        if (i < whole)
            take_roots(self, first + i == 0 ? factor - missing : factor, powers);
    }
    if (whole < touched)
        memcpy(self->pending, self->results + whole * length, row_bytes);
    *reduced = (imf_float_rows){self->results, first, whole};
    return IMF_OK;
}

void imf_overview_free(imf_overview *overview) {
    free(overview->results);
    free(overview->pending);
}
