#include "tests/parity/raw/reference.h"

#include <math.h>
#include <stdlib.h>

/* The frame's position that a bordered image's position shows. */
static int origin_of(int position, int size, int period) {
    position -= REFERENCE_BORDER;
    while (size > 1 && (position < 0 || position >= size)) {
        if (period > 2)
            position += position < 0 ? period : -period;
        else
            position = position < 0 ? -position : 2 * (size - 1) - position;
    }
    return size > 1 ? position : 0;
}

double reference_clipping(const imf_raw_info *info, const double gains[4], double levels[4]) {
    double least = gains[0], highest = 1;
    for (int colour = 1; colour < info->colours; colour++)
        least = fmin(least, gains[colour]);
    for (int colour = 0; colour < info->colours; colour++) {
        levels[colour] = gains[colour] / least;
        highest = fmax(highest, levels[colour]);
    }
    return highest;
}

image reference_linearize(const shot *made, const double gains[4]) {
    return reference_linearize_to(made, gains, 1);
}

image reference_linearize_to(const shot *made, const double gains[4], double clip) {
    const imf_raw_info *info = &made->frame.info;
    const image out = image_create(info->width + 2 * REFERENCE_BORDER,
                                   info->height + 2 * REFERENCE_BORDER, imf_raw_channels(info));
    double levels[4] = {0};
    reference_clipping(info, gains, levels);
    FOR_EACH_PIXEL(out, x, y) {
        const int column = origin_of(x, info->width, info->pattern_width);
        const int row = origin_of(y, info->height, info->pattern_height);
        for (int channel = 0; channel < out.channels; channel++) {
            const double black = imf_raw_black_at(info, column, row, channel);
            const double gain = levels[imf_raw_colour_at(info, column, row, channel)];
            const double level =
                (shot_get(made, column, row, channel) - black) / (info->white - black);
            image_at(&out, x, y)[channel] = fmin(level * gain, clip);
        }
    }
    return out;
}

/* How far the site at (x + dx, y + dy) stands above its colour's sites two away from (x, y). */
static double rise_of(const imf_raw_info *info, const image *mosaic, int x, int y, int dx, int dy) {
    double sum = 0, count = 0;
    for (int v = -2; v <= 2; v++) {
        for (int u = -2; u <= 2; u++) {
            if ((abs(u) == 2 || abs(v) == 2) && reference_colour_at(info, x + u, y + v) ==
                                                    reference_colour_at(info, x + dx, y + dy)) {
                sum += reference_at(mosaic, x + u, y + v, 0);
                count++;
            }
        }
    }
    return count ? reference_at(mosaic, x + dx, y + dy, 0) - sum / count : 0;
}

static bool is_other_site(const imf_raw_info *info, int x, int y, int dx, int dy) {
    return origin_of(x, info->width, info->pattern_width) !=
               origin_of(x + dx, info->width, info->pattern_width) ||
           origin_of(y, info->height, info->pattern_height) !=
               origin_of(y + dy, info->height, info->pattern_height);
}

static double repaired(const imf_raw_info *info, const image *mosaic, int x, int y) {
    const double value = reference_at(mosaic, x, y, 0);
    const int reach = IMF_MAX(info->pattern_width, 2);
    double highest = 0, lowest = INFINITY, sum = 0, count = 0;
    for (int dy = -reach; dy <= reach; dy++) {
        for (int dx = -reach; dx <= reach; dx++) {
            const bool near = abs(dx) <= 2 && abs(dy) <= 2;
            const bool repeat = dx * dy == 0 && abs(dx + dy) == reach;
            if ((!near && !repeat) ||
                reference_colour_at(info, x + dx, y + dy) != reference_colour_at(info, x, y) ||
                !is_other_site(info, x, y, dx, dy))
                continue;
            highest = fmax(highest, reference_at(mosaic, x + dx, y + dy, 0));
            lowest = fmin(lowest, reference_at(mosaic, x + dx, y + dy, 0));
            sum += near * reference_at(mosaic, x + dx, y + dy, 0);
            count += near;
        }
    }
    if ((value <= highest && fmax(value, 0) >= lowest) || count == 0)
        return value;
    const double rise = (rise_of(info, mosaic, x, y, 1, 0) + rise_of(info, mosaic, x, y, -1, 0) +
                         rise_of(info, mosaic, x, y, 0, 1) + rise_of(info, mosaic, x, y, 0, -1)) /
                        4;
    const double over_bar =
        value > highest ? (value - highest) / (0.02 + highest / 2 + 12 * fmax(rise, 0))
                        : (lowest - fmax(value, 0)) / (0.008 + lowest / 2 + 4 * fmax(-rise, 0));
    const double share = fmin(fmax((over_bar - 1) / 0.25, 0), 1);
    return (1 - share) * value + share * sum / count;
}

