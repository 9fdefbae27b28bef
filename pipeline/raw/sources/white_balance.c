/* The colour model of the DNG specification, chapter 6. */
#include "pipeline/raw/sources/white_balance.h"

#include <math.h>

/* ---- Temperatures ---- */

/* The Planckian locus in CIE 1960 uv, by Krystek's rational fit. */
static void black_body_uv(double kelvin, double uv[2]) {
    const double t = kelvin;
    uv[0] = (0.860117757 + 1.54118254e-4 * t + 1.28641212e-7 * t * t) /
            (1 + 8.42420235e-4 * t + 7.08145163e-7 * t * t);
    uv[1] = (0.317398726 + 4.22806245e-5 * t + 4.20481691e-8 * t * t) /
            (1 - 2.89741816e-5 * t + 1.61456053e-7 * t * t);
}

static imf_matrix black_body(double kelvin) {
    double uv[2];
    black_body_uv(kelvin, uv);
    const double divisor = 2 * uv[0] - 8 * uv[1] + 4;
    return imf_xyz_of((double[]){3 * uv[0] / divisor, 2 * uv[1] / divisor});
}

static imf_matrix daylight(double kelvin) {
    const double k = 1000 / kelvin;
    const double x = kelvin <= 7000 ? 0.244063 + k * (0.09911 + k * (2.9678 - k * 4.6070))
                                    : 0.237040 + k * (0.24748 + k * (1.9018 - k * 2.0064));
    return imf_xyz_of((double[]){x, -3 * x * x + 2.87 * x - 0.275});
}

imf_matrix imf_white_of(double kelvin) {
    return imf_matrix_blend(daylight(fmax(kelvin, 4000)), black_body(fmin(kelvin, 5000)),
                            IMF_CLAMP((kelvin - 4000) / 1000, 0, 1));
}

double imf_kelvin_of(imf_matrix white) {
    const double divisor = white.at[0][0] + 15 * white.at[1][0] + 3 * white.at[2][0];
    const double u = 4 * white.at[0][0] / divisor, v = 6 * white.at[1][0] / divisor;
    double low = 20, high = 1000; /* mireds; bisects on the slope of the distance to the locus */
    for (int i = 0; i < 30; i++) {
        const double middle = (low + high) / 2;
        double here[2], next[2];
        black_body_uv(1e6 / (middle - 0.01), here);
        black_body_uv(1e6 / (middle + 0.01), next);
        if ((u - here[0]) * (next[0] - here[0]) + (v - here[1]) * (next[1] - here[1]) > 0)
            low = middle;
        else
            high = middle;
    }
    return 1e6 / low;
}

/* ---- The camera under a light ---- */

typedef struct {
    imf_matrix reference_to_camera; /* analog balance and calibration */
    imf_matrix xyz_to_camera;
    bool has_forward;
    imf_matrix forward;
} camera_matrices;

static bool has_two_illuminants(const imf_camera_colour *colour) {
    const double first = colour->illuminants[0].kelvin, second = colour->illuminants[1].kelvin;
    return colour->illuminant_count == 2 && first > 0 && second > 0 && first != second;
}

/* Interpolates between the illuminants in inverse temperature, and never beyond them. */
static camera_matrices matrices_under(const imf_raw_info *info, imf_matrix white) {
    const int n = info->colours;
    const imf_illuminant *a = &info->colour.illuminants[0];
    const imf_illuminant *b = has_two_illuminants(&info->colour) ? a + 1 : a;
    const double place =
        a == b ? 1 : (1 / imf_kelvin_of(white) - 1 / b->kelvin) / (1 / a->kelvin - 1 / b->kelvin);
    const double weight = IMF_CLAMP(place, 0, 1);
    camera_matrices m = {.has_forward = a->has_forward || b->has_forward};
    m.reference_to_camera = imf_matrix_product(
        imf_matrix_diagonal(imf_matrix_from(n, 1, info->colour.analog_balance, 1)),
        imf_matrix_blend(imf_matrix_from(n, n, a->calibration, 4),
                         imf_matrix_from(n, n, b->calibration, 4), weight));
    m.xyz_to_camera =
        imf_matrix_product(m.reference_to_camera,
                           imf_matrix_blend(imf_matrix_from(n, 3, a->xyz_to_camera, 3),
                                            imf_matrix_from(n, 3, b->xyz_to_camera, 3), weight));
    m.forward =
        imf_matrix_blend(imf_matrix_from(3, n, (a->has_forward ? a : b)->forward, 4),
                         imf_matrix_from(3, n, (b->has_forward ? b : a)->forward, 4), weight);
    return m;
}

