#include <math.h>
#include <stdlib.h>

#include "tests/parity/raw/reference_demosaic.h"

/* The channels of the working image. Those of an axis are followed by the column's. */
enum {
    SAMPLE,
    AXIS_DIFFERENCE,
    CHANGE = AXIS_DIFFERENCE + 2,
    SHARE = CHANGE + 2, /* one for each direction */
    SMOOTH = SHARE + 4,
    PLAIN,
    OWN,
    GREEN_BY_OWN,
    OWN_BY_OWN,
    COLOUR_ENERGY,
    DETAIL_ENERGY,
    COLOURFULNESS,
    ROUGH_GREEN,
    GREEN,
    GG,
    GC,
    CC,
    VIVID,
    SLOPE,
    RED,
    BLUE,
    RED_SLOPE,
    BLUE_SLOPE,
    CHANNELS
};

static const int STEPS[4][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};

typedef struct {
    const image *work;
    double *own; /* the pixel's channels */
    int x, y, colour;
} place;

static double get(place p, int channel, int dx, int dy) {
    return reference_at(p.work, p.x + dx, p.y + dy, channel);
}

/* Seven taps along an axis. */
static double filter(place p, int channel, int axis, const double taps[7]) {
    double sum = 0;
    for (int i = -3; i <= 3; i++)
        if (taps[i + 3] != 0)
            sum += taps[i + 3] * get(p, channel, i * !axis, i * axis);
    return sum;
}

static const double SIDES[7] = {0, 0, 0.5, 0, 0.5}, SLANT[7] = {0, 0, -1, 0, 1},
                    WIDE_SLANT[7] = {0, -0.5, 0, 0, 0, 0.5}, CURVE[7] = {0, -0.5, 0, 1, 0, -0.5},
                    SIDES_CURVE[7] = {-0.25, 0, 0.25, 0, 0.25, 0, -0.25};

static double window(place p, int channel) {
    double sum = 0;
    for (int i = 0; i < 9; i++)
        sum += get(p, channel, i % 3 * 2 - 2, i / 3 * 2 - 2);
    return sum;
}

static double fade(place p, double middle) {
    return 1 - middle / (p.own[COLOURFULNESS] + middle);
}

static void find_differences(place p) {
    for (int axis = 0; axis < 2; axis++) {
        const double other = filter(p, SAMPLE, axis, SIDES) + filter(p, SAMPLE, axis, CURVE) / 2;
        p.own[AXIS_DIFFERENCE + axis] = (p.colour == 1 ? -1 : 1) * (other - p.own[SAMPLE]);
    }
}

static void find_changes(place p) {
    for (int axis = 0; axis < 2; axis++)
        p.own[CHANGE + axis] = fabs(filter(p, AXIS_DIFFERENCE + axis, axis, SLANT)) +
                               0.26 * fabs(filter(p, SAMPLE, axis, SLANT));
}

static void find_shares(place p) {
    static const double lengthwise[5] = {0.4, 1, 1, 1, 0.4}, crosswise[3] = {0.65, 1, 0.65};
    double total = 0;
    for (int d = 0; d < 4; d++) {
        const int dx = STEPS[d][0], dy = STEPS[d][1];
        double sum = 1e-3;
        for (int along = 0; along < 5; along++)
            for (int aside = -1; aside <= 1; aside++)
                sum += lengthwise[along] * crosswise[aside + 1] *
                       get(p, CHANGE + d / 2, along * dx + aside * dy, along * dy + aside * dx);
        total += p.own[SHARE + d] = 1 / (sum * sum);
    }
    for (int d = 0; d < 4; d++)
        p.own[SHARE + d] /= total;
}

static void find_estimates(place p) {
    for (int d = 0; d < 4; d++) {
        const int dx = STEPS[d][0], dy = STEPS[d][1], axis = d / 2;
        const double share = p.own[SHARE + d];
        const double own = filter(p, SAMPLE, axis, CURVE);
        const double green = filter(p, SAMPLE, axis, SIDES_CURVE);
        p.own[SMOOTH] += share * (0.55 * get(p, AXIS_DIFFERENCE + axis, dx, dy) +
                                  0.45 * get(p, AXIS_DIFFERENCE + axis, 2 * dx, 2 * dy));
        p.own[PLAIN] += share * (filter(p, SAMPLE, axis, SIDES) + 0.16 * green);
        p.own[OWN] += share * own;
        p.own[GREEN_BY_OWN] += share * green * own;
        p.own[OWN_BY_OWN] += share * own * own;
    }
}

static void find_energies(place p) {
    p.own[COLOUR_ENERGY] = 0.003 * pow(p.own[SMOOTH], 2);
    for (int axis = 0; axis < 2; axis++) {
        p.own[COLOUR_ENERGY] += pow(filter(p, SMOOTH, axis, WIDE_SLANT), 2);
        p.own[DETAIL_ENERGY] +=
            pow(p.own[SAMPLE] + p.own[SMOOTH] - filter(p, SAMPLE, axis, SIDES), 2);
    }
}

static void find_rough_green(place p) {
    p.own[COLOURFULNESS] = pow(window(p, COLOUR_ENERGY) / (window(p, DETAIL_ENERGY) + 1e-5), 2);
    const double slope = (window(p, GREEN_BY_OWN) + 1.2e-3) / (window(p, OWN_BY_OWN) + 1.2e-3);
    const double fitted = p.own[PLAIN] + 0.96 * IMF_CLAMP(slope, 0, 2) * p.own[OWN];
    const double share = 0.35 * fade(p, 0.0022);
    p.own[ROUGH_GREEN] = share * fitted + (1 - share) * (p.own[SAMPLE] + p.own[SMOOTH]);
}

