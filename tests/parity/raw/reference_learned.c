#include "tests/parity/raw/reference_learned.h"

#include <math.h>

#include "pipeline/core/data.h"
#include "tests/parity/raw/stage_check.h"

enum { REACH = 15 }; /* of the whole network, in cells of 2 x 2 sites */

typedef struct {
    const imf_raw_info *info;
    const image *mosaic;
    const reference_noise *noise;
    const imf_vignette *vignette;
    double pedestal;
    int left, top; /* the red site of the cell that holds the frame's first site */
} scene;

static int mirrored(int position, int size) {
    while (position < 0 || position >= size)
        position = position < 0 ? -position : 2 * (size - 1) - position;
    return position;
}

static double light_of(const scene *it, double root) {
    return root * fabs(root) - it->pedestal;
}

/* The root of a sample. The sites of a cell are red, green, green and blue. */
static double site_at(const scene *it, int column, int row, int site) {
    const int x = mirrored(it->left + 2 * column + site % 2, it->info->width);
    const int y = mirrored(it->top + 2 * row + site / 2, it->info->height);
    const double lifted = *image_at(it->mosaic, x, y) + it->pedestal;
    return lifted < 0 ? -sqrt(-lifted) : sqrt(lifted);
}

static double deviation_at(const scene *it, int column, int row, int colour, double level) {
    if (!it->noise)
        return 0;
    const double u = (it->left + 2 * column + 1.0) / it->info->width;
    const double v = (it->top + 2 * row + 1.0) / it->info->height;
    double gain = it->noise->gains[colour];
    if (it->vignette)
        gain *= reference_vignette(it->vignette, it->info, IMF_CLAMP(u, 0, 1), IMF_CLAMP(v, 0, 1));
    const double light = fmax(light_of(it, level), 0), slope = 0.5 / sqrt(light + it->pedestal);
    return slope * sqrt(gain * it->noise->shot * light + gain * gain * it->noise->read);
}

static double pedestal_for(const reference_noise *noise) {
    if (!noise)
        return 0.08;
    const double gain = fmax(fmax(noise->gains[0], noise->gains[1]), noise->gains[2]);
    return 0.001 + gain * (3 * sqrt(noise->read) + noise->shot);
}

static void describe_cell(const scene *it, int column, int row, double features[16]) {
    double own[4], levels[3] = {0}, activity = 0;
    for (int site = 0; site < 4; site++) {
        own[site] = site_at(it, column, row, site);
        features[site] = site_at(it, column + 1, row, site) - own[site];
        features[4 + site] = site_at(it, column, row + 1, site) - own[site];
        for (int i = 0; i < 9; i++) {
            const double near = site_at(it, column + i % 3 - 1, row + i / 3 - 1, site);
            levels[(site + 1) / 2] += near / (site % 3 ? 18 : 9);
            activity += fabs(near - own[site]) / 32;
        }
    }
    features[8] = own[1] - own[2];
    features[9] = activity += fabs(features[8]) / 8;
    const double light = fabs(levels[0]) + fabs(levels[1]) + fabs(levels[2]);
    const double gate = activity / (activity + light / 32 + 1e-12), green = (own[1] + own[2]) / 2;
    features[10] = gate * (own[0] - green) / 2;
    features[11] = gate * (own[3] - green) / 2;
    features[12] = gate * green / 4;
    for (int c = 0; c < 3; c++)
        features[13 + c] = 2 * fmin(deviation_at(it, column, row, c, levels[c]), 4 * activity);
}

static double next_weight(const uint8_t **bytes) {
    const int bits = (*bytes)[0] + 256 * (*bytes)[1], exponent = bits / 1024 % 32;
    *bytes += 2;
    const double size =
        exponent ? ldexp(1024 + bits % 1024, exponent - 25) : ldexp(bits % 1024, -24);
    return bits >= 32768 ? -size : size;
}

/* The result is a cell smaller on every side. */
static image convolved(const image *in, int outputs, const uint8_t **bytes) {
    const image out = image_create(in->width - 2, in->height - 2, outputs);
    const int run = 3 * in->channels;
    for (int output = 0; output < outputs; output++) {
        double weights[3][3 * 32] = {0};
        for (int i = 0; i < 3 * run; i++)
            weights[i / run][i % run] = next_weight(bytes);
        FOR_EACH_PIXEL(out, x, y) {
            const double *rows[3] = {image_at(in, x, y), image_at(in, x, y + 1),
                                     image_at(in, x, y + 2)};
            double sum = 0;
            for (int i = 0; i < run; i++)
                sum += weights[0][i] * rows[0][i] + weights[1][i] * rows[1][i] +
                       weights[2][i] * rows[2][i];
            image_at(&out, x, y)[output] = sum;
        }
    }
    return out;
}

static image after_pair(const image *trunk, const uint8_t **bytes) {
    image inner = convolved(trunk, 32, bytes);
    for (int i = 0; i < inner.width * inner.height * 32; i++)
        inner.values[i] = fmax(inner.values[i], 0);
    const image outer = replace(inner, convolved(&inner, 32, bytes));
    FOR_EACH_PIXEL(outer, x, y) {
        for (int c = 0; c < 32; c++)
            image_at(&outer, x, y)[c] += image_at(trunk, x + 2, y + 2)[c];
    }
    return outer;
}

static image corrections_of(const scene *it) {
    const imf_data_file *file =
        imf_data_find("networks/%s.f16", it->noise ? "denoise" : "demosaic");
    const uint8_t *bytes = (const uint8_t *)file->bytes;
    image cells = image_create((it->info->width - it->left + 1) / 2 + 2 * (REACH - 1),
                               (it->info->height - it->top + 1) / 2 + 2 * (REACH - 1), 16);
    FOR_EACH_PIXEL(cells, x, y) {
        describe_cell(it, x - (REACH - 1), y - (REACH - 1), image_at(&cells, x, y));
    }
    cells = replace(cells, convolved(&cells, 32, &bytes));
    for (int pair = 0; pair < 6; pair++)
        cells = replace(cells, after_pair(&cells, &bytes));
    cells = replace(cells, convolved(&cells, 12, &bytes));
    REQUIRE(bytes == (const uint8_t *)file->bytes + file->size, "%s has weights left", file->path);
    return cells;
}

image reference_learned(const imf_raw_info *info, const image *mosaic, const reference_noise *noise,
                        const imf_vignette *vignette) {
    scene it = {info, mosaic, noise, vignette, pedestal_for(noise)};
    for (int site = 0; site < 4; site++)
        if (info->pattern[site / 2][site % 2] == 0)
            it.left = -(site % 2), it.top = -(site / 2);
    image corrections = corrections_of(&it);
    const image out = image_create(info->width, info->height, 3);
    FOR_EACH_PIXEL(out, x, y) {
        const int column = (x - it.left) / 2, row = (y - it.top) / 2;
        const int site = (y - it.top) % 2 * 2 + (x - it.left) % 2;
        const double green = (site_at(&it, column, row, 1) + site_at(&it, column, row, 2)) / 2;
        double *pixel = image_at(&out, x, y);
        pixel[0] = site_at(&it, column, row, 0), pixel[2] = site_at(&it, column, row, 3);
        pixel[1] = site % 3 ? site_at(&it, column, row, site) : green;
        for (int c = 0; c < 3; c++) {
            if (noise || c != (site + 1) / 2)
                pixel[c] += image_at(&corrections, column, row)[4 * c + site];
            pixel[c] = light_of(&it, pixel[c]);
        }
    }
    image_free(&corrections);
    return out;
}
