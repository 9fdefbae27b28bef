/* Polynomials, tapers and recorded shares. */
#include <math.h>

#include "pipeline/sar/design/apertures.h"
#include "tests/support/testing.h"

static double bowl(const void *context, double x, double y) {
    const double radius = *(const double *)context;
    return sqrt(radius * radius - x * x - y * y) - radius + 0.3 * x;
}

TEST(a_fit_follows_the_earth_to_a_micrometre_far_from_the_origin) {
    const double radius = 6.4e6, low[2] = {4e4, -9e4}, high[2] = {4.1e4, -8e4};
    const imf_polynomial fit = imf_polynomial_fit(bowl, &radius, low, high);
    const double x = 40300, y = -85000, step = 20;
    const imf_quadratic near = imf_polynomial_near(&fit, x, y);
    const double expanded =
        near.value + step * (near.x - near.y) + step * step * (near.xx - near.xy + near.yy);
    assert_true(fabs(near.value - bowl(&radius, x, y)) < 1e-6);
    assert_true(fabs(expanded - bowl(&radius, x + step, y - step)) < 1e-6);
}

static double raised_cosine(double place, const void *context) {
    const double mean = *(const double *)context;
    return mean + (1 - mean) * cos(IMF_PI * place);
}

TEST(a_taper_has_a_mean_of_one_and_stays_positive) {
    const imf_taper hamming = imf_taper_of(raised_cosine, &(double){0.54}, 3);
    assert_int_equal(hamming.count, 4);
    assert_true(hamming.terms[0] == 1 && fabs(hamming.terms[1] - 0.46 / 0.54) < 1e-12);
    assert_true(fabs(hamming.terms[2]) + fabs(hamming.terms[3]) < 1e-12);
    const imf_taper hann = imf_taper_of(raised_cosine, &(double){0.5}, 1);
    assert_true(fabs(1 - hann.terms[1] - 1e-4) < 1e-7);
}

/* Ten seconds of pulses, the first of them invalid, and a dwell of four around x. */
TEST(the_recorded_share_falls_where_a_strip_ends) {
    imf_pulse pulses[102] = {0};
    imf_beam beams[102] = {0};
    for (int p = 1; p < 102; p++) {
        pulses[p].weight = 1;
        beams[p].time = (p - 1) / 10.0;
    }
    beams[0].time = -50;
    const imf_dwell dwell = {{{{0}, {1}}}, {{{4}}}};
    imf_echoes echoes = {102, .pulses = pulses, .beams = beams, .dwell = &dwell};
    static const double shares[][2] = {{-3, 0}, {-1, 0.25}, {0, 0.5}, {5, 1}, {9, 0.75}, {13, 0}};
    for (size_t i = 0; i < IMF_COUNT(shares); i++)
        assert_true(fabs(imf_recorded_share(&echoes, (double[3]){shares[i][0]}) - shares[i][1]) <
                    1e-6);
    echoes.taper = (imf_taper){2, {1, 1}};
    assert_true(fabs(imf_recorded_share(&echoes, (double[3]){-1}) - (0.25 - 0.5 / IMF_PI)) < 1e-6);
    assert_true(fabs(imf_place_in_aperture(&echoes, 51, (double[3]){4}) - 0.5) < 1e-6);
}