/* What the camera records of a grey thing. */
static imf_matrix neutral_of(const double gains[4], int colours) {
    imf_matrix neutral = {colours, 1};
    for (int c = 0; c < colours; c++)
        neutral.at[c][0] = 1 / gains[c];
    return neutral;
}

static void set_gains(imf_balance *balance, const double gains[4], int colours) {
    double least = INFINITY;
    for (int c = 0; c < colours; c++)
        least = fmin(least, gains[c]);
    for (int c = 0; c < 4; c++)
        balance->gains[c] = c < colours ? gains[c] / least : 1;
}

/* The matrix depends on the light and the light on the matrix, so this iterates. */
imf_balance imf_balance_from_gains(const imf_raw_info *info, const double gains[4]) {
    imf_balance balance = {.white = imf_xyz_d65()};
    set_gains(&balance, gains, info->colours);
    const int passes = has_two_illuminants(&info->colour) ? 20 : info->colour.illuminant_count > 0;
    for (int pass = 0; pass < passes; pass++) {
        const imf_matrix xyz = imf_matrix_product(
            imf_matrix_inverse(matrices_under(info, balance.white).xyz_to_camera),
            neutral_of(gains, info->colours));
        const double sum = xyz.at[0][0] + xyz.at[1][0] + xyz.at[2][0];
        if (!(sum > 0))
            break;
        /* Gains may describe a light that cannot exist. */
        const double x = IMF_CLAMP(xyz.at[0][0] / sum, 0.1, 0.7);
        const imf_matrix white =
            imf_xyz_of((double[]){x, IMF_CLAMP(xyz.at[1][0] / sum, 0.1, 0.98 - x)});
        balance.white = imf_matrix_blend(white, balance.white, pass < 10 ? 1 : 0.5);
    }
    return balance;
}

/* Fails unless every colour has some light. */
static bool gains_for(imf_matrix neutral, double gains[4]) {
    for (int c = 0; c < neutral.rows; c++) {
        if (!(neutral.at[c][0] > 1e-9))
            return false;
        gains[c] = 1 / neutral.at[c][0];
    }
    return true;
}

bool imf_balance_from_white(const imf_raw_info *info, imf_matrix white, imf_balance *balance) {
    double gains[4] = {0};
    if (!gains_for(imf_matrix_product(matrices_under(info, white).xyz_to_camera, white), gains))
        return false;
    set_gains(balance, gains, info->colours);
    balance->white = white;
    return true;
}

bool imf_balance_as_shot(const imf_raw_info *info, imf_balance *balance) {
    const imf_camera_colour *colour = &info->colour;
    if (colour->has_gains)
        *balance = imf_balance_from_gains(info, colour->gains);
    return colour->has_gains ||
           (colour->white_xy[1] > 0 && colour->illuminant_count > 0 &&
            imf_balance_from_white(info, imf_xyz_of(colour->white_xy), balance));
}

