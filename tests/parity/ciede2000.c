#include "tests/parity/ciede2000.h"

#include <math.h>

#include "kernels/compare/perceptual.h"
#include "tests/support/testing.h"

static const double DEGREE = IMF_PI / 180;

static double chroma_share(double chroma) {
    return sqrt(pow(chroma, 7) / (pow(chroma, 7) + pow(25, 7)));
}

static double hue_degrees(double a, double b) {
    const double hue = atan2(b, a) / DEGREE;
    return hue < 0 ? hue + 360 : hue;
}

double reference_delta_e(const double *p, const double *q) {
    const double g = (1 - chroma_share((hypot(p[1], p[2]) + hypot(q[1], q[2])) / 2)) / 2;
    const double c1 = hypot((1 + g) * p[1], p[2]), c2 = hypot((1 + g) * q[1], q[2]);
    const double h1 = hue_degrees((1 + g) * p[1], p[2]), h2 = hue_degrees((1 + g) * q[1], q[2]);
    const bool wraps = fabs(h2 - h1) > 180 + 1e-9;
    const double turn = wraps ? h2 - h1 - copysign(360, h2 - h1) : h2 - h1;
    const double h = fmod((h1 + h2) / 2 + 180 * wraps, 360), c = (c1 + c2) / 2;
    const double t = 1 - 0.17 * cos((h - 30) * DEGREE) + 0.24 * cos(2 * h * DEGREE) +
                     0.32 * cos((3 * h + 6) * DEGREE) - 0.20 * cos((4 * h - 63) * DEGREE);
    const double mid = pow((p[0] + q[0]) / 2 - 50, 2);
    const double lightness = (q[0] - p[0]) / (1 + 0.015 * mid / sqrt(20 + mid));
    const double chroma = (c2 - c1) / (1 + 0.045 * c);
    const double hue = 2 * sqrt(c1 * c2) * sin(turn / 2 * DEGREE) / (1 + 0.015 * c * t);
    const double rt = -2 * chroma_share(c) * sin(60 * exp(-pow((h - 275) / 25, 2)) * DEGREE);
    return sqrt(lightness * lightness + chroma * chroma + hue * hue + rt * chroma * hue);
}

/* The test data of Sharma, Wu and Dalal, "The CIEDE2000 color-difference formula", Color Research
 * and Application 30(1), 2005, table 1: two colours and their difference. */
static const double published[34][7] = {
    {50, 2.6772, -79.7751, 50, 0, -82.7485, 2.0425},
    {50, 3.1571, -77.2803, 50, 0, -82.7485, 2.8615},
    {50, 2.8361, -74.0200, 50, 0, -82.7485, 3.4412},
    {50, -1.3802, -84.2814, 50, 0, -82.7485, 1.0000},
    {50, -1.1848, -84.8006, 50, 0, -82.7485, 1.0000},
    {50, -0.9009, -85.5211, 50, 0, -82.7485, 1.0000},
    {50, 0, 0, 50, -1, 2, 2.3669},
    {50, -1, 2, 50, 0, 0, 2.3669},
    {50, 2.49, -0.001, 50, -2.49, 0.0009, 7.1792},
    {50, 2.49, -0.001, 50, -2.49, 0.0010, 7.1792},
    {50, 2.49, -0.001, 50, -2.49, 0.0011, 7.2195},
    {50, 2.49, -0.001, 50, -2.49, 0.0012, 7.2195},
    {50, -0.001, 2.49, 50, 0.0009, -2.49, 4.8045},
    {50, -0.001, 2.49, 50, 0.0010, -2.49, 4.8045},
    {50, -0.001, 2.49, 50, 0.0011, -2.49, 4.7461},
    {50, 2.5, 0, 50, 0, -2.5, 4.3065},
    {50, 2.5, 0, 73, 25, -18, 27.1492},
    {50, 2.5, 0, 61, -5, 29, 22.8977},
    {50, 2.5, 0, 56, -27, -3, 31.9030},
    {50, 2.5, 0, 58, 24, 15, 19.4535},
    {50, 2.5, 0, 50, 3.1736, 0.5854, 1.0000},
    {50, 2.5, 0, 50, 3.2972, 0, 1.0000},
    {50, 2.5, 0, 50, 1.8634, 0.5757, 1.0000},
    {50, 2.5, 0, 50, 3.2592, 0.3350, 1.0000},
    {60.2574, -34.0099, 36.2677, 60.4626, -34.1751, 39.4387, 1.2644},
    {63.0109, -31.0961, -5.8663, 62.8187, -29.7946, -4.0864, 1.2630},
    {61.2901, 3.7196, -5.3901, 61.4292, 2.2480, -4.9620, 1.8731},
    {35.0831, -44.1164, 3.7933, 35.0232, -40.0716, 1.5901, 1.8645},
    {22.7233, 20.0904, -46.6940, 23.0331, 14.9730, -42.5619, 2.0373},
    {36.4612, 47.8580, 18.3852, 36.2715, 50.5065, 21.2231, 1.4146},
    {90.8027, -2.0831, 1.4410, 91.1528, -1.6435, 0.0447, 1.4441},
    {90.9257, -0.5406, -0.9208, 88.6381, -0.8985, -0.7239, 1.5381},
    {6.7747, -0.2908, -2.4247, 5.8714, -0.0985, -2.2286, 0.6377},
    {2.0776, 0.0795, -1.1350, 0.9033, -0.0636, -0.5514, 0.9082},
};

static imf_lab in_every_lane(const double *lab) {
    return (imf_lab){vf_splat((float)lab[0]), vf_splat((float)lab[1]), vf_splat((float)lab[2])};
}

TEST(measure_gives_the_published_ciede2000) {
    for (size_t i = 0; i < IMF_COUNT(published); i++)
        for (int swap = 0; swap <= 3; swap += 3) {
            const double *p = published[i] + swap, *q = published[i] + 3 - swap;
            const double kernel = imf_delta_e(in_every_lane(p), in_every_lane(q))[0];
            REQUIRE(fabs(kernel - published[i][6]) < 1e-4, "pair %zu gives %.5f", i + 1, kernel);
            REQUIRE(fabs(reference_delta_e(p, q) - published[i][6]) < 1e-4,
                    "the reference fails pair %zu", i + 1);
        }
}
