/* Display profiles of ICC.1:2010 (version 4.3), written by lcms2: a matrix and a parametric curve.
 *
 * lcms2 does not check every allocation, and crashes when one of those fails. It therefore works in
 * a fixed arena here, and never calls malloc. Each profile is made once and then kept. */
#include "io/encode/icc.h"

#include <lcms2_plugin.h>
#include <pthread.h>
#include <string.h>

enum { ARENA_BYTES = 512 << 10 }; /* several times what a profile takes */

/* The lock guards the arena and the profiles that are kept. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(16) uint8_t arena[ARENA_BYTES];
static size_t arena_used;

static void *arena_allocate(cmsContext context, cmsUInt32Number size) {
    (void)context;
    const size_t start = IMF_ROUND_UP(arena_used, 16);
    if (size > ARENA_BYTES - start)
        return NULL;
    arena_used = start + size;
    return arena + start;
}

static void arena_free(cmsContext context, void *block) {
    (void)context, (void)block;
}

/* The old block lies before the new one, so `size` bytes from its start are within the arena. */
static void *arena_reallocate(cmsContext context, void *block, cmsUInt32Number size) {
    void *moved = arena_allocate(context, size);
    return moved && block ? memmove(moved, block, size) : moved;
}

/* From encoded values to light: a plain power (lcms2's type 1), or one with a straight toe (4). */
static cmsToneCurve *make_curve(cmsContext context, const imf_transfer *transfer, bool linear) {
    const bool has_toe = !linear && transfer->slope > 0;
    const double scale = 1 / (1 + transfer->offset);
    const double terms[] = {linear ? 1 : transfer->gamma, scale, transfer->offset * scale,
                            has_toe ? 1 / transfer->slope : 0, transfer->knee * transfer->slope};
    return cmsBuildParametricToneCurve(context, has_toe ? 4 : 1, terms);
}

static cmsCIExyY chromaticity(const double xy[2]) {
    return (cmsCIExyY){xy[0], xy[1], 1};
}

static cmsHPROFILE make_profile(cmsContext context, const imf_picture_format *format) {
    const imf_colour_definition *space = imf_colour_definition_of(format->space);
    cmsToneCurve *curve = make_curve(context, &space->transfer, format->linear);
    if (!curve)
        return NULL;
    if (format->channels == 1)
        return cmsCreateGrayProfileTHR(context, cmsD50_xyY(), curve);
    const cmsCIExyY white = chromaticity(space->white);
    const cmsCIExyYTRIPLE primaries = {chromaticity(space->primaries[0]),
                                       chromaticity(space->primaries[1]),
                                       chromaticity(space->primaries[2])};
    return cmsCreateRGBProfileTHR(context, &white, &primaries,
                                  (cmsToneCurve *[]){curve, curve, curve});
}

static bool write_text(cmsHPROFILE icc, cmsTagSignature tag, const char *ascii) {
    cmsMLU *text = cmsMLUalloc(cmsGetProfileContextID(icc), 1);
    return text && cmsMLUsetASCII(text, "en", "US", ascii) && cmsWriteTag(icc, tag, text);
}

/* lcms2 writes the present time into the header, and has no call to change it. */
static void fix_date(imf_icc_profile *profile) {
    enum { YEAR = 2026 };
    static const uint8_t new_year[sizeof(cmsDateTimeNumber)] = {YEAR >> 8, YEAR & 255, 0, 1, 0, 1};
    memcpy(profile->bytes + offsetof(cmsICCHeader, date), new_year, sizeof new_year);
}

static void save(cmsHPROFILE icc, const imf_picture_format *format, imf_icc_profile *profile) {
    char title[80];
    snprintf(title, sizeof title, "%s%s%s", imf_colour_definition_of(format->space)->title,
             format->channels == 1 ? ", grey" : "", format->linear ? ", linear" : "");
    cmsSetProfileVersion(icc, 4.3);
    cmsUInt32Number size = 0;
    if (write_text(icc, cmsSigProfileDescriptionTag, title) &&
        write_text(icc, cmsSigCopyrightTag, "No rights reserved") &&
        cmsSaveProfileToMem(icc, NULL, &size) && size <= sizeof profile->bytes &&
        cmsSaveProfileToMem(icc, profile->bytes, &size)) {
        profile->size = size;
        fix_date(profile);
    }
}

/* Leaves the size at 0 if it fails. Curves and texts are not freed: the arena is used again. */
static void build(const imf_picture_format *format, imf_icc_profile *profile) {
    cmsPluginMemHandler memory = {{cmsPluginMagicNumber, 2060, cmsPluginMemHandlerSig},
                                  arena_allocate,
                                  arena_free,
                                  arena_reallocate};
    arena_used = 0;
    cmsContext context = cmsCreateContext(&memory, NULL);
    if (!context)
        return;
    cmsHPROFILE icc = make_profile(context, format);
    if (icc) {
        save(icc, format, profile);
        cmsCloseProfile(icc);
    }
    cmsDeleteContext(context);
}

imf_status imf_icc_build(const imf_picture_format *format, imf_icc_profile *profile,
                         imf_error *error) {
    static imf_icc_profile kept[IMF_SPACE_CAMERA][2][2];
    *profile = (imf_icc_profile){0};
    if (format->space == IMF_SPACE_CAMERA)
        return IMF_OK;
    imf_icc_profile *own = &kept[format->space][format->channels == 1][format->linear];
    pthread_mutex_lock(&lock);
    if (own->size == 0)
        build(format, own);
    *profile = *own;
    pthread_mutex_unlock(&lock);
    return profile->size
               ? IMF_OK
               : IMF_FAIL(error, IMF_ERROR_INPUT,
                          "lcms2 cannot make the colour profile; --color camera needs none");
}
