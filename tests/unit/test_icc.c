#include <lcms2.h>
#include <string.h>

#include "io/encode/icc.h"
#include "tests/support/testing.h"

/* What lcms2 reads from a profile for a grey whose encoded value is one half. */
static cmsCIEXYZ light_of_half(const imf_icc_profile *profile, bool grey) {
    cmsHPROFILE icc = cmsOpenProfileFromMem(profile->bytes, (cmsUInt32Number)profile->size);
    cmsHPROFILE xyz = cmsCreateXYZProfile();
    cmsHTRANSFORM transform =
        cmsCreateTransform(icc, grey ? TYPE_GRAY_DBL : TYPE_RGB_DBL, xyz, TYPE_XYZ_DBL,
                           INTENT_RELATIVE_COLORIMETRIC, cmsFLAGS_NOOPTIMIZE);
    assert_non_null(transform);
    cmsCIEXYZ light;
    cmsDoTransform(transform, (double[]){0.5, 0.5, 0.5}, &light, 1);
    cmsDeleteTransform(transform);
    cmsCloseProfile(icc);
    cmsCloseProfile(xyz);
    return light;
}

TEST(icc_profiles_have_their_curve_a_neutral_grey_and_a_fixed_date) {
    static const double halves[IMF_SPACE_CAMERA] = {0.21404, 0.21404, 0.21776, 0.25972, 0.28717};
    static const uint8_t date[12] = {0x07, 0xEA, 0, 1, 0, 1};
    for (int kind = 0; kind < 4 * IMF_SPACE_CAMERA; kind++) {
        const imf_picture_format format = {
            .channels = kind & 1 ? 1 : 3, .linear = kind & 2, .space = kind / 4};
        imf_icc_profile profile;
        imf_error error;
        REQUIRE_OK(imf_icc_build(&format, &profile, &error));
        assert_memory_equal(profile.bytes + 24, date, sizeof date);
        const cmsCIEXYZ light = light_of_half(&profile, format.channels == 1);
        assert_float_equal(light.Y, format.linear ? 0.5 : halves[format.space], 1e-4);
        assert_float_equal(light.X / light.Y, cmsD50X, 2e-4);
        assert_float_equal(light.Z / light.Y, cmsD50Z, 2e-4);
    }
}