static void find_green(place p) {
    double guess = p.own[SAMPLE];
    for (int d = 0; d < 4; d++) {
        const int dx = 2 * STEPS[d][0], dy = 2 * STEPS[d][1];
        guess += p.own[SHARE + d] * (get(p, ROUGH_GREEN, dx, dy) - get(p, SAMPLE, dx, dy));
    }
    const double share = 0.78 - 1.38 * fade(p, 0.039);
    p.own[GREEN] = share * guess + (1 - share) * p.own[ROUGH_GREEN];
    for (int axis = 0; axis < 2; axis++) {
        const double g = filter(p, ROUGH_GREEN, axis, CURVE), c = filter(p, SAMPLE, axis, CURVE);
        p.own[GG] += g * g, p.own[GC] += g * c, p.own[CC] += c * c;
    }
}

static void find_slope(place p) {
    const double prior = 0.012 * (window(p, GG) + window(p, CC)) + 4e-5;
    const double slope = (window(p, GC) + prior) / (window(p, GG) + prior);
    p.own[VIVID] = fade(p, 0.0008);
    p.own[SLOPE] = 1 - p.own[VIVID] + p.own[VIVID] * 0.82 * IMF_CLAMP(slope, 0, 2);
}

static double roughness(place p, int dy) {
    const double a = get(p, GREEN, 1, dy), b = get(p, GREEN, -1, -dy);
    return 0.053 + fabs(a - get(p, SAMPLE, 1, dy) - b + get(p, SAMPLE, -1, -dy)) +
           fabs(a + b - 2 * p.own[GREEN]);
}

static void find_opposite(place p) {
    const double falling = roughness(p, 1), rising = roughness(p, -1);
    const double lean = 0.465 * (rising - falling) / (rising + falling);
    const double far = 0.032 - 0.057 * p.own[VIVID];
    double slope = 0;
    for (int i = 0; i < 4; i++)
        slope += get(p, SLOPE, i % 2 * 2 - 1, i / 2 * 2 - 1) / 4;
    double value = slope * p.own[GREEN];
    for (int dy = -3; dy <= 3; dy += 2)
        for (int dx = -3; dx <= 3; dx += 2)
            if (abs(dx * dy) < 9)
                value += (abs(dx * dy) == 3 ? far : 0.25 - 2 * far + dx * dy * lean) *
                         (get(p, SAMPLE, dx, dy) - slope * get(p, GREEN, dx, dy));
    const int blue = p.colour / 2;
    p.own[RED + blue] = p.own[SAMPLE], p.own[RED_SLOPE + blue] = p.own[SLOPE];
    p.own[BLUE - blue] = value, p.own[BLUE_SLOPE - blue] = slope;
}

static double cross_mean(place p, int channel) {
    return (filter(p, channel, 0, SIDES) + filter(p, channel, 1, SIDES)) / 2;
}

static double colour_at_green(place p, int blue, bool in_row) {
    const double even = 0.5 + 0.9 * (cross_mean(p, SHARE) + cross_mean(p, SHARE + 1) - 0.5);
    const double row = even + (in_row ? 0.6 : -0.6) * even * (1 - even);
    const double far = 0.21 - 0.312 * cross_mean(p, VIVID);
    const double taps[7] = {far, 0, 0.5 - far, 0, 0.5 - far, 0, far};
    const double slope = cross_mean(p, RED_SLOPE + blue);
    double value = slope * p.own[SAMPLE];
    for (int axis = 0; axis < 2; axis++)
        value += (axis ? 1 - row : row) *
                 (filter(p, RED + blue, axis, taps) - slope * filter(p, GREEN, axis, taps));
    return value;
}

image reference_best(const imf_raw_info *info, const image *mosaic) {
    static void (*const steps[])(place) = {find_differences, find_changes,  find_shares,
                                           find_estimates,   find_energies, find_rough_green,
                                           find_green,       find_slope,    find_opposite};
    image work = image_create(mosaic->width, mosaic->height, CHANNELS);
    FOR_EACH_PIXEL(work, x, y) {
        image_at(&work, x, y)[SAMPLE] = *image_at(mosaic, x, y);
    }
    for (size_t i = 0; i < IMF_COUNT(steps); i++) {
        FOR_EACH_PIXEL(work, x, y) {
            const place p = {&work, image_at(&work, x, y), x, y, reference_colour_at(info, x, y)};
            if (i < 2 || p.colour != 1)
                steps[i](p);
        }
    }
    const image out = image_create(mosaic->width, mosaic->height, 3);
    FOR_EACH_PIXEL(out, x, y) {
        const place p = {&work, image_at(&work, x, y), x, y, reference_colour_at(info, x, y)};
        double *rgb = image_at(&out, x, y);
        rgb[1] = p.own[p.colour == 1 ? SAMPLE : GREEN];
        for (int c = 0; c < 3; c += 2)
            rgb[c] = p.colour == 1
                         ? colour_at_green(p, c / 2, reference_colour_at(info, x + 1, y) == c)
                         : p.own[RED + c / 2];
    }
    image_free(&work);
    return out;
}
