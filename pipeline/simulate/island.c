/* A made-up island as a radar in the south sees it. Places are (u, v), with u from -1 in the west
 * to 1 in the east and v to the same scale; brightness is in dB below a unit target. */
#include "pipeline/sar/echo/echo.h"

enum { SEA_DB = -57, PAVED_DB = -60, SHADOW_DB = -70 };

/* From 0 up to 1. */
static double hash(double a, double b, int stream) {
    uint64_t bits = (uint64_t)(int64_t)floor(a) * 0x9E3779B97F4A7C15u +
                    (uint64_t)(int64_t)floor(b) * 0xC2B2AE3D27D4EB4Fu +
                    (uint64_t)stream * 0x165667B19E3779F9u;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 31) * 0xD6E8FEB86659FD93u;
    return (double)(bits >> 11) * 0x1p-53;
}

/* Smooth, from -1 to 1, with features of size 1. */
static double noise(double u, double v, int stream) {
    const double s = 0.5 - 0.5 * cos(IMF_PI * (u - floor(u))),
                 t = 0.5 - 0.5 * cos(IMF_PI * (v - floor(v)));
    const double south = (1 - s) * hash(u, v, stream) + s * hash(u + 1, v, stream);
    const double north = (1 - s) * hash(u, v + 1, stream) + s * hash(u + 1, v + 1, stream);
    return 2 * ((1 - t) * south + t * north) - 1;
}

typedef struct {
    double along, across;
} offset;

/* (u, v) as seen from (u0, v0) when facing `degrees` north of east. */
static offset seen_from(double u, double v, double u0, double v0, double degrees) {
    const double c = cos(degrees * IMF_DEGREE), s = sin(degrees * IMF_DEGREE);
    return (offset){c * (u - u0) + s * (v - v0), c * (v - v0) - s * (u - u0)};
}

static bool in_box(offset at, double along, double across, double half_length, double half_width) {
    return fabs(at.along - along) < half_length && fabs(at.across - across) < half_width;
}

/* Roughly the distance inland; negative at sea. */
static double inland(double u, double v) {
    const double oval = 0.62 * (1 - hypot((u + 0.05) / 0.90, (v - 0.10) / 0.59));
    const double bay = hypot(u - 0.42, v + 0.42) - 0.27;
    return fmin(oval, bay) + 0.06 * noise(4 * u, 4 * v, 1) + 0.022 * noise(11 * u, 11 * v, 2) +
           0.007 * noise(31 * u, 31 * v, 3);
}

static bool is_aircraft(offset at) {
    return in_box(at, 0, 0, 0.003, 0.02) ||
           in_box(at, 0, 0.002 - 0.4 * fabs(at.along), 0.019, 0.003) ||
           in_box(at, 0, -0.017, 0.008, 0.002);
}

/* This and the next few give NaN where they have nothing. */
static double airfield(double u, double v) {
    const offset at = seen_from(u, v, -0.33, -0.08, 17);
    if (!in_box(at, 0, 0.03, 0.43, 0.085) && !in_box(at, 0.08, 0.14, 0.19, 0.075))
        return NAN;
    if (in_box(at, 0.08, 0.135, 0.17, 0.04)) {
        const offset stand = {remainder(at.along - 0.08, 0.064), at.across - 0.14};
        return fabs(at.along - 0.08) < 0.16 && is_aircraft(stand) ? -22 : PAVED_DB;
    }
    if (in_box(at, 0.08, 0.19, 0.15, 0.013))
        return fabs(remainder(at.along - 0.08, 0.1)) > 0.04 ? PAVED_DB
               : at.across < 0.183                          ? -13
                                                            : -30;
    if (in_box(at, 0, 0, 0.39, 0.026) && !in_box(at, 0, 0, 0.39, 0.022))
        return fabs(remainder(at.along, 0.03)) < 0.002 ? -12 : PAVED_DB;
    const bool link = fabs(remainder(at.along, 0.19)) < 0.009 && in_box(at, 0, 0.04, 0.39, 0.035);
    const bool paved = in_box(at, 0, 0, 0.39, 0.022) || in_box(at, 0, 0.072, 0.389, 0.009) ||
                       in_box(at, 0.08, 0.09, 0.03, 0.02);
    return paved || link ? PAVED_DB : -41;
}

