/* Lensfun's models are all radial. Its results are taken at a few distances from the centre, and
 * the polynomials through them go to the stages that apply a DNG's corrections. */
#include "io/camera/lens_database.h"

#include <ctype.h>
#include <lensfun.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/interpolate.h"
#include "io/number_text.h"
#include "io/shared_library.h"

#define FUNCTIONS(X)                                                                               \
    X(lf_free)                                                                                     \
    X(lf_db_new)                                                                                   \
    X(lf_db_destroy)                                                                               \
    X(lf_db_load)                                                                                  \
    X(lf_db_find_cameras_ext)                                                                      \
    X(lf_db_find_lenses_hd)                                                                        \
    X(lf_modifier_new)                                                                             \
    X(lf_modifier_destroy)                                                                         \
    X(lf_modifier_initialize)                                                                      \
    X(lf_modifier_apply_subpixel_geometry_distortion)                                              \
    X(lf_modifier_apply_color_modification)
IMF_SHARED_LIBRARY(lensfun, IMF_LENSFUN_SONAME, FUNCTIONS)

/* A search writes its scores into the database. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static lfDatabase *database;

static imf_status load_database(imf_error *error) {
    if (database)
        return IMF_OK;
    if (!load_lensfun())
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        IMF_LENSFUN_SONAME " cannot be loaded; install Lensfun");
    lfDatabase *loaded = lensfun.lf_db_new();
    if (lensfun.lf_db_load(loaded) != LF_NO_ERROR) {
        lensfun.lf_db_destroy(loaded);
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "Lensfun finds no database; install liblensfun-data-v1, or run "
                        "lensfun-update-data");
    }
    database = loaded;
    return IMF_OK;
}

/* Some cameras have an entry for each shape of picture, such as "4:3". */
static bool has_shape(const lfCamera *camera, imf_rect crop) {
    const char *colon = camera->Variant ? strchr(camera->Variant, ':') : NULL;
    if (!colon)
        return false;
    const double shape =
        (double)strtol(camera->Variant, NULL, 10) / (double)strtol(colon + 1, NULL, 10);
    return fabs(shape * crop.height / crop.width - 1) < 0.03;
}

/* NULL if it is unknown. The search is by words, so "D7" also finds "D7 Mark II": only an entry
 * that has no other words counts. */
static const lfCamera *find_camera(const imf_raw_info *info) {
    const imf_capture *capture = &info->capture;
    const lfCamera **found = capture->model[0]
                                 ? lensfun.lf_db_find_cameras_ext(database, NULL, capture->model, 0)
                                 : NULL;
    const lfCamera *best = NULL;
    for (int i = 0; found && found[i]; i++) {
        const char *model = found[i]->Model;
        const size_t length = strlen(model), own = strlen(capture->model);
        const bool same = length >= own && strcasecmp(model + length - own, capture->model) == 0;
        if (same && (!best || has_shape(found[i], info->crop)))
            best = found[i];
    }
    lensfun.lf_free((void *)found);
    return best;
}

/* The diagonal of a 35 mm frame over that of the picture; 0 if it is unknown. A camera that crops
 * its own frame tells so by the equivalent focal length, which is otherwise too coarse to use. */
static double crop_factor_of(const imf_capture *capture, const lfCamera *camera) {
    const double listed = camera ? camera->CropFactor : 0;
    const double recorded =
        capture->focal_length_mm > 0 ? capture->focal_length_35mm / capture->focal_length_mm : 0;
    return recorded > 1.15 * listed ? recorded : listed;
}

/* Many cameras know a lens only by its figures, as in "18-70mm f/3.5-4.5". */
static bool is_only_figures(const char *name) {
    return name && !name[strspn(name, "0123456789.-/: mfMF")];
}

/* Lensfun finds "18-50mm" for "50mm" too. */
static bool has_focal_lengths(const lfLens *lens, const char *figures) {
    double shortest, longest;
    const char *rest = imf_read_number(figures, &shortest);
    if (!rest)
        return false;
    if (*rest != '-' || !imf_read_number(rest + 1, &longest))
        longest = shortest;
    return fabs(lens->MinFocal - shortest) < 0.5 && fabs(lens->MaxFocal - longest) < 0.5;
}

/* Whether the letters and digits of the model end with those of the name. Cameras leave the maker
 * out, and set spaces in their own way. */
static bool is_spelled_as(const char *model, const char *name) {
    const char *own = model + strlen(model);
    for (const char *wanted = name + strlen(name); wanted > name;) {
        if (!isalnum((unsigned char)*--wanted))
            continue;
        while (own > model && !isalnum((unsigned char)own[-1]))
            own--;
        if (own == model || strncasecmp(own - 1, wanted, 1) != 0)
            return false;
        own--;
    }
    return true;
}

