#include "pipeline/sar/detect/detect.h"

#include <math.h>

#include "pipeline/core/words.h"

enum { VIEWABLE_SIDE = 4096 };

static bool parse_looks(const char *text, int looks[2]) {
    double n[2];
    const int count = imf_parse_numbers(text, ',', n, 2);
    for (int axis = 0; axis < 2; axis++) {
        const double given = count > 0 ? n[IMF_MIN(axis, count - 1)] : 0;
        looks[axis] = given >= 1 && given <= 1024 && given == floor(given) ? (int)given : 0;
    }
    return looks[0] && looks[1];
}

static imf_status check_looks(const char *text, imf_error *error) {
    int looks[2];
    if (parse_looks(text, looks))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "expected one or two whole numbers up to 1024, as in 2,4");
}

const imf_param imf_detect_params[] = {
    {"looks", IMF_PARAM_TEXT, "N|NX,NY", "1", .check = check_looks,
     .help = "Average the power of this many pixels along x and y into one, for less speckle. "
             "Complex outputs keep every pixel. By default a picture of an automatic grid gets as "
             "many as bring it within 4096 pixels."},
    {"dynamic-range", IMF_PARAM_REAL, "DB", .low = 1, .high = 300,
     .help = "The decibels from a picture's black to its white. By default 30 to 60, to suit the "
             "scene."},
    {"white-db", IMF_PARAM_REAL, "DB", .low = -400, .high = 400,
     .help =
         "The level shown as white, where a unit target is 0. By default the brightest pixel's, "
         "or without --dynamic-range up to 30 less if it stands far above the rest."},
    {0},
};

static imf_product product_of(const imf_grid *layout, int looks_x, int looks_y) {
    imf_product product = {false, {looks_x, looks_y}, {layout->x, layout->y, layout->z}};
    if (layout->voxels) {
        product.axes[0] = layout->y;
        product.axes[1] = layout->x;
    }
    for (int i = 0; i < 2; i++) {
        const imf_axis axis = product.axes[i];
        const int looks = product.looks[i];
        product.axes[i] = (imf_axis){axis.first + axis.step * (looks - 1) / 2, axis.step * looks,
                                     axis.count / (size_t)looks};
    }
    return product;
}

void imf_products_lay_out(const imform_options *options, const imf_grid *layout, bool automatic,
                          imf_product products[IMF_PRODUCT_COUNT]) {
    int looks[2] = {1, 1};
    parse_looks(imf_option_text(options, "looks"), looks);
    products[IMF_COMPLEX_VALUES] = product_of(layout, 1, 1);
    products[IMF_MAGNITUDES] = products[IMF_LEVELS] =
        product_of(layout, IMF_MAX(looks[0], 1), IMF_MAX(looks[1], 1));
    if (!automatic || imf_option_given(options, "looks"))
        return;
    /* The picture's pixels are square, even if the grid's are not. */
    const imf_axis axes[2] = {layout->x, layout->y};
    const double coarser = fmax(axes[0].step, axes[1].step);
    const double longest =
        fmax(axes[0].step * (double)axes[0].count, axes[1].step * (double)axes[1].count);
    const double side = coarser * ceil(longest / coarser / VIEWABLE_SIDE - 1e-9);
    for (int i = 0; i < 2; i++)
        looks[i] = (int)fmin(ceil(side / axes[i].step - 1e-6), (double)axes[i].count);
    products[IMF_LEVELS] = product_of(layout, looks[0], looks[1]);
}

imf_status imf_detect_check(const imform_options *options, const imf_grid *layout,
                            imf_error *error) {
    int looks[2] = {1, 1};
    parse_looks(imf_option_text(options, "looks"), looks);
    if ((size_t)looks[0] <= layout->x.count && (size_t)looks[1] <= layout->y.count)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "--looks %s: the grid has only %zu x %zu pixels; use fewer",
                    imf_option_text(options, "looks"), layout->x.count, layout->y.count);
}

/* The decibels that this share of the pixels that are not zero do not pass. */
static double quantile_db(const size_t *histogram, double share) {
    size_t total = 0, below = 0;
    for (size_t level = 1; level < IMF_LEVEL_COUNT; level++)
        total += histogram[level];
    for (size_t level = 1; level < IMF_LEVEL_COUNT; level++) {
        below += histogram[level];
        if (below > 0 && (double)below >= share * (double)total)
            return imf_level_db(level);
    }
    return 0;
}

/* The automatic range is rounded to whole decibels, so that devices seldom choose differently. */
imf_display imf_choose_display(const imform_options *options, const size_t *histogram) {
    const bool ranged = imf_option_given(options, "dynamic-range");
    double white = quantile_db(histogram, 1);
    if (imf_option_given(options, "white-db"))
        white = imf_option_real(options, "white-db");
    else if (!ranged)
        white -= round(IMF_CLAMP(white - quantile_db(histogram, 0.999) - 30, 0, 30));
    const double range = ranged ? imf_option_real(options, "dynamic-range")
                                : round(IMF_CLAMP(white - quantile_db(histogram, 0.05), 30, 60));
    return (imf_display){white - range, white};
}
