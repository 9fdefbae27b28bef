#include "kernels/raw/geometry/geometry.h"

#include <math.h>

#include "io/camera/raw_info.h"
#include "pipeline/core/words.h"
#include "pipeline/raw/stages/geometry.h"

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

imf_status imf_check_rectangle(const char *text, imf_error *error) {
    imf_rect crop;
    return parse_crop(text, &crop, error);
}

static imf_status check_resize(const char *text, imf_error *error) {
    double factor;
    return parse_resize(text, 1, 1, &factor, error);
}

static const imf_param params[] = {
    {"framing", IMF_PARAM_CHOICE, "file|whole", "file",
     .help =
         "Stretch to square pixels and keep the crop that was chosen in the camera, as the file "
         "asks, or give the whole, unstretched frame."},
    {"crop", IMF_PARAM_TEXT, "X,Y,W,H", .check = imf_check_rectangle,
     .help = "Keep this rectangle of the picture, counted in its pixels from the top left corner."},
    {"resize", IMF_PARAM_TEXT, "WxH|SIDE|N%", .check = check_resize,
     .help = "Scale the cropped picture in linear light, keeping its proportions: to fit a box, to "
             "a longer side, or by a percentage."},
    {"no-enlarge", IMF_PARAM_FLAG,
     .help = "Let --resize only shrink: smaller pictures stay as they are."},
    {0},
};

static imf_framing framing_of(const imf_raw_setup *setup) {
    const bool wanted = strcmp(imf_option_text(setup->options, "framing"), "file") == 0;
    imf_framing framing = wanted ? setup->frame->info.framing : (imf_framing){0};
    if (framing.scale_x == 0)
        framing.scale_x = framing.scale_y = 1;
    if (framing.right == 0)
        framing.right = framing.bottom = 1;
    return framing;
}

/* The part of the stretched picture that the file asks for. */
static imf_rect framed_part(const imf_framing *framing, imf_rect whole) {
    const int left = IMF_MIN((int)lround(framing->left * whole.width), whole.width - 1);
    const int top = IMF_MIN((int)lround(framing->top * whole.height), whole.height - 1);
    return (imf_rect){left, top, IMF_MAX((int)lround(framing->right * whole.width) - left, 1),
                      IMF_MAX((int)lround(framing->bottom * whole.height) - top, 1)};
}

/* Narrows `area` to the rectangle that an option gives in the upright picture of it. */
static imf_status narrow_to(const imf_raw_setup *setup, const char *option, imf_rect *area,
                            imf_error *error) {
    const char *text = imf_option_text(setup->options, option);
    if (!text)
        return IMF_OK;
    imf_rect crop;
    IMF_TRY(parse_crop(text, &crop, error));
    const int turn = imf_raw_turn(setup);
    const imf_rect picture = imf_rect_turned(*area, turn, *area);
    if (!imf_rect_contains(picture, crop))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--%s %s: reaches beyond the picture, which has %d x %d pixels; choose a "
                        "rectangle inside it",
                        option, text, picture.width, picture.height);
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
    if (imf_option_flag(setup->options, "no-enlarge"))
        factor = fmin(factor, 1);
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

/* Measured fringes take the place of a warp's own. Those of a Bayer mosaic are already gone, and
 * others are moved here. */
static imf_warp warp_for(const imf_raw_setup *setup, const imf_fringes *fringes) {
    const imf_raw_info *info = &setup->frame->info;
    const imf_warp *given = &setup->lens.warp;
    if (!fringes->found)
        return *given;
    const double right = info->width - 1, bottom = info->height - 1;
    imf_warp warp = *given;
    if (warp.planes == 0)
        warp = (imf_warp){1,
                          {{1}},
                          .centre_x = (info->crop.x + (info->crop.width - 1) / 2.0) / right,
                          .centre_y = (info->crop.y + (info->crop.height - 1) / 2.0) / bottom};
    const int green = IMF_MIN(1, warp.planes - 1);
    for (int plane = 0; plane < 3; plane++) {
        memmove(warp.radial[plane], warp.radial[green], sizeof warp.radial[0]);
        memmove(warp.tangential[plane], warp.tangential[green], sizeof warp.tangential[0]);
        memmove(warp.odd[plane], warp.odd[green], sizeof warp.odd[0]);
    }
    warp.planes = 3;
    const double radius = hypot(info->crop.width, info->crop.height) / 2;
    const double farthest = hypot(right * (0.5 + fabs(warp.centre_x - 0.5)),
                                  bottom * (0.5 + fabs(warp.centre_y - 0.5)));
    for (int i = 0; i < 2 && info->kind != IMF_SENSOR_BAYER; i++) {
        warp.radial[2 * i][0] += fringes->colours[i].radial[0] / radius;
        warp.radial[2 * i][1] += fringes->colours[i].radial[1] / radius * pow(farthest / radius, 2);
    }
    return warp;
}

static void set_warp(const imf_raw_setup *setup, const imf_warp *warp, imf_rect bounds,
                     imf_geometry_constants *k) {
    if (warp->planes == 0)
        return;
    const double right = bounds.width - 1, bottom = bounds.height - 1;
    const double x = warp->centre_x * right, y = warp->centre_y * bottom;
    const double aspect = imf_raw_pixel_aspect(&setup->frame->info);
    const double radius = fmax(hypot(fmax(x, right - x), fmax(y, bottom - y) / aspect), 0.5);
    k->warp = (imf_warp_constants){(float)(bounds.x + x), (float)(bounds.y + y),
                                   (float)radius,         (float)(radius * aspect),
                                   (float)(1 / radius),   (float)(1 / (radius * aspect))};
    for (int plane = 0; plane < 4; plane++) {
        const int set = IMF_MIN(plane, warp->planes - 1);
        for (int term = 0; term < 4; term++) {
            k->warp.radial[plane][term] = (float)(warp->radial[set][term] - (term == 0));
            k->warp.tangential[plane][term % 2] = (float)warp->tangential[set][term % 2];
            k->warp.odd[plane][term % 2] = (float)warp->odd[set][term % 2];
            k->warped |= k->warp.radial[plane][term] != 0 || warp->tangential[set][term % 2] != 0 ||
                         warp->odd[set][term % 2] != 0;
        }
    }
}