static double between(double value, double from, double to) {
    return fmin(fmax((value - from) / (to - from), 0), 1);
}

/* How far the site is on the rim of a white highlight, from 0 to 1. */
static double rim_share(const imf_raw_info *info, const image *mosaic, int x, int y) {
    double brightest[4] = {NAN, NAN, NAN, NAN}, whiteness = 1, lowest = 1;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            const int colour = reference_colour_at(info, x + dx, y + dy);
            brightest[colour] = fmax(brightest[colour], reference_at(mosaic, x + dx, y + dy, 0));
            if (abs(dx + dy) == 1)
                lowest = fmin(lowest, reference_at(mosaic, x + 2 * dx, y + 2 * dy, 0));
        }
    }
    for (int colour = 0; colour < 4; colour++)
        if (colour != reference_colour_at(info, x, y))
            whiteness = fmin(whiteness, brightest[colour]);
    return between(whiteness, 0.8, 0.95) * between(lowest, 0.8, 0.5);
}

image reference_repair(const imf_raw_info *info, const image *mosaic, bool hot_pixels) {
    const image out = image_create(mosaic->width, mosaic->height, 1);
    FOR_EACH_PIXEL(out, x, y) {
        const double value = hot_pixels ? repaired(info, mosaic, x, y) : *image_at(mosaic, x, y);
        *image_at(&out, x, y) = value - rim_share(info, mosaic, x, y) * fmax(value - 1.02, 0);
    }
    return out;
}

static void rebuild(const double *in, const double levels[4], int count, double *out) {
    double second = 0, top = 1;
    for (int c = 0; c < count; c++) {
        double others = 0;
        for (int other = 0; other < count; other++) {
            if (other == c)
                continue;
            others += in[other] / (count - 1);
            second = fmax(second, fmin(in[c] / levels[c], in[other] / levels[other]));
        }
        out[c] = in[c] +
                 between(in[c] / levels[c], 0.65, 0.95) * fmax(others - fmax(in[c], levels[c]), 0);
        top = fmax(top, out[c]);
    }
    for (int c = 0; c < count; c++)
        out[c] += between(second, 0.75, 0.97) * (top - fmax(out[c], 1));
}

image reference_highlights(const image *camera, const double levels[4]) {
    const image out = image_create(camera->width, camera->height, camera->channels);
    FOR_EACH_PIXEL(out, x, y) {
        rebuild(image_at(camera, x, y), levels, out.channels, image_at(&out, x, y));
    }
    return out;
}

image reference_color(const image *camera, const imf_colour_solution *colour, double stops) {
    const image out = image_create(camera->width, camera->height, 3);
    FOR_EACH_PIXEL(out, x, y) {
        for (int row = 0; row < 3; row++)
            for (int in = 0; in < camera->channels; in++)
                image_at(&out, x, y)[row] += pow(2, stops) * image_at(camera, x, y)[in] *
                                             (camera->channels == 1 ? 1 : colour->matrix[row][in]);
    }
    return out;
}

/* As the standards give them. */
static double encode(double linear, imf_colour_space space) {
    switch (space) {
    case IMF_SPACE_ADOBE:
        return pow(linear, 1 / 2.19921875);
    case IMF_SPACE_REC2020:
        return linear < 0.0180539685 ? 4.5 * linear
                                     : 1.0992968268 * pow(linear, 0.45) - 0.0992968268;
    case IMF_SPACE_PROPHOTO:
        return linear < 0.001953125 ? 16 * linear : pow(linear, 1 / 1.8);
    default:
        return linear <= 0.0031308 ? 12.92 * linear : 1.055 * pow(linear, 1 / 2.4) - 0.055;
    }
}

