#include "pipeline/raw/stages/lens.h"

#include <math.h>

#include "io/camera/lens_database.h"
#include "pipeline/core/words.h"

typedef enum { FROM_FILE, FROM_NONE, FROM_DATABASE, FROM_EITHER } lens_source;

static imf_status check_distortion(const char *text, imf_error *error) {
    double terms[3];
    if (imf_parse_numbers(text, ',', terms, 3) > 0)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "expected up to three radial terms, such as -0.28,0.09,-0.01; leave out "
                    "OpenCV's p1 and p2, which come third and fourth in its list");
}

static const imf_param params[] = {
    {"lens-corrections", IMF_PARAM_CHOICE, "file|none|database|auto", "file",
     .help = "Where corrections for distortion, vignetting and fringes come from: a DNG file's "
             "own, none, or Lensfun's database. auto takes the file's, then the database's for "
             "what the file lacks, and is silent about an unknown lens."},
    {"lens", IMF_PARAM_TEXT, "NAME",
     .help = "The lens to look up, in place of the one that the file records. It implies "
             "--lens-corrections database."},
    {"distortion", IMF_PARAM_TEXT, "K1,K2,K3", .check = check_distortion,
     .help = "Undo distortion about the middle of the picture, by OpenCV's radial terms, in place "
             "of any other warp. It needs --distortion-focal."},
    {"distortion-focal", IMF_PARAM_REAL, "PIXELS", .low = 1, .high = 1e7,
     .help = "The focal length of the calibration that gave --distortion, in pixels of the "
             "full-size picture: fx in OpenCV's camera matrix."},
    {0},
};
const imf_param_group imf_params_lens = {"lens", params};

/* No lens is so strong, and such a warp would have every tile read most of the frame. */
static bool is_plausible(const imf_warp *warp) {
    bool plausible = fabs(warp->centre_x - 0.5) <= 0.5 && fabs(warp->centre_y - 0.5) <= 0.5;
    for (int plane = 0; plane < warp->planes; plane++) {
        const double *r = warp->radial[plane], *t = warp->tangential[plane],
                     *odd = warp->odd[plane];
        plausible &= r[0] >= 0.5 && r[0] <= 2 && fabs(t[0]) + fabs(t[1]) <= 0.25 &&
                     fabs(r[1]) + fabs(r[2]) + fabs(r[3]) + fabs(odd[0]) + fabs(odd[1]) <= 4;
    }
    return plausible;
}

static void drop_if_implausible(const imf_raw_setup *setup, imf_warp *warp, const char *what) {
    if (warp->planes == 0 || is_plausible(warp))
        return;
    imf_warn(&setup->warnings,
             "%s is too strong for a lens and is not applied, so the picture lacks that correction",
             what);
    warp->planes = 0;
}

/* Gain maps also correct colour, so they stay, and then no vignette is added to them. */
static void add_profile(const imf_raw_setup *setup, const imf_lens_profile *profile, bool replaces,
                        imf_raw_opcodes *lens) {
    const bool has_vignette = lens->vignette.present || lens->vignette_after_warp.present;
    const bool shaded = lens->gain_map_count > 0 || imf_option_given(setup->options, "flat-field");
    const bool warps = profile->warp.planes > 0 && (replaces || lens->warp.planes == 0);
    const bool shades = profile->vignette.present && !shaded && (replaces || !has_vignette);
    if (warps) {
        lens->warp = profile->warp;
        drop_if_implausible(setup, &lens->warp, "Lensfun's warp");
    }
    if (shades) {
        lens->vignette = profile->vignette;
        lens->vignette_after_warp.present = false;
    }
    if (warps || shades)
        imf_task_detail(setup->task, "lens", json_string(profile->name));
}

/* A converter changes the focal length, and the corrections with it. But a camera also records a
 * false one for a manual lens, so a lens that the user names is applied all the same. */
