/* A DNG's colour matrices and white balance. */
#include <math.h>

#include "io/camera/dng.h"
#include "io/colour_matrix.h"

/* The temperature of one of EXIF's light sources, or 0. */
static double kelvin_of(int light_source) {
    static const short kelvins[] = {
        [1] = 5500,  [2] = 4150,  [3] = 2856,  [4] = 5500,  [9] = 5500,  [10] = 6504, [11] = 7504,
        [12] = 6400, [13] = 5050, [14] = 4150, [15] = 3525, [16] = 2925, [17] = 2856, [18] = 4874,
        [19] = 6774, [20] = 5503, [21] = 6504, [22] = 7504, [23] = 5003, [24] = 3200};
    return (size_t)light_source < IMF_COUNT(kelvins) ? kelvins[light_source] : 0;
}

/* Stores the matrix, in rows of `stride` values, only if it has an inverse. */
static bool read_matrix(const imf_tiff_ifd *first, int tag, int rows, int columns, void *values,
                        int stride) {
    double numbers[16];
    if (!imf_tiff_exactly(first, tag, numbers, (size_t)rows * columns))
        return false;
    const imf_matrix matrix = imf_matrix_from(rows, columns, numbers, columns);
    if (!imf_matrix_is_finite(imf_matrix_inverse(matrix)))
        return false;
    imf_matrix_store(matrix, values, stride);
    return true;
}

static bool read_positive(const imf_tiff_ifd *first, int tag, int count, double *values) {
    double numbers[4];
    if (!imf_tiff_exactly(first, tag, numbers, count))
        return false;
    for (int i = 0; i < count; i++)
        if (numbers[i] < 1e-6 || numbers[i] > 1e6)
            return false;
    memcpy(values, numbers, count * sizeof *values);
    return true;
}

/* A camera's calibration holds only for the profile that it was made against. */
static bool calibration_applies(const imf_tiff_ifd *first) {
    char camera[128] = "", profile[128] = "";
    imf_tiff_text(first, IMF_TAG_CAMERA_SIGNATURE, camera, sizeof camera);
    imf_tiff_text(first, IMF_TAG_PROFILE_SIGNATURE, profile, sizeof profile);
    return strcmp(camera, profile) == 0;
}

void imf_dng_read_colour(const imf_tiff_ifd *first, imf_raw_info *info) {
    imf_camera_colour *colour = &info->colour;
    const int n = info->colours;
    const double exposure = imf_tiff_number(first, IMF_TAG_BASELINE_EXPOSURE, 0) +
                            imf_tiff_number(first, IMF_TAG_EXPOSURE_OFFSET, 0);
    colour->baseline_exposure_ev = IMF_CLAMP(exposure, -32, 32);
    if (n == 1)
        return;
    for (int i = 0; i < 2; i++) {
        imf_illuminant *light = &colour->illuminants[colour->illuminant_count];
        if (!read_matrix(first, IMF_TAG_COLOUR_MATRIX + i, n, 3, light->xyz_to_camera, 3))
            continue;
        colour->illuminant_count++;
        light->kelvin = kelvin_of(imf_tiff_integer(first, IMF_TAG_ILLUMINANT + i, 0));
        light->has_forward =
            read_matrix(first, IMF_TAG_FORWARD_MATRIX + i, 3, n, light->forward, 4);
        if (calibration_applies(first))
            read_matrix(first, IMF_TAG_CALIBRATION + i, n, n, light->calibration, 4);
    }
    read_positive(first, IMF_TAG_ANALOG_BALANCE, n, colour->analog_balance);
    colour->has_gains = read_positive(first, IMF_TAG_NEUTRAL, n, colour->gains);
    for (int c = 0; colour->has_gains && c < n; c++)
        colour->gains[c] = 1 / colour->gains[c];
    if (!colour->has_gains)
        read_positive(first, IMF_TAG_WHITE_XY, 2, colour->white_xy);
}