static double look_curve(double x, double white) {
    const double straight = white > 2 ? 0.12 - 0.24 / white : 0;
    const double at_grey = (0.34 - straight * 0.18 / white) / (1 - straight);
    const double falling_at_grey =
        0.18 * (0.18 + 0.037) * (1 - at_grey) / at_grey / (1 - 0.18 / white);
    const double rising = x * (x + 0.037);
    const double falling = (1 - x / white) * (0.047 + (falling_at_grey - 0.047) * x / 0.18);
    return (1 - straight) * rising / (rising + falling) + straight * x / white;
}

static void look(const double *in, imf_colour_space space, double white, double *out) {
    const double high = fmax(fmax(in[0], in[1]), in[2]);
    const double low = fmax(fmin(fmin(in[0], in[1]), in[2]), 0);
    if (high <= 0)
        return;
    const double lifted = look_curve(high, white), top = encode(fmin(lifted, 1), space);
    const double chroma = (1 + 0.25 * low / high) / (1 + pow(low + 0.35 * high, 3) / high);
    for (int c = 0; c < 3; c++)
        out[c] = top - chroma * (top - encode(between(in[c] / high * lifted, 0, 1), space));
}

image reference_tone(const image *linear, imf_colour_space space, double white) {
    const image out = image_create(linear->width, linear->height, 3);
    FOR_EACH_PIXEL(out, x, y) {
        const double *in = image_at(linear, x, y);
        if (white > 0)
            look(in, space, white, image_at(&out, x, y));
        for (int c = 0; c < 3 && white == 0; c++)
            image_at(&out, x, y)[c] = encode(between(in[c], 0, 1), space);
    }
    return out;
}

static double luma_at(const image *rgb, int x, int y) {
    return 0.2126 * reference_at(rgb, x, y, 0) + 0.7152 * reference_at(rgb, x, y, 1) +
           0.0722 * reference_at(rgb, x, y, 2);
}

image reference_sharpen(const image *rgb, double amount, double radius, double threshold) {
    const image out = image_create(rgb->width, rgb->height, 3);
    const int reach = (int)(2.4 * radius + 0.5);
    FOR_EACH_PIXEL(out, x, y) {
        double sum = 0, weights = 0;
        for (int dy = -reach; dy <= reach; dy++) {
            for (int dx = -reach; dx <= reach; dx++) {
                const double weight = exp(-(dx * dx + dy * dy) / (2 * radius * radius));
                sum += weight * luma_at(rgb, x + dx, y + dy);
                weights += weight;
            }
        }
        const double detail = luma_at(rgb, x, y) - sum / weights;
        for (int channel = 0; channel < 3; channel++)
            image_at(&out, x, y)[channel] =
                image_at(rgb, x, y)[channel] +
                amount * copysign(fmax(fabs(detail) - threshold, 0), detail);
    }
    return out;
}

image reference_picture(const image *bordered, imf_rect crop, int orientation) {
    /* EXIF names the side of the picture on which the stored row 0 lies, and then column 0. */
    static const char *const sides[] = {"TL", "TR", "BR", "BL", "LT", "RT", "RB", "LB"};
    const char *side = sides[orientation - 1];
    const bool upright = strchr("TB", side[0]);
    const image out = image_create(upright ? crop.width : crop.height,
                                   upright ? crop.height : crop.width, bordered->channels);
    FOR_EACH_PIXEL(out, x, y) {
        int stored[2];
        for (int i = 0; i < 2; i++)
            stored[i] = side[i] == 'T'   ? y
                        : side[i] == 'B' ? out.height - 1 - y
                        : side[i] == 'L' ? x
                                         : out.width - 1 - x;
        memcpy(image_at(&out, x, y),
               image_at(bordered, REFERENCE_BORDER + crop.x + stored[1],
                        REFERENCE_BORDER + crop.y + stored[0]),
               out.channels * sizeof(double));
    }
    return out;
}
