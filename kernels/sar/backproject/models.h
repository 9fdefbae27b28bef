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
    float position[IMF_CUBIC_TERMS]; /* with no j^3 */
    /* A cubic in the fine model. Else its first two terms are a line in the position. */
    float phase[IMF_CUBIC_TERMS];
} imf_plane_model;

/* The coefficients of 1, j and j^2 in column i. */
#define IMF_CUBIC_IN_COLUMN(terms, i)                                                              \
    {(terms)[0] + (i) * ((terms)[1] + (i) * ((terms)[2] + (i) * (terms)[3])),                      \
     (terms)[4] + (i) * ((terms)[5] + (i) * (terms)[6]), (terms)[7] + (i) * (terms)[8]}

/* Adds `share` of one leg's change in length: s + t / 2R - s t / 2R^2, where s is the offset along
 * the leg and t the square of the offset across it. */
IMF_INLINE void imf_add_leg_cubic(const imf_leg *leg, double step_x, double step_y, double share,
                                  double terms[IMF_CUBIC_TERMS]) {
    const double a = leg->unit[0] * step_x, b = leg->unit[1] * step_y;
    const double half = share * leg->inverse / 2;
    const double ii = (step_x * step_x - a * a) * half, jj = (step_y * step_y - b * b) * half;
    const double ij = -2 * a * b * half;
    terms[1] += share * a;
    terms[4] += share * b;
    terms[2] += ii;
    terms[5] += ij;
    terms[7] += jj;
    terms[3] -= a * ii * leg->inverse;
    terms[6] -= (a * ij + b * ii) * leg->inverse;
    terms[8] -= (a * jj + b * ij) * leg->inverse;
    terms[9] -= b * jj * leg->inverse;
}

/* The tile reaches `half_rows` rows from its centre. */
IMF_INLINE imf_plane_model imf_plane_model_of(const imf_backprojection *constants,
                                              imf_range_model kind, const imf_pair *pair,
                                              int half_rows, double per_turn) {
    const double step_x = constants->grid.x.step, step_y = constants->grid.y.step;
    double range[IMF_CUBIC_TERMS] = {0}, turns[IMF_CUBIC_TERMS];
    imf_add_leg_cubic(&pair->legs[0], step_x, step_y, constants->bistatic ? 0.5 : 1, range);
    if (constants->bistatic)
        imf_add_leg_cubic(&pair->legs[1], step_x, step_y, 0.5, range);
    for (int term = 0; term < IMF_CUBIC_TERMS; term++)
        turns[term] = range[term] * pair->turns_per_m;
    turns[0] = pair->turns;
    /* i and j are whole numbers, so whole turns a pixel change nothing. Without them the phase
     * stays within tens of radians, not thousands, which is worth 30 dB in float32. */
    turns[1] = imf_wrap_turns(turns[1]);
    turns[4] = imf_wrap_turns(turns[4]);
    turns[2] += constants->turns_per_m2 * range[1] * range[1];
    turns[5] += constants->turns_per_m2 * range[1] * range[4] * 2;
    turns[7] += constants->turns_per_m2 * range[4] * range[4];
    range[4] += 0.75 * half_rows * half_rows * range[9]; /* Chebyshev's line for j^3 */
    imf_plane_model model;
    for (int term = 0; term < IMF_CUBIC_TERMS; term++) {
        model.phase[term] = (float)(turns[term] * per_turn);
        model.position[term] = (float)(range[term] * pair->bins_per_m);
    }
    model.position[0] = (float)pair->fraction;
    if (kind == IMF_MODEL_PLANE)
        imf_phase_from_position(pair, per_turn, &model.phase[0], &model.phase[1]);
    return model;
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
        const double per_bin = legs[0].inverse / pair->bins_per_m;
        model.series[0] = (float)(pair->bins_per_m * legs[0].inverse / 2);
        model.series[1] = (float)(-per_bin / 2);
        model.series[2] = (float)(per_bin * per_bin / 2);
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
