#include "io/encode/icc.h"

#include <lcms2.h>
#include <string.h>

#include "io/file_reader.h"

static cmsToneCurve *decoding_curve(const imf_transfer *transfer, bool linear) {
    if (linear || transfer->slope == 0)
        return cmsBuildGamma(NULL, linear ? 1 : transfer->gamma);
    const double scale = 1 / (1 + transfer->offset);
    const double terms[] = {transfer->gamma, scale, transfer->offset * scale, 1 / transfer->slope,
                            transfer->knee * transfer->slope};
    return cmsBuildParametricToneCurve(NULL, 4, terms); /* a power with a straight toe */
}

static cmsCIExyY chromaticity(const double xy[2]) {
    return (cmsCIExyY){xy[0], xy[1], 1};
}

static cmsHPROFILE create_profile(const imf_picture_format *format) {
    const imf_colour_definition *space = imf_colour_definition_of(format->space);
    cmsToneCurve *curve = decoding_curve(&space->transfer, format->linear);
    if (!curve)
        return NULL;
    const cmsCIExyY white = chromaticity(space->white);
    const cmsCIExyYTRIPLE primaries = {chromaticity(space->primaries[0]),
                                       chromaticity(space->primaries[1]),
                                       chromaticity(space->primaries[2])};
    cmsHPROFILE profile =
        format->channels == 1
            ? cmsCreateGrayProfile(cmsD50_xyY(), curve)
            : cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){curve, curve, curve});
    cmsFreeToneCurve(curve);
    return profile;
}

static bool set_title(cmsHPROFILE profile, const imf_picture_format *format) {
    char title[80];
    snprintf(title, sizeof title, "%s%s%s", imf_colour_definition_of(format->space)->title,
             format->channels == 1 ? ", grey" : "", format->linear ? ", linear" : "");
    cmsMLU *text = cmsMLUalloc(NULL, 1);
    const bool done = text && cmsMLUsetASCII(text, "en", "US", title) &&
                      cmsWriteTag(profile, cmsSigProfileDescriptionTag, text);
    cmsMLUfree(text);
    return done;
}

imf_status imf_icc_build(const imf_picture_format *format, imf_icc_profile *profile,
                         imf_error *error) {
    enum { DATE_OFFSET = 24 };
    static const uint8_t fixed_date[12] = {2026 >> 8, 2026 & 255, 0, 1, 0, 1};
    profile->size = 0;
    if (format->space == IMF_SPACE_CAMERA)
        return IMF_OK;
    cmsHPROFILE built = create_profile(format);
    cmsUInt32Number size = sizeof profile->bytes;
    const bool saved =
        built && set_title(built, format) && cmsSaveProfileToMem(built, profile->bytes, &size);
    if (built)
        cmsCloseProfile(built);
    if (!saved)
        return IMF_FAIL_MEMORY(error);
    memcpy(profile->bytes + DATE_OFFSET, fixed_date, sizeof fixed_date);
    imf_bytes header = imf_bytes_over(profile->bytes, size, true);
    profile->size = imf_bytes_uint(&header, 4); /* `size` is still that of the buffer */
    return IMF_OK;
}
