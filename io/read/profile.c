#include "io/read/profile.h"

#include <errno.h>
#include <lcms2.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/colour_space.h"

/* IEC 61966-2-1's primaries and white. */
static const double SRGB_TO_XYZ[3][3] = {{0.4123908, 0.3575843, 0.1804808},
                                         {0.2126390, 0.7151687, 0.0721923},
                                         {0.0193308, 0.1191948, 0.9505322}};
/* Profiles are adapted to D50, by Bradford's transform. This is its inverse. */
static const double D50_TO_D65[3][3] = {{0.9554734, -0.0230985, 0.0632592},
                                        {-0.0283697, 1.0099954, 0.0210414},
                                        {0.0123140, -0.0205076, 1.3303659}};

/* A NULL curve is sRGB's. */
static float light_of(const cmsToneCurve *curve, double sample) {
    if (curve)
        return fminf(fmaxf(cmsEvalToneCurveFloat(curve, (float)sample), 0), 1);
    const imf_transfer *srgb = &imf_colour_definition_of(IMF_SPACE_SRGB)->transfer;
    return (float)(sample < srgb->knee * srgb->slope
                       ? sample / srgb->slope
                       : pow((sample + srgb->offset) / (1 + srgb->offset), srgb->gamma));
}

static void probe(const cmsToneCurve *curve, float *probes) {
    for (int i = 0; i < IMF_PROFILE_PROBES; i++)
        probes[i] = light_of(curve, (i + 0.5) / IMF_PROFILE_PROBES);
}

static bool probes_agree(const float *a, const float *b) {
    for (int i = 0; i < IMF_PROFILE_PROBES; i++)
        if (fabsf(a[i] - b[i]) > 3e-4f)
            return false;
    return true;
}

/* Gives the curve and sets the matrix, or gives NULL if the profile is of another kind. */
static const cmsToneCurve *read_rgb(cmsHPROFILE icc, double to_xyz[3][3]) {
    static const cmsTagSignature tags[3][2] = {{cmsSigRedColorantTag, cmsSigRedTRCTag},
                                               {cmsSigGreenColorantTag, cmsSigGreenTRCTag},
                                               {cmsSigBlueColorantTag, cmsSigBlueTRCTag}};
    const cmsToneCurve *curve = NULL;
    double matrix[3][3];
    float probes[3][IMF_PROFILE_PROBES];
    for (int c = 0; c < 3; c++) {
        const cmsCIEXYZ *primary = cmsReadTag(icc, tags[c][0]);
        curve = cmsReadTag(icc, tags[c][1]);
        if (!primary || !curve)
            return NULL;
        probe(curve, probes[c]);
        if (!probes_agree(probes[0], probes[c]))
            return NULL;
        for (int i = 0; i < 3; i++)
            matrix[i][c] = D50_TO_D65[i][0] * primary->X + D50_TO_D65[i][1] * primary->Y +
                           D50_TO_D65[i][2] * primary->Z;
    }
    for (int i = 0; i < 3; i++)
        if (matrix[i][0] + matrix[i][1] + matrix[i][2] < 0.1)
            return NULL;
    memcpy(to_xyz, matrix, sizeof matrix);
    return curve;
}

static const cmsToneCurve *read_icc(cmsHPROFILE icc, imf_profile *profile) {
    if (!icc || !cmsGetProfileInfoASCII(icc, cmsInfoDescription, "en", "US", profile->name,
                                        sizeof profile->name))
        snprintf(profile->name, sizeof profile->name, "%s", icc ? "unnamed" : "unreadable");
    if (!icc)
        return NULL;
    return cmsGetColorSpace(icc) == cmsSigGrayData ? cmsReadTag(icc, cmsSigGrayTRCTag)
                                                   : read_rgb(icc, profile->to_xyz);
}

imf_status imf_profile_read(imf_profile *profile, const uint8_t *bytes, size_t size, int steps,
                            imf_error *error) {
    *profile = (imf_profile){.name = "none, taken as sRGB", .steps = steps};
    profile->linear = malloc(((size_t)steps + 1) * sizeof(float));
    if (!profile->linear)
        return IMF_FAIL_MEMORY(error);
    memcpy(profile->to_xyz, SRGB_TO_XYZ, sizeof SRGB_TO_XYZ);
    errno = 0; /* lcms tells a damaged profile from a failed allocation in no other way */
    cmsHPROFILE icc = size ? cmsOpenProfileFromMem(bytes, (cmsUInt32Number)size) : NULL;
    const cmsToneCurve *curve = size ? read_icc(icc, profile) : NULL;
    const bool out_of_memory = size && !curve && errno == ENOMEM;
    profile->understood = curve || !size;
    probe(curve, profile->probes);
    for (int i = 0; i <= steps; i++)
        profile->linear[i] = light_of(curve, (double)i / steps);
    if (icc)
        cmsCloseProfile(icc);
    for (int i = 0; i < 3; i++) {
        double *row = profile->to_xyz[i];
        const double white = row[0] + row[1] + row[2];
        for (int c = 0; c < 3; c++)
            row[c] /= white;
    }
    return out_of_memory ? IMF_FAIL_MEMORY(error) : IMF_OK;
}

bool imf_profiles_agree(const imf_profile *a, const imf_profile *b) {
    for (int i = 0; i < 3; i++)
        for (int c = 0; c < 3; c++)
            if (fabs(a->to_xyz[i][c] - b->to_xyz[i][c]) > 1e-3)
                return false;
    return a->understood && b->understood && probes_agree(a->probes, b->probes);
}

void imf_profile_free(imf_profile *profile) {
    free(profile->linear);
    *profile = (imf_profile){0};
}
