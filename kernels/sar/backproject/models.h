/* The float32 models of a fast pair. Each gives a point's position, in bins from the centre bin,
 * and its phase, in a unit of the caller's choice (`per_turn` is 1 for turns, 2 pi for radians).
 * The macros work on floats and on vectors of them. */
#ifndef IMF_KERNELS_SAR_MODELS_H
#define IMF_KERNELS_SAR_MODELS_H

#include "kernels/sar/backproject/pair.h"

/* The phase as a line in the position. */
IMF_INLINE void imf_phase_from_position(const imf_pair *pair, double per_turn, float *at_zero,
                                        float *slope) {
    const double turns_per_bin = pair->turns_per_m / pair->bins_per_m;
    *at_zero = (float)(imf_wrap_turns(pair->turns - pair->fraction * turns_per_bin) * per_turn);
    *slope = (float)(turns_per_bin * per_turn);
}

/* Cubics in i and j, the column and the row counted from the tile's centre pixel. The terms stand
 * in the order 1, i, i^2, i^3, j, ij, i^2 j, j^2, i j^2, j^3. */
enum { IMF_CUBIC_TERMS = 10 };

typedef struct __attribute__((aligned(16))) {
    float position[IMF_CUBIC_TERMS]; /* with no j^3, but in the split model */
    /* A cubic in the fine model. Else its first two terms are a line in the position. */
    float phase[IMF_CUBIC_TERMS];
} imf_plane_model;

/* The coefficients of 1, j and j^2 in column i. */
#define IMF_CUBIC_IN_COLUMN(terms, i)                                                              \
    {(terms)[0] + (i) * ((terms)[1] + (i) * ((terms)[2] + (i) * (terms)[3])),                      \
     (terms)[4] + (i) * ((terms)[5] + (i) * (terms)[6]), (terms)[7] + (i) * (terms)[8]}
/* The whole cubic at row j of that column. */
#define IMF_CUBIC_IN_ROW(column, terms, j)                                                         \
    ((column)[0] + (j) * ((column)[1] + (j) * ((column)[2] + (j) * (terms)[9])))

/* The change of range across a tile, in metres. Its linear part needs float64. */
typedef struct {
    double slopes[2];
    float terms[IMF_CUBIC_TERMS]; /* of the second and third order */
} imf_range_cubic;

/* Adds `share` of one leg's change in length: s + t / 2R - s t / 2R^2, where s is the offset along
 * the leg and t the square of the offset across it. */
IMF_INLINE void imf_add_leg_cubic(const imf_leg *leg, const imf_chart *chart, float share,
                                  imf_range_cubic *range) {
    double along[2] = {0, 0};
    float squares[3] = {0, 0, 0}, bends[3] = {0, 0, 0}, *terms = range->terms;
    for (int axis = 0; axis < 3; axis++) {
        const imf_chart_axis *own = &chart->axes[axis];
        along[0] += leg->unit[axis] * own->exact_step[0];
        along[1] += leg->unit[axis] * own->exact_step[1];
        for (int term = 0; term < 3; term++) {
            squares[term] += own->step[term / 2] * own->step[term > 0];
            bends[term] += share * (float)leg->unit[axis] * own->bend[term];
        }
    }
    const float a = (float)along[0], b = (float)along[1];
    const float inverse = (float)leg->inverse, half = share * inverse / 2;
    const float ii = (squares[0] - a * a) * half, jj = (squares[2] - b * b) * half;
    const float ij = 2 * (squares[1] - a * b) * half;
    range->slopes[0] += share * along[0];
    range->slopes[1] += share * along[1];
    terms[2] += ii + bends[0];
    terms[5] += ij + bends[1];
    terms[7] += jj + bends[2];
    terms[3] -= a * ii * inverse;
    terms[6] -= (a * ij + b * ii) * inverse;
    terms[8] -= (a * jj + b * ij) * inverse;
    terms[9] -= b * jj * inverse;
}

IMF_INLINE imf_range_cubic imf_range_cubic_of(const imf_backprojection *constants,
                                              const imf_pair *pair, const imf_chart *chart) {
    imf_range_cubic range = {{0, 0}, {0}};
    imf_add_leg_cubic(&pair->legs[0], chart, constants->bistatic ? 0.5f : 1, &range);
    if (constants->bistatic)
        imf_add_leg_cubic(&pair->legs[1], chart, 0.5f, &range);
    return range;
}

