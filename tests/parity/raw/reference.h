/* The camera stages in plain float64, on whole images. It shares no code with the kernels. */
#ifndef IMF_TESTS_PARITY_RAW_REFERENCE_H
#define IMF_TESTS_PARITY_RAW_REFERENCE_H

#include "tests/parity/raw/shot.h"

/* These images reach so far beyond the frame on every side. A multiple of any pattern's side. */
enum { REFERENCE_BORDER = 24 };

typedef image reference_demosaic_fn(const imf_raw_info *info, const image *mosaic);
reference_demosaic_fn reference_bilinear, reference_malvar, reference_gbtf;

image reference_linearize(const shot *made, const double gains[4]);
/* The same, but cut off at `clip` instead of 1. */
image reference_linearize_to(const shot *made, const double gains[4], double clip);
/* Gives each colour's clipping level, the least of which is 1, and returns the highest. */
double reference_clipping(const imf_raw_info *info, const double gains[4], double levels[4]);
image reference_highlights(const image *camera, const double levels[4]);
/* Of the rims of highlights, and optionally of hot and dead pixels. */
image reference_repair(const imf_raw_info *info, const image *mosaic, bool hot_pixels);
image reference_color(const image *camera, const imf_colour_solution *colour, double stops);
/* `white` is where the standard look reaches 1, or 0 for no look. */
image reference_tone(const image *linear, imf_colour_space space, double white);
image reference_sharpen(const image *rgb, double amount, double radius, double threshold);

typedef struct {
    double shot, read, gains[4];
} reference_noise;

image reference_denoise(const image *camera, const reference_noise *noise);
/* Makes `area` of an image that has no border into one of the given size. `warp` may be NULL. */
image reference_geometry(const image *frame, const imf_warp *warp, imf_rect area, int width,
                         int height);

/* The gain at a place, in fractions of the active area. */
double reference_vignette(const imf_vignette *vignette, const imf_raw_info *info, double u,
                          double v);

/* Cuts the default crop out of one of those images, and turns it as EXIF's orientation says. */
image reference_picture(const image *bordered, imf_rect crop, int orientation);

/* A value near the image, or else the nearest in it. */
static inline double reference_at(const image *picture, int x, int y, int channel) {
    return image_at(picture, IMF_CLAMP(x, 0, picture->width - 1),
                    IMF_CLAMP(y, 0, picture->height - 1))[channel];
}

/* The colour at a position of a bordered mosaic. */
static inline int reference_colour_at(const imf_raw_info *info, int x, int y) {
    return info->pattern[(y + REFERENCE_BORDER) % info->pattern_height]
                        [(x + REFERENCE_BORDER) % info->pattern_width];
}

// NOLINTBEGIN(bugprone-macro-parentheses): x and y are declared here
#define FOR_EACH_PIXEL(picture, x, y)                                                              \
    for (int y = 0; (y) < (picture).height; (y)++)                                                 \
        for (int x = 0; (x) < (picture).width; (x)++)
// NOLINTEND(bugprone-macro-parentheses)

#endif
