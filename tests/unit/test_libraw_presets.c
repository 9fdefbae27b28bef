/* What stands in for a white balance as shot, from LibRaw's account of a file. */
#include <stdlib.h>

#include "io/camera/libraw_metadata.h"
#include "tests/support/testing.h"

static void set_preset(libraw_data_t *raw, int preset, int red, int blue) {
    memcpy(raw->color.WB_Coeffs[preset], (int[]){red, 1000, blue, 1000}, 4 * sizeof(int));
}

static void check_balance(libraw_data_t *raw, const char *preset, double red, bool lost) {
    imf_libraw_facts *facts = calloc(1, sizeof *facts);
    imf_error error;
    REQUIRE_OK(imf_libraw_describe(raw, facts, &error));
    const imf_camera_colour *colour = &facts->info.colour;
    assert_string_equal(colour->preset, preset);
    assert_true(colour->has_gains && colour->gains[0] / colour->gains[1] == red);
    assert_int_equal(facts->balance_is_lost, lost);
    free(facts);
}

TEST(a_missing_white_balance_is_the_cameras_preset) {
    libraw_data_t *raw = libraw_init(0);
    raw->sizes.width = raw->sizes.height = 16;
    raw->idata.colors = 3;
    raw->idata.filters = 0x94949494;
    raw->rawdata.ioparams.raw_color = 1; /* it knows no matrix */
    memcpy(raw->color.pre_mul, (float[]){3, 1, 2, 0}, sizeof raw->color.pre_mul);
    memset(raw->color.cam_mul, 0, sizeof raw->color.cam_mul);
    check_balance(raw, "daylight", 3, false);
    set_preset(raw, LIBRAW_WBI_Daylight, 2000, 1200);
    check_balance(raw, "daylight", 2, false);
    raw->color.cam_mul[0] = -1;
    check_balance(raw, "daylight", 2, true);
    set_preset(raw, LIBRAW_WBI_Auto, 1500, 1700);
    check_balance(raw, "automatic", 1.5, false);
    memcpy(raw->color.cam_mul, (float[]){1.25F, 1, 2, 1}, sizeof raw->color.cam_mul);
    check_balance(raw, "", 1.25, false);
    libraw_close(raw);
}
