#include "kernels/raw/geometry/geometry.h"

#include <math.h>

#include "io/camera/raw_info.h"
#include "pipeline/core/words.h"
#include "pipeline/raw/stages/stage.h"

static const double MOST_SHRINKING = 128, MOST_ENLARGING = 16;

static bool are_whole(const double *numbers, int count, double least) {
    for (int i = 0; i < count; i++)
        if (numbers[i] < least || numbers[i] > IMF_RAW_MAX_SIDE || numbers[i] != floor(numbers[i]))
            return false;
    return true;
}

static imf_status parse_crop(const char *text, imf_rect *crop, imf_error *error) {
    double n[4];
    if (imf_parse_numbers(text, ',', n, 4) != 4 || !are_whole(n, 2, 0) || !are_whole(n + 2, 2, 1))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "expected left, top, width and height in pixels, such as 100,50,640,480");
    *crop = (imf_rect){(int)n[0], (int)n[1], (int)n[2], (int)n[3]};
    return IMF_OK;
}

/* The factor that `text` asks of a picture of the given size. */
static imf_status parse_resize(const char *text, int width, int height, double *factor,
                               imf_error *error) {
    char digits[32];
    double n[2];
    const size_t length = strlen(text);
    if (length > 1 && length < sizeof digits && text[length - 1] == '%') {
        snprintf(digits, length, "%s", text);
        *factor = imf_parse_numbers(digits, 0, n, 1) == 1 ? n[0] / 100 : 0;
    } else {
        const int count = imf_parse_numbers(text, 'x', n, 2);
        *factor =
            count > 0 && are_whole(n, count, 1) ? fmin(n[0] / width, n[count - 1] / height) : 0;
    }
    return *factor > 0 ? IMF_OK
                       : IMF_FAIL(error, IMF_ERROR_USAGE,
                                  "expected a box such as 1920x1080, a longer side such as 2048, "
                                  "or a scale such as 50%%");
}

static imf_status check_crop(const char *text, imf_error *error) {
    imf_rect crop;
    return parse_crop(text, &crop, error);
}

static imf_status check_resize(const char *text, imf_error *error) {
    double factor;
    return parse_resize(text, 1, 1, &factor, error);
}

static const imf_param params[] = {
    {"crop", IMF_PARAM_TEXT, "X,Y,W,H", .check = check_crop,
     .help = "Keep this rectangle of the picture, counted in its pixels from the top left corner."},
    {"resize", IMF_PARAM_TEXT, "WxH|SIDE|N%", .check = check_resize,
     .help = "Scale the cropped picture in linear light, keeping its proportions: to fit a box, to "
             "a longer side, or by a percentage."},
    {0},
};

static imf_status apply_crop(const imf_raw_setup *setup, imf_rect *area, imf_error *error) {
    const char *text = imf_option_text(setup->options, "crop");
    if (!text)
        return IMF_OK;
    imf_rect crop;
    IMF_TRY(parse_crop(text, &crop, error));
    const int turn = imf_raw_turn(setup);
    const imf_rect picture = imf_rect_turned(*area, turn, *area);
    if (!imf_rect_contains(picture, crop))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--crop %s: reaches beyond the picture, which has %d x %d pixels; choose a "
                        "rectangle inside it",
                        text, picture.width, picture.height);
    *area = imf_rect_unturned(*area, turn, crop);
    return IMF_OK;
}

static imf_status choose_size(const imf_raw_setup *setup, imf_rect area, imf_rect *out,
                              imf_error *error) {
    const char *text = imf_option_text(setup->options, "resize");
    const imf_rect picture = imf_rect_turned(area, imf_raw_turn(setup), area);
    double factor = 1;
    if (text)
        IMF_TRY(parse_resize(text, picture.width, picture.height, &factor, error));
    const double width = fmax(round(factor * area.width), 1);
    const double height = fmax(round(factor * area.height), 1);
    if (factor < 1 / MOST_SHRINKING || factor > MOST_ENLARGING ||
        imf_raw_check_size(width, height, error) != IMF_OK)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--resize %s: is too far from the picture's %d x %d pixels; it can shrink "
                        "%g times, and grow %g times up to the largest size of a raw file",
                        text, picture.width, picture.height, MOST_SHRINKING, MOST_ENLARGING);
    *out = (imf_rect){0, 0, (int)width, (int)height};
    return IMF_OK;
}

/* No lens is so strong, and such a warp would have every tile read most of the frame. */
static bool is_plausible(const imf_warp *warp) {
    bool plausible = fabs(warp->centre_x - 0.5) <= 0.5 && fabs(warp->centre_y - 0.5) <= 0.5;
    for (int plane = 0; plane < warp->planes; plane++) {
        const double *r = warp->radial[plane], *t = warp->tangential[plane];
        plausible &= r[0] >= 0.5 && r[0] <= 2 && fabs(r[1]) + fabs(r[2]) + fabs(r[3]) <= 4 &&
                     fabs(t[0]) + fabs(t[1]) <= 0.25;
    }
    return plausible;
}