/* All but the linear terms. */
IMF_INLINE imf_plane_model imf_curved_part(const imf_backprojection *constants,
                                           const imf_pair *pair, const imf_range_cubic *range,
                                           double per_turn) {
    const float phase_per_m = (float)(pair->turns_per_m * per_turn);
    const float video = (float)constants->turns_per_m2 * (float)per_turn;
    const float a = (float)range->slopes[0], b = (float)range->slopes[1];
    imf_plane_model model;
    for (int term = 1; term < IMF_CUBIC_TERMS; term++) {
        model.phase[term] = range->terms[term] * phase_per_m;
        model.position[term] = range->terms[term] * (float)pair->bins_per_m;
    }
    model.phase[0] = (float)(pair->turns * per_turn);
    model.phase[2] += video * a * a;
    model.phase[5] += video * a * b * 2;
    model.phase[7] += video * b * b;
    model.position[0] = (float)pair->fraction;
    return model;
}

IMF_INLINE imf_plane_model imf_plane_model_of(const imf_backprojection *constants,
                                              imf_range_model kind, const imf_pair *pair,
                                              const imf_tile *tile, const imf_chart *chart,
                                              double per_turn) {
    const imf_range_cubic range = imf_range_cubic_of(constants, pair, chart);
    imf_plane_model model = imf_curved_part(constants, pair, &range, per_turn);
    /* Chebyshev's line stands for j^3. */
    const float line = 0.75f * tile->middle[1] * tile->middle[1] * range.terms[9];
    model.position[1] = (float)(range.slopes[0] * pair->bins_per_m);
    model.position[4] = (float)((range.slopes[1] + line) * pair->bins_per_m);
    if (kind == IMF_MODEL_PLANE) {
        imf_phase_from_position(pair, per_turn, &model.phase[0], &model.phase[1]);
        return model;
    }
    /* i and j are whole numbers, so whole turns a pixel change nothing. Without them the phase
     * stays within tens of radians, not thousands, which is worth 30 dB in float32. */
    model.phase[1] = (float)(imf_wrap_turns(range.slopes[0] * pair->turns_per_m) * per_turn);
    model.phase[4] = (float)(imf_wrap_turns(range.slopes[1] * pair->turns_per_m) * per_turn);
    return model;
}

/* How far positions in the tile leave the linear part of their model, in bins, and a little more.
 */
IMF_INLINE float imf_position_bend(const imf_plane_model *model, const imf_tile *tile) {
    const float i = tile->middle[0], j = tile->middle[1], *p = model->position;
    return i * i * (fabsf(p[2]) + i * fabsf(p[3]) + j * fabsf(p[6])) +
           j * (i * fabsf(p[5]) + j * (fabsf(p[7]) + i * fabsf(p[8]))) + 0.01f;
}

/* The bins that a window needs to hold any patch of the tile, if it is placed by that linear part.
 */
IMF_INLINE float imf_patch_bins(const imf_plane_model *model, const imf_tile *tile, int width,
                                int height) {
    return fabsf(model->position[1]) * (float)(width - 1) +
           fabsf(model->position[4]) * (float)(height - 1) + 2 * imf_position_bend(model, tile) + 2;
}

/* The split model's slopes have so few bits that float32 holds their multiples and sums exactly.
 * What they leave over is small, and so is its rounding. */
typedef struct __attribute__((aligned(16))) {
    imf_plane_model rest;
    float position[2], turns[2]; /* for each column and each row */
} imf_split_model;

IMF_INLINE float imf_few_bits(double value) {
    return rintf((float)value * 256) / 256;
}

IMF_INLINE imf_split_model imf_split_model_of(const imf_backprojection *constants,
                                              const imf_pair *pair, const imf_chart *chart,
                                              double per_turn) {
    const imf_range_cubic range = imf_range_cubic_of(constants, pair, chart);
    imf_split_model model;
    model.rest = imf_curved_part(constants, pair, &range, per_turn);
    for (int side = 0; side < 2; side++) {
        const double bins = range.slopes[side] * pair->bins_per_m;
        const double turns = imf_wrap_turns(range.slopes[side] * pair->turns_per_m);
        model.position[side] = imf_few_bits(bins);
        model.turns[side] = imf_few_bits(turns);
        model.rest.position[1 + 3 * side] = (float)(bins - model.position[side]);
        model.rest.phase[1 + 3 * side] = (float)((turns - model.turns[side]) * per_turn);
    }
    return model;
}