/* Higher is better, and 0 does not fit at all. For mere figures, Lensfun's score would only favour
 * the shortest name. */
static int rank_of(const lfLens *lens, const char *name, double crop_factor) {
    if (lens->CropFactor > 1.05 * crop_factor)
        return 0;
    if (is_only_figures(name))
        return has_focal_lengths(lens, name);
    return lens->Score + (name && is_spelled_as(lens->Model, name) ? 1000 : 0);
}

/* Among equals, one calibrated on a larger sensor covers this one. */
static imf_status choose_lens(const lfLens **found, const char *name, double crop_factor,
                              const lfLens **lens, imf_error *error) {
    int best = 1;
    for (int i = 0; found && found[i]; i++)
        best = IMF_MAX(best, rank_of(found[i], name, crop_factor));
    *lens = NULL;
    for (int i = 0; found && found[i]; i++) {
        if (rank_of(found[i], name, crop_factor) < best)
            continue;
        if (*lens && name && strcasecmp(found[i]->Model, (*lens)->Model) != 0)
            return IMF_FAIL(
                error, IMF_ERROR_INPUT,
                "the lens \"%s\" could be Lensfun's \"%s\" or \"%s\"; give one as --lens", name,
                (*lens)->Model, found[i]->Model);
        if (!*lens || (name ? found[i]->CropFactor > (*lens)->CropFactor
                            : strlen(found[i]->Model) < strlen((*lens)->Model)))
            *lens = found[i];
    }
    return *lens ? IMF_OK
                 : IMF_FAIL(error, IMF_ERROR_INPUT,
                            "the lens \"%s\" is unknown to Lensfun for this camera; give its name "
                            "there as --lens, or run lensfun-update-data",
                            name ? name : "built in");
}

/* Adobe's programs write "18.0-70.0 mm", which Lensfun's words do not match. */
static const char *without_zero_tenths(const char *figures, char *text, size_t size) {
    snprintf(text, size, "%s", figures);
    for (char *dot = strstr(text, ".0"); dot; dot = strstr(dot + (*dot != 0), ".0"))
        if (!isdigit((unsigned char)dot[2]))
            memmove(dot, dot + 2, strlen(dot + 2) + 1);
    return text;
}

/* Lensfun writes the mount of a built-in lens in small letters. */
static bool is_built_in(const char *mount) {
    return mount && islower((unsigned char)mount[0]);
}

static imf_status find_lens(const imf_raw_info *info, const char *name, const lfLens **lens,
                            double *crop_factor, imf_error *error) {
    const lfCamera *camera = find_camera(info);
    /* A built-in lens has the shortest name, beside its entries with converters. */
    const bool built_in = !name && camera && is_built_in(camera->Mount);
    name = name || built_in ? name : info->capture.lens;
    if (name && !name[0])
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its lens is unknown, as it records none; give --lens");
    *crop_factor = crop_factor_of(&info->capture, camera);
    if (*crop_factor == 0)
        return IMF_FAIL(
            error, IMF_ERROR_INPUT,
            "the camera \"%s\" is unknown to Lensfun, and so is the size of its sensor; "
            "run lensfun-update-data",
            info->capture.model);
    char figures[sizeof info->capture.lens];
    if (is_only_figures(name))
        name = without_zero_tenths(name, figures, sizeof figures);
    const lfLens **found = lensfun.lf_db_find_lenses_hd(database, camera, NULL, name, 0);
    const imf_status status = choose_lens(found, name, *crop_factor, lens, error);
    lensfun.lf_free((void *)found);
    return status;
}

/* Lensfun's view of one frame. Its picture is the default crop. */
typedef struct {
    lfModifier *modifier;
    double x, y;         /* the middle of the picture, in its own pixels */
    double across, down; /* from there to the farthest pixel of the active area */
} lens_view;

static void sample_warp(const lens_view *view, imf_warp *warp) {
    enum { TERMS = 5 };
    static const double radii[TERMS] = {0.1, 0.3, 0.6, 0.85, 1};
    const double radius = hypot(view->across, view->down);
    double terms[3][TERMS];
    for (int i = 0; i < TERMS; i++) {
        _Alignas(16) float places[8] = {0};
        lensfun.lf_modifier_apply_subpixel_geometry_distortion(
            view->modifier, (float)(view->x + radii[i] * radius), (float)view->y, 1, 1, places);
        for (int c = 0; c < 3; c++)
            terms[c][i] = (places[2 * c] - view->x) / (radii[i] * radius);
    }
    warp->planes = 3;
    for (int c = 0; c < 3; c++) {
        imf_interpolate(radii, TERMS, terms[c], 1);
        for (int power = 0; power < TERMS; power++)
            (power % 2 ? warp->odd[c] : warp->radial[c])[power / 2] = terms[c][power];
    }
}