static imf_status doubt_lens(const imf_raw_setup *setup, const imf_lens_profile *profile,
                             imf_error *why) {
    imf_error_set(why, "it records %g mm, which does not fit Lensfun's \"%s\"",
                  setup->frame->info.capture.focal_length_mm, profile->name);
    if (!imf_option_given(setup->options, "lens"))
        return IMF_FAIL(why, IMF_ERROR_INPUT, "%s; give --lens", why->message);
    imf_warn(&setup->warnings, "%s, so its corrections may be wrong; check --lens", why->message);
    return IMF_OK;
}

static void look_up(const imf_raw_setup *setup, lens_source source, imf_raw_opcodes *lens) {
    const imf_raw_info *info = &setup->frame->info;
    const char *name = imf_option_text(setup->options, "lens");
    const bool asked = source == FROM_DATABASE || name;
    /* What has demosaiced a frame may well have corrected it too. */
    if (!asked && (info->kind == IMF_SENSOR_RGB || !info->capture.model[0]))
        return;
    const double start_ms = imf_now_ms();
    imf_lens_profile profile;
    imf_error why;
    imf_status status = imf_lens_database_find(info, name, &profile, &why);
    if (status == IMF_OK && profile.other_focal_length)
        status = doubt_lens(setup, &profile, &why);
    if (status == IMF_OK)
        add_profile(setup, &profile, asked, lens);
    else if (asked)
        imf_warn(&setup->warnings, "no corrections come from the lens database: %s", why.message);
    imf_task_record_cpu(setup->task, (imf_work){"find lens", 1, "frame"}, start_ms);
}

/* OpenCV's radii are in focal lengths, and a warp's in distances to the farthest corner. */
static imf_status set_distortion(const imf_raw_setup *setup, const char *text, imf_warp *warp,
                                 imf_error *error) {
    const imf_raw_info *info = &setup->frame->info;
    const double focal = imf_option_real(setup->options, "distortion-focal");
    if (!imf_option_given(setup->options, "distortion-focal"))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--distortion %s: its terms need their focal length; give "
                        "--distortion-focal in pixels",
                        text);
    const double right = fmax(info->width - 1, 1), bottom = fmax(info->height - 1, 1);
    const double x = info->crop.x + (info->crop.width - 1) / 2.0;
    const double y = info->crop.y + (info->crop.height - 1) / 2.0;
    const double radius =
        hypot(fmax(x, right - x), fmax(y, bottom - y) / imf_raw_pixel_aspect(info));
    *warp = (imf_warp){1, {{1}}, .centre_x = x / right, .centre_y = y / bottom};
    imf_parse_numbers(text, ',', &warp->radial[0][1], 3);
    for (int term = 1; term <= 3; term++)
        warp->radial[0][term] *= pow(radius / focal, 2 * term);
    if (is_plausible(warp))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "--distortion %s: is too strong for a lens with a focal length of %g pixels; "
                    "give --distortion-focal in pixels of this picture, not in millimetres",
                    text, focal);
}

imf_status imf_lens_solve(const imf_raw_setup *setup, imf_raw_opcodes *lens, imf_error *error) {
    const imform_options *options = setup->options;
    const bool named = imf_option_given(options, "lens");
    const lens_source source = named && !imf_option_given(options, "lens-corrections")
                                   ? FROM_DATABASE
                                   : (lens_source)imf_option_integer(options, "lens-corrections");
    *lens = source != FROM_NONE && setup->frame->opcodes ? *setup->frame->opcodes
                                                         : (imf_raw_opcodes){0};
    drop_if_implausible(setup, &lens->warp, "the DNG opcode WarpRectilinear");
    if (source == FROM_DATABASE || source == FROM_EITHER)
        look_up(setup, source, lens);
    const char *distortion = imf_option_text(options, "distortion");
    return distortion ? set_distortion(setup, distortion, &lens->warp, error) : IMF_OK;
}
