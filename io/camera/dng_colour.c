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

/* The tags of one of a file's two illuminants. */
typedef struct {
    const imf_tiff_ifd *directory;
    int index;
    const imf_warnings *warnings;
} light_tags;

/* Reads a matrix of the shape that `matrix` has, and only if it has an inverse. */
static bool read_matrix(const light_tags *tags, int tag, const char *name, imf_matrix *matrix) {
    double numbers[16];
    if (!imf_tiff_exactly(tags->directory, tag + tags->index, numbers,
                          (size_t)matrix->rows * matrix->columns))
        return false;
    *matrix = imf_matrix_from(matrix->rows, matrix->columns, numbers, matrix->columns);
    if (imf_matrix_is_finite(imf_matrix_inverse(*matrix)))
        return true;
    imf_warn(tags->warnings, "its %s%d has no inverse, and is not applied", name, tags->index + 1);
    return false;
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

static bool read_illuminant(const light_tags *tags, int colours, imf_illuminant *light) {
    imf_matrix to_camera = {colours, 3}, forward = {3, colours}, calibration = {colours, colours};
    if (!read_matrix(tags, IMF_TAG_COLOUR_MATRIX, "ColorMatrix", &to_camera))
        return false;
    imf_matrix_store(to_camera, light->xyz_to_camera, 3);
    light->kelvin =
        kelvin_of(imf_tiff_integer(tags->directory, IMF_TAG_ILLUMINANT + tags->index, 0));
    /* Adobe's forward matrices are pale on purpose, and leave saturation to the hue map. Without
     * that map the colour matrix comes closer. */
    light->has_forward = !imf_dng_has_hue_map(tags->directory) &&
                         read_matrix(tags, IMF_TAG_FORWARD_MATRIX, "ForwardMatrix", &forward);
    if (light->has_forward)
        imf_matrix_store(forward, light->forward, 4);
    if (calibration_applies(tags->directory) &&
        read_matrix(tags, IMF_TAG_CALIBRATION, "CameraCalibration", &calibration))
        imf_matrix_store(calibration, light->calibration, 4);
    return true;
}

static void warn_of_unnamed_lights(const imf_camera_colour *colour, const imf_warnings *warnings) {
    const imf_illuminant *a = &colour->illuminants[0], *b = a + 1;
    bool differ = false;
    for (int i = 0; i < 4 * 3 && colour->illuminant_count == 2; i++)
        differ |= a->xyz_to_camera[i / 3][i % 3] != b->xyz_to_camera[i / 3][i % 3];
    if (differ && (a->kelvin == 0 || b->kelvin == 0 || a->kelvin == b->kelvin))
        imf_warn(warnings, "it does not name two different standard lights for its two colour "
                           "matrices, so ColorMatrix2 is not applied");
}

void imf_dng_read_colour(const imf_tiff_ifd *first, const imf_warnings *warnings,
                         imf_raw_info *info) {
    imf_camera_colour *colour = &info->colour;
    const int n = info->colours;
    const double exposure = imf_tiff_number(first, IMF_TAG_BASELINE_EXPOSURE, 0) +
                            imf_tiff_number(first, IMF_TAG_EXPOSURE_OFFSET, 0);
    colour->baseline_exposure_ev = IMF_CLAMP(exposure, -32, 32);
    if (n == 1)
        return;
    for (int i = 0; i < 2; i++)
        colour->illuminant_count += read_illuminant(&(light_tags){first, i, warnings}, n,
                                                    &colour->illuminants[colour->illuminant_count]);
    warn_of_unnamed_lights(colour, warnings);
    if (!read_positive(first, IMF_TAG_ANALOG_BALANCE, n, colour->analog_balance) &&
        imf_tiff_count(first, IMF_TAG_ANALOG_BALANCE) == (size_t)n)
        imf_warn(warnings, "its AnalogBalance is not above 0, and is not applied");
    colour->has_gains = read_positive(first, IMF_TAG_NEUTRAL, n, colour->gains);
    for (int c = 0; colour->has_gains && c < n; c++)
        colour->gains[c] = 1 / colour->gains[c];
    if (!colour->has_gains)
        read_positive(first, IMF_TAG_WHITE_XY, 2, colour->white_xy);
}