static double town(double u, double v) {
    const offset at = seen_from(u, v, 0.40, 0.02, -12);
    const double column = at.along / 0.075, row = at.across / 0.06;
    if (hypot((floor(column) + 0.5) * 0.075 / 0.3, (floor(row) + 0.5) * 0.06 / 0.24) > 1)
        return NAN;
    const double s = column - floor(column), t = row - floor(row);
    if (s < 0.16 || t < 0.2)
        return PAVED_DB;
    const double house = (s - 0.16) / 0.28, depth = (t - 0.2) / 0.4;
    const double kind = hash(3 * floor(column) + house, 2 * floor(row) + depth, 4);
    if (kind < 0.15 || house - floor(house) > 0.78)
        return -39;
    const double behind = depth - floor(depth);
    return behind < 0.2 ? -24 + 13 * kind : behind < 0.62 ? -35 + 8 * kind : SHADOW_DB;
}

static double harbour(double u, double v) {
    static const double ships[][4] = {{0.335, -0.25, 78, 0.05},
                                      {0.455, -0.26, 78, 0.04},
                                      {0.5, -0.47, -40, 0.06},
                                      {0.8, -0.42, 115, 0.035},
                                      {-0.02, -0.63, 188, 0.05}};
    for (size_t i = 0; i < IMF_COUNT(ships); i++) {
        const offset at = seen_from(u, v, ships[i][0], ships[i][1], ships[i][2]);
        const double length = ships[i][3], astern = -at.along - length;
        if (fabs(at.across) < 0.22 * length * (1 - pow(at.along / length, 4)))
            return -27 + 16 * pow(hash(at.along * 150, at.across * 150, 5), 2);
        if (i > 1 && astern > 0 && astern < 0.3 &&
            fabs(fabs(at.across) - 0.006 - 0.2 * astern) < 0.004)
            return -40 - 50 * astern;
    }
    const offset quay = seen_from(u, v, 0.42, -0.2, -12);
    const bool pier = fabs(remainder(quay.along, 0.115)) < 0.008 && in_box(quay, 0, 0, 0.13, 0.11);
    return pier && inland(u, v) < 0.01 ? -25 : NAN;
}

static bool is_wooded(double u, double v) {
    return noise(4.5 * u, 4.5 * v, 6) + 0.35 * noise(15 * u, 15 * v, 7) > 0.55;
}

static double countryside(double u, double v) {
    const double road = v - 0.34 + 0.3 * u * u - 0.05 * sin(5 * u);
    if (fabs(road) < 0.006)
        return PAVED_DB;
    if (is_wooded(u, v))
        return (is_wooded(u, v - 0.012) ? -31 : -25) + 7 * noise(70 * u, 70 * v, 8);
    if (is_wooded(u, v - 0.02))
        return SHADOW_DB;
    const offset at = seen_from(u, v, 0, 0, 17);
    const double row = at.across / 0.11, column = at.along / (0.1 + 0.12 * hash(row, 0, 9));
    if (row - floor(row) < 0.05 || column - floor(column) < 0.03)
        return -29 + 5 * noise(60 * u, 60 * v, 10);
    return -47 + 15 * hash(column, row, 11);
}

static double brightness(double u, double v) {
    const double shore = inland(u, v);
    double db = harbour(u, v);
    if (isnan(db) && shore < 0)
        return SEA_DB + 2.5 * sin(90 * v + 35 * u + 5 * noise(5 * u, 5 * v, 12)) +
               14 * exp(shore / 0.012);
    if (isnan(db) && shore < 0.008)
        return -27;
    db = isnan(db) ? airfield(u, v) : db;
    db = isnan(db) ? town(u, v) : db;
    return isnan(db) ? countryside(u, v) : db;
}

void imf_paint_island(const imf_clutter *c, int threads) {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (size_t y = 0; y < c->y.count; y++) {
        for (size_t x = 0; x < c->x.count; x++) {
            const double db =
                brightness(imf_axis_at(c->x, x) / -c->x.first, imf_axis_at(c->y, y) / -c->x.first);
            const double size = pow(10, db / 20),
                         phase = 2 * IMF_PI * hash((double)x, (double)y, 0);
            c->values[y * c->x.count + x] =
                (imf_complex){(float)(size * cos(phase)), (float)(size * sin(phase))};
        }
    }
}