static void sample_vignette(const lens_view *view, imf_vignette *vignette) {
    enum { TERMS = 1 + IMF_COUNT(vignette->terms) };
    const double radius = hypot(view->across + 0.5, view->down + 0.5); /* to its outer corner */
    double squares[TERMS], terms[TERMS];
    for (int i = 0; i < TERMS; i++) {
        _Alignas(16) float gain[4] = {1};
        squares[i] = (1 - cos(IMF_PI * i / (TERMS - 1))) / 2;
        lensfun.lf_modifier_apply_color_modification(view->modifier, gain,
                                                     (float)(view->x + sqrt(squares[i]) * radius),
                                                     (float)view->y, 1, 1, LF_CR_1(INTENSITY), 0);
        terms[i] = 1 / gain[0];
    }
    imf_interpolate(squares, TERMS, terms, 1);
    memcpy(vignette->terms, terms + 1, sizeof vignette->terms);
    vignette->present = vignette->divides = isfinite(terms[1]);
}

/* The range of a built-in lens may be only that of its calibrations. */
static bool has_other_focal_length(const lfLens *lens, double focal) {
    const bool built_in = lens->Mounts && is_built_in(lens->Mounts[0]);
    return focal > 0 && !built_in && (focal < 0.9 * lens->MinFocal || focal > 1.1 * lens->MaxFocal);
}

static imf_status make_profile(const imf_raw_info *info, const lfLens *lens, double crop_factor,
                               imf_lens_profile *profile, imf_error *error) {
    const imf_capture *capture = &info->capture;
    const imf_rect crop = info->crop;
    const double focal =
        lens->MinFocal == lens->MaxFocal ? lens->MinFocal : capture->focal_length_mm;
    if (!(focal > 0))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "it records no focal length for the zoom lens \"%s\"", lens->Model);
    const double x = crop.x + (crop.width - 1) / 2.0, y = crop.y + (crop.height - 1) / 2.0;
    const lens_view view = {
        lensfun.lf_modifier_new(lens, (float)crop_factor, crop.width, crop.height), x - crop.x,
        y - crop.y, fmax(x, info->width - 1 - x), fmax(y, info->height - 1 - y)};
    const int wanted = LF_MODIFY_DISTORTION | LF_MODIFY_TCA | LF_MODIFY_SCALE |
                       (capture->f_number > 0 ? LF_MODIFY_VIGNETTING : 0);
    const float far_away = 1000, scale_to_fill = 0;
    const int found = lensfun.lf_modifier_initialize(view.modifier, lens, LF_PF_F32, (float)focal,
                                                     (float)capture->f_number, far_away,
                                                     scale_to_fill, lens->Type, wanted, false);
    *profile = (imf_lens_profile){
        .warp = {.centre_x = x / (info->width - 1), .centre_y = y / (info->height - 1)},
        .vignette = {.centre_x = (x + 0.5) / info->width, .centre_y = (y + 0.5) / info->height}};
    profile->other_focal_length = has_other_focal_length(lens, capture->focal_length_mm);
    snprintf(profile->name, sizeof profile->name, "%s", lens->Model);
    if (found & (LF_MODIFY_DISTORTION | LF_MODIFY_TCA))
        sample_warp(&view, &profile->warp);
    if (found & LF_MODIFY_VIGNETTING)
        sample_vignette(&view, &profile->vignette);
    lensfun.lf_modifier_destroy(view.modifier);
    return profile->warp.planes || profile->vignette.present
               ? IMF_OK
               : IMF_FAIL(error, IMF_ERROR_INPUT,
                          "Lensfun has no corrections for \"%s\"; run lensfun-update-data",
                          lens->Model);
}

static imf_status find_profile(const imf_raw_info *info, const char *name,
                               imf_lens_profile *profile, imf_error *error) {
    const lfLens *lens;
    double crop_factor;
    if (info->crop.width < 2 || info->crop.height < 2)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "it is a single row or column");
    IMF_TRY(load_database(error));
    IMF_TRY(find_lens(info, name, &lens, &crop_factor, error));
    return make_profile(info, lens, crop_factor, profile, error);
}

imf_status imf_lens_database_find(const imf_raw_info *info, const char *name,
                                  imf_lens_profile *profile, imf_error *error) {
    pthread_mutex_lock(&lock);
    const imf_status status = find_profile(info, name, profile, error);
    pthread_mutex_unlock(&lock);
    return status;
}