imf_matrix imf_balanced_to_xyz(const imf_raw_info *info, const imf_balance *balance) {
    const camera_matrices m = matrices_under(info, balance->white);
    imf_matrix white = balance->white, neutral = neutral_of(balance->gains, info->colours);
    if (m.has_forward) {
        const imf_matrix to_reference = imf_matrix_inverse(m.reference_to_camera);
        const imf_matrix balanced_reference =
            imf_matrix_unit_rows(imf_matrix_product(to_reference, imf_matrix_diagonal(neutral)));
        const imf_matrix forward =
            imf_matrix_product(imf_matrix_diagonal(imf_xyz_d50()), imf_matrix_unit_rows(m.forward));
        return imf_matrix_product(forward, balanced_reference);
    }
    /* A lone daylight matrix says nothing about other lights. The gains alone then adapt the
     * picture, and it is converted as if taken in daylight, as dcraw and its heirs do. */
    const double kelvin = info->colour.illuminants[0].kelvin;
    if (!has_two_illuminants(&info->colour) && (kelvin == 0 || fabs(kelvin - 6504) < 1)) {
        white = imf_xyz_d65();
        neutral = imf_matrix_product(m.xyz_to_camera, white);
    }
    const imf_matrix xyz_to_balanced =
        imf_matrix_product(imf_matrix_inverse(imf_matrix_diagonal(neutral)), m.xyz_to_camera);
    return imf_matrix_product(imf_adaptation(white, imf_xyz_d50()),
                              imf_matrix_inverse(xyz_to_balanced));
}

bool imf_balance_tint(const imf_raw_info *info, double stops, imf_balance *balance) {
    const imf_matrix to_camera =
        imf_matrix_product(imf_matrix_inverse(imf_balanced_to_xyz(info, balance)),
                           imf_space_to_xyz_d50(IMF_SPACE_SRGB));
    imf_matrix neutral = imf_matrix_product(
        imf_matrix_unit_rows(to_camera), imf_matrix_from(3, 1, (double[]){1, exp2(stops), 1}, 1));
    for (int c = 0; c < info->colours; c++)
        neutral.at[c][0] /= balance->gains[c];
    double gains[4] = {0};
    if (!gains_for(neutral, gains))
        return false;
    *balance = imf_balance_from_gains(info, gains);
    return true;
}

/* ---- From the picture ---- */

enum { PATCH = 12, MOST_PATCHES = 8192 };

typedef struct {
    double sums[4], counts[4];
} tally;

/* Adds a patch, unless some of it is clipped. */
static void add_patch(const imf_raw_frame *frame, imf_rect patch, tally *total) {
    const imf_raw_info *info = &frame->info;
    const int channels = frame->samples.channels;
    tally sum = *total;
    for (int y = patch.y; y < patch.y + patch.height; y++) {
        const void *row = imf_picture_row(&frame->samples, y);
        for (int x = patch.x; x < patch.x + patch.width; x++) {
            for (int c = 0; c < channels; c++) {
                const int i = x * channels + c, colour = imf_raw_colour_at(info, x, y, c);
                const double black = imf_raw_black_at(info, x, y, c);
                const double sample =
                    info->type == IMF_F32 ? ((const float *)row)[i] : ((const uint16_t *)row)[i];
                const double value = (sample - black) / (info->white - black);
                if (value > 0.97)
                    return;
                sum.sums[colour] += value;
                sum.counts[colour]++;
            }
        }
    }
    *total = sum;
}

bool imf_balance_from_samples(const imf_raw_frame *frame, const imf_raw_info *info,
                              imf_balance *balance) {
    const imf_rect crop = info->crop;
    const int step = IMF_MAX(PATCH, (int)sqrt((double)crop.width * crop.height / MOST_PATCHES));
    tally total = {{0}, {0}};
    for (int y = 0; y < crop.height; y += step)
        for (int x = 0; x < crop.width; x += step)
            add_patch(frame,
                      (imf_rect){crop.x + x, crop.y + y, IMF_MIN(PATCH, crop.width - x),
                                 IMF_MIN(PATCH, crop.height - y)},
                      &total);
    imf_matrix neutral = {info->colours, 1};
    for (int c = 0; c < info->colours; c++)
        neutral.at[c][0] = total.sums[c] / fmax(total.counts[c], 1);
    double gains[4] = {0};
    if (!gains_for(neutral, gains))
        return false;
    *balance = imf_balance_from_gains(info, gains);
    return true;
}