/* A smooth weighting as a cubic in i and j. */
IMF_INLINE void imf_weight_cubic(const imf_weight_model *model, const imf_chart *chart,
                                 float terms[IMF_CUBIC_TERMS]) {
    const float *taper = model->taper;
    float a = 0, b = 0;
    for (int axis = 0; axis < 3; axis++) {
        a += imf_weight_slope(model, axis) * chart->axes[axis].step[0];
        b += imf_weight_slope(model, axis) * chart->axes[axis].step[1];
    }
    terms[0] = taper[0];
    terms[1] = taper[1] * a;
    terms[2] = taper[2] * a * a;
    terms[3] = taper[3] * a * a * a;
    terms[4] = taper[1] * b;
    terms[5] = taper[2] * a * b * 2;
    terms[6] = taper[3] * a * a * b * 3;
    terms[7] = taper[2] * b * b;
    terms[8] = taper[3] * a * b * b * 3;
    terms[9] = taper[3] * b * b * b;
}

/* The other models start from a point's offset (x, y, z) from the centre, and n = x^2 + y^2 + z^2.
 * They give a length, of which phase and position are linear functions. The series counts in bins,
 * so its length is the position itself. */
typedef struct {
    float twice[3], length; /* twice the vector from the antenna to the centre, and its length */
} imf_leg_model;

typedef struct __attribute__((aligned(16))) {
    float phase, phase_slope, position, position_slope;
    imf_leg_model first;
    union {
        imf_leg_model second;
        float series[3]; /* the factors of n, s^2 and s^3; `first` then holds the unit vector */
    };
    float phase_curve; /* only for IMF_MODEL_LEGS */
} imf_point_model;

/* The squared distance from the leg's antenna, less the centre's. */
#define IMF_LEG_GROWTH(leg, x, y, z, n)                                                            \
    ((n) + (x) * (leg).twice[0] + (y) * (leg).twice[1] + (z) * (leg).twice[2])

/* With s = growth / 2R, the change in distance is s - s^2 / 2R + s^3 / 2R^2 - ... */
#define IMF_SERIES_VARIABLE(model, x, y, z, n)                                                     \
    IMF_LEG_GROWTH((model).first, x, y, z, (n) * (model).series[0])
#define IMF_SERIES_POSITION(model, s)                                                              \
    ((model).position + (s) * (1.0f + (s) * ((model).series[1] + (s) * (model).series[2])))

IMF_INLINE imf_leg_model imf_leg_model_of(const imf_leg *leg, double scale) {
    const imf_leg_model model = {{(float)(leg->unit[0] * scale), (float)(leg->unit[1] * scale),
                                  (float)(leg->unit[2] * scale)},
                                 (float)leg->length};
    return model;
}

IMF_INLINE imf_point_model imf_point_model_of(const imf_backprojection *constants,
                                              imf_range_model kind, const imf_pair *pair,
                                              double per_turn) {
    const imf_leg *legs = pair->legs;
    const double share = kind == IMF_MODEL_LEGS ? 0.5 : 1; /* its length is the sum of two */
    imf_point_model model;
    model.phase_slope = (float)(pair->turns_per_m * per_turn * share);
    model.position_slope = (float)(pair->bins_per_m * share);
    model.phase_curve = (float)(constants->turns_per_m2 * per_turn * share * share);
    model.first = imf_leg_model_of(&legs[0], kind == IMF_MODEL_SERIES ? pair->bins_per_m
                                                                      : 2 * legs[0].length);
    model.second = imf_leg_model_of(&legs[1], 2 * legs[1].length);
    if (kind == IMF_MODEL_SERIES) {
        const float per_bin = (float)legs[0].inverse / (float)pair->bins_per_m;
        model.series[0] = (float)pair->bins_per_m * (float)legs[0].inverse / 2;
        model.series[1] = -per_bin / 2;
        model.series[2] = per_bin * per_bin / 2;
        model.position = (float)pair->fraction;
        imf_phase_from_position(pair, per_turn, &model.phase, &model.phase_slope);
        return model;
    }
    double at_centre = 0;
    if (kind == IMF_MODEL_ROOT) { /* its length is the whole distance, and it keeps the square */
        model.first.length = (float)(legs[0].length * legs[0].length);
        at_centre = (legs[0].length + model.first.length * legs[0].inverse) / 2;
    }
    model.phase = (float)(pair->turns * per_turn - at_centre * model.phase_slope);
    model.position = (float)(pair->fraction - at_centre * model.position_slope);
    return model;
}

#endif