static void set_warp(const imf_raw_setup *setup, imf_rect bounds, imf_geometry_constants *k) {
    const imf_raw_opcodes *opcodes = imf_lens_corrections(setup);
    if (!opcodes || opcodes->warp.planes == 0)
        return;
    const imf_warp *warp = &opcodes->warp;
    if (!is_plausible(warp)) {
        imf_warn(&setup->warnings, "the DNG opcode WarpRectilinear is too strong for a lens and is "
                                   "not applied, so the picture lacks that correction");
        return;
    }
    const double right = bounds.width - 1, bottom = bounds.height - 1;
    const double x = warp->centre_x * right, y = warp->centre_y * bottom;
    const double radius = fmax(hypot(fmax(x, right - x), fmax(y, bottom - y)), 0.5);
    k->warp = (imf_warp_constants){(float)(bounds.x + x), (float)(bounds.y + y), (float)radius,
                                   (float)(1 / radius)};
    for (int plane = 0; plane < 4; plane++) {
        const int set = IMF_MIN(plane, warp->planes - 1);
        for (int term = 0; term < 4; term++) {
            k->warp.radial[plane][term] = (float)(warp->radial[set][term] - (term == 0));
            k->warp.tangential[plane][term % 2] = (float)warp->tangential[set][term % 2];
            k->warped |= k->warp.radial[plane][term] != 0 || warp->tangential[set][term % 2] != 0;
        }
    }
}

static imf_axis axis_of(int first, int length, int count, int first_read, int length_read) {
    const double step = (double)length / count;
    const float reach = (float)(2 * fmax(step, 1));
    return (imf_axis){.start = (float)(first + 0.5 * step - 0.5),
                      .step = (float)step,
                      .last = (float)(count - 1),
                      .low = (float)first_read,
                      .high = (float)(first_read + length_read - 1),
                      .reach = reach,
                      .unit = 2 / reach,
                      .taps = (int)ceilf(2 * reach)};
}

/* Mitchell and Netravali's cubics. Theirs shrinks with hardly any of the dark ringing that sharper
 * filters show in linear light; Catmull and Rom's passes through the pixels. */
static void set_filter(imf_geometry_constants *k, bool shrinks) {
    const float b = shrinks ? 1.0F / 3 : 0, c = (1 - b) / 2;
    k->near[0] = 1 - b / 3;
    k->near[1] = 2 * b + c - 3;
    k->near[2] = 2 - 1.5F * b - c;
    k->far[0] = -c;
    k->far[1] = b / 6 + c;
}

#define KERNEL(cpu_planes, gpu_planes)                                                             \
    {                                                                                              \
        IMF_SIMD_TABLE(imf_geometry), imf_geometry_gpu, {cpu_planes}, {                            \
            gpu_planes                                                                             \
        }                                                                                          \
    }
#define KERNELS(n)                                                                                 \
    {                                                                                              \
        {KERNEL(0, 0), KERNEL(1, n)}, {                                                            \
            KERNEL(n, n), KERNEL((n) + 1, 2 * (n))                                                 \
        }                                                                                          \
    }

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    /* By the number of planes, then whether highlights are pending, then whether it is separable */
    static const imf_raw_kernel kernels[4][2][2] = {KERNELS(1), KERNELS(2), KERNELS(3), KERNELS(4)};
    imf_raw_shape *shape = &step->shape;
    imf_geometry_constants k = {.highlights = shape->highlights};
    imf_rect out;
    IMF_TRY(apply_crop(setup, &shape->area, error));
    IMF_TRY(choose_size(setup, shape->area, &out, error));
    set_warp(setup, shape->bounds, &k);
    const imf_rect area = shape->area, read = k.warped ? shape->bounds : area;
    if (!k.warped && out.width == area.width && out.height == area.height)
        return IMF_OK;
    const bool shrinks = out.width < area.width || out.height < area.height;
    k.x = axis_of(area.x, area.width, out.width, read.x, read.width);
    k.y = axis_of(area.y, area.height, out.height, read.y, read.height);
    k.separable = shrinks && !k.warped;
    set_filter(&k, shrinks);
    step->kernel = &kernels[shape->planes - 1][k.highlights.pending][k.separable];
    step->source = imf_geometry_source;
    shape->bounds = shape->area = out;
    shape->highlights.pending = false;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_geometry = {
    {"geometry", "camera colours", "resampled colours", params, .tolerance = 2e-3}, prepare};
