#include <math.h>
#include <stdlib.h>

#include "tests/parity/raw/reference.h"

enum { GREEN = 1 };

image reference_bilinear(const imf_raw_info *info, const image *mosaic) {
    const image out = image_create(mosaic->width, mosaic->height, 3);
    FOR_EACH_PIXEL(out, x, y) {
        double sum[3] = {0}, count[3] = {0};
        for (int i = 0; i < 9; i++) {
            const int colour = reference_colour_at(info, x + i % 3 - 1, y + i / 3 - 1);
            sum[colour] += reference_at(mosaic, x + i % 3 - 1, y + i / 3 - 1, 0);
            count[colour]++;
        }
        for (int colour = 0; colour < 3; colour++)
            image_at(&out, x, y)[colour] = sum[colour] / count[colour];
        image_at(&out, x, y)[reference_colour_at(info, x, y)] = *image_at(mosaic, x, y);
    }
    return out;
}

static double filter(const image *mosaic, int x, int y, const double eighths[5][5], bool turned) {
    double sum = 0;
    for (int v = 0; v < 5; v++)
        for (int u = 0; u < 5; u++)
            sum += (turned ? eighths[u][v] : eighths[v][u]) *
                   reference_at(mosaic, x + u - 2, y + v - 2, 0);
    return sum / 8;
}

image reference_malvar(const imf_raw_info *info, const image *mosaic) {
    static const double green[5][5] = {
        {0, 0, -1}, {0, 0, 2}, {-1, 2, 4, 2, -1}, {0, 0, 2}, {0, 0, -1}};
    static const double in_row[5][5] = {
        {0, 0, 0.5}, {0, -1, 0, -1}, {-1, 4, 5, 4, -1}, {0, -1, 0, -1}, {0, 0, 0.5}};
    static const double across[5][5] = {
        {0, 0, -1.5}, {0, 2, 0, 2}, {-1.5, 0, 6, 0, -1.5}, {0, 2, 0, 2}, {0, 0, -1.5}};
    const image out = image_create(mosaic->width, mosaic->height, 3);
    FOR_EACH_PIXEL(out, x, y) {
        const int own = reference_colour_at(info, x, y),
                  beside = reference_colour_at(info, x + 1, y);
        for (int colour = 0; colour < 3; colour++)
            image_at(&out, x, y)[colour] = colour == own     ? *image_at(mosaic, x, y)
                                           : colour == GREEN ? filter(mosaic, x, y, green, false)
                                           : own == GREEN
                                               ? filter(mosaic, x, y, in_row, colour != beside)
                                               : filter(mosaic, x, y, across, false);
    }
    return out;
}

/* Green minus the other colour of the row (channel 0) and of the column (channel 1). */
static image axis_differences(const imf_raw_info *info, const image *mosaic) {
    const image out = image_create(mosaic->width, mosaic->height, 2);
    FOR_EACH_PIXEL(out, x, y) {
        for (int axis = 0; axis < 2; axis++) {
            double line[5];
            for (int i = -2; i <= 2; i++)
                line[i + 2] = reference_at(mosaic, x + i * !axis, y + i * axis, 0);
            const double missing = (line[1] + line[3]) / 2 + (2 * line[2] - line[0] - line[4]) / 4;
            image_at(&out, x, y)[axis] =
                reference_colour_at(info, x, y) == GREEN ? line[2] - missing : missing - line[2];
        }
    }
    return out;
}

static double blended_difference(const image *differences, int x, int y) {
    static const int directions[4][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    static const double taps[3] = {0.56, 0.35, 0.09};
    double sum = 0, weights = 0;
    for (int d = 0; d < 4; d++) {
        const int dx = directions[d][0], dy = directions[d][1], axis = dy != 0;
        double change = 1e-4, mean = 0;
        for (int i = 0; i < 15; i++) {
            const int along = i / 3, aside = i % 3 - 1;
            const int u = x + along * dx + aside * dy, v = y + along * dy + aside * dx;
            change += fabs(reference_at(differences, u + dx, v + dy, axis) -
                           reference_at(differences, u - dx, v - dy, axis));
        }
        for (int i = 0; i < 3; i++)
            mean += taps[i] * reference_at(differences, x + i * dx, y + i * dy, axis);
        sum += mean / (change * change);
        weights += 1 / (change * change);
    }
    return sum / weights;
}

static double green_minus(const image *rgb, int x, int y, int colour) {
    return reference_at(rgb, x, y, GREEN) - reference_at(rgb, x, y, colour);
}

static double opposite_difference(const image *rgb, int x, int y, int colour) {
    double sum = 0;
    for (int dy = -3; dy <= 3; dy += 2)
        for (int dx = -3; dx <= 3; dx += 2)
            if (abs(dx * dy) < 9)
                sum += (abs(dx * dy) == 1 ? 10 : -1) * green_minus(rgb, x + dx, y + dy, colour);
    return sum / 32;
}

image reference_gbtf(const imf_raw_info *info, const image *mosaic) {
    const image out = image_create(mosaic->width, mosaic->height, 3);
    image differences = axis_differences(info, mosaic);
    FOR_EACH_PIXEL(out, x, y) {
        const int own = reference_colour_at(info, x, y);
        double *pixel = image_at(&out, x, y);
        pixel[own] = *image_at(mosaic, x, y);
        if (own != GREEN)
            pixel[GREEN] = pixel[own] + blended_difference(&differences, x, y);
    }
    FOR_EACH_PIXEL(out, x, y) {
        const int other = 2 - reference_colour_at(info, x, y);
        double *pixel = image_at(&out, x, y);
        if (other != GREEN)
            pixel[other] = pixel[GREEN] - opposite_difference(&out, x, y, other);
    }
    FOR_EACH_PIXEL(out, x, y) {
        double *pixel = image_at(&out, x, y);
        for (int c = 0; c < 3 && reference_colour_at(info, x, y) == GREEN; c += 2)
            pixel[c] =
                pixel[GREEN] - (green_minus(&out, x - 1, y, c) + green_minus(&out, x + 1, y, c) +
                                green_minus(&out, x, y - 1, c) + green_minus(&out, x, y + 1, c)) /
                                   4;
    }
    image_free(&differences);
    return out;
}