static imf_axis axis_of(double first, double length, int count, int first_read, int length_read) {
    const double step = length / count;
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

/* What is resampled into what. */
typedef struct {
    imf_region from; /* among the input's pixels */
    imf_rect to;     /* its corner is at (0, 0) */
    imf_rect kept;   /* the part of `to` that becomes the picture */
} resampling;

/* Gives the picture that `area` is stretched to, and the part of it that the file asks for. */
static imf_status frame_picture(const imf_raw_setup *setup, imf_rect area, imf_rect *whole,
                                imf_rect *kept, imf_error *error) {
    const imf_framing framing = framing_of(setup);
    const double width = fmax(round(framing.scale_x * area.width), 1);
    const double height = fmax(round(framing.scale_y * area.height), 1);
    if (imf_raw_check_size(width, height, error) != IMF_OK)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "asks to be stretched to %.0f x %.0f pixels, which is beyond the limits; "
                        "give --framing whole",
                        width, height);
    *whole = (imf_rect){0, 0, (int)width, (int)height};
    *kept = framed_part(&framing, *whole);
    return IMF_OK;
}

/* Where a part of the stretched picture `whole` lies in `area`. */
static imf_region part_of(imf_rect area, imf_rect whole, imf_rect part) {
    const double x = (double)area.width / whole.width, y = (double)area.height / whole.height;
    return (imf_region){area.x + x * part.x, area.y + y * part.y, x * part.width, y * part.height};
}

/* Unless it is resized, a crop stays a part of the whole picture, so that later stages find the
 * same pixels around it as they would there. */
static imf_status choose_resampling(const imf_raw_setup *setup, imf_rect area, resampling *how,
                                    imf_error *error) {
    imf_rect whole, kept, resized;
    IMF_TRY(frame_picture(setup, area, &whole, &kept, error));
    IMF_TRY(narrow_to(setup, "crop", &kept, error));
    IMF_TRY(choose_size(setup, kept, &resized, error));
    if (resized.width == kept.width && resized.height == kept.height)
        *how = (resampling){{area.x, area.y, area.width, area.height}, whole, kept};
    else
        *how = (resampling){part_of(area, whole, kept), resized, resized};
    return IMF_OK;
}

/* The pixels that a region touches, allowing for rounding. */
static imf_rect pixels_of(imf_region region) {
    const int x = (int)floor(region.x + 1e-6), y = (int)floor(region.y + 1e-6);
    return (imf_rect){x, y, (int)ceil(region.x + region.width - 1e-6) - x,
                      (int)ceil(region.y + region.height - 1e-6) - y};
}

imf_status imf_samples_under(const imf_raw_setup *setup, const char *option, imf_rect *samples,
                             imf_error *error) {
    const imf_rect crop = setup->frame->info.crop;
    imf_rect whole, kept;
    IMF_TRY(frame_picture(setup, crop, &whole, &kept, error));
    IMF_TRY(narrow_to(setup, option, &kept, error));
    *samples = pixels_of(part_of(crop, whole, kept));
    return IMF_OK;
}

static imf_region resampled(imf_rect rect, const resampling *how) {
    const double x = how->to.width / how->from.width, y = how->to.height / how->from.height;
    return (imf_region){x * (rect.x - how->from.x), y * (rect.y - how->from.y), x * rect.width,
                        y * rect.height};
}

static imf_status prepare(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    /* By the number of planes, then whether highlights are pending, then whether it is separable */
    static const imf_raw_kernel kernels[4][2][2] = {KERNELS(1), KERNELS(2), KERNELS(3), KERNELS(4)};
    imf_raw_shape *shape = &step->shape;
    const imf_rect bounds = shape->bounds;
    imf_geometry_constants k = {.highlights = shape->highlights};
    resampling how;
    IMF_TRY(choose_resampling(setup, shape->area, &how, error));
    const imf_warp warp = warp_for(setup, &shape->fringes);
    set_warp(setup, &warp, bounds, &k);
    if (!k.warped && how.to.width == shape->area.width && how.to.height == shape->area.height &&
        how.to.width == how.from.width && how.to.height == how.from.height) {
        shape->area = (imf_rect){shape->area.x + how.kept.x, shape->area.y + how.kept.y,
                                 how.kept.width, how.kept.height};
        shape->active = (imf_region){bounds.x, bounds.y, bounds.width, bounds.height};
        return IMF_OK;
    }
    const imf_rect read = k.warped ? bounds : pixels_of(how.from);
    k.x = axis_of(how.from.x, how.from.width, how.to.width, read.x, read.width);
    k.y = axis_of(how.from.y, how.from.height, how.to.height, read.y, read.height);
    const bool shrinks = k.x.step > 1 || k.y.step > 1;
    k.separable = shrinks && !k.warped && k.y.step >= 1;
    set_filter(&k, shrinks);
    step->kernel = &kernels[shape->planes - 1][k.highlights.pending][k.separable];
    step->source = imf_geometry_source;
    shape->active = resampled(bounds, &how);
    shape->bounds = how.to;
    shape->area = how.kept;
    shape->highlights.pending = false;
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}

const imf_raw_stage imf_stage_geometry = {
    {"geometry", "camera colours", "resampled colours", params, .tolerance = 2e-3}, prepare};
