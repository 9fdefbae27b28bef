/* How one pulse is weighted across one tile, where each point has its own aperture.
 *
 * At an offset d from the tile's centre, the pulse's place in the aperture has changed by
 *
 *   v = (lever + along . d) / sqrt(1 + growth . d + square |d|^2) - lever.
 *
 * That is exact for a beam, and right to the first order for a dwell. The taper is a Taylor series
 * in v. A point that is too near an edge for float32 to tell is tested in float64. */
#ifndef IMF_KERNELS_SAR_WEIGHTS_H
#define IMF_KERNELS_SAR_WEIGHTS_H

#include "kernels/sar/backproject/chart.h"
#include "kernels/sar/backproject/leg.h"

typedef enum {
    IMF_WEIGHTS_EVEN,      /* all points see the pulse, and there is no taper */
    IMF_WEIGHTS_SMOOTH,    /* all do, and a cubic in the linear part of v is enough */
    IMF_WEIGHTS_POINTWISE, /* the whole model */
    IMF_WEIGHTS_EXACT
} imf_weighting;

enum { IMF_WEIGHT_TERMS = 8 };

typedef struct __attribute__((aligned(16))) {
    float taper[IMF_WEIGHT_TERMS];
    float along[3], lever;
    float growth[3], square;
    float place;           /* at the centre */
    float inside, outside; /* a place is surely seen up to one size, and unseen from the other */
} imf_weight_model;

/* For floats and for vectors of them. */
#define IMF_WEIGHT_RADICAND(model, x, y, z, n)                                                     \
    (1.0f + ((n) * (model).square + (x) * (model).growth[0] + (y) * (model).growth[1] +            \
             (z) * (model).growth[2]))
#define IMF_WEIGHT_CHANGE(model, x, y, z, inverse_root)                                            \
    (((model).lever +                                                                              \
      ((x) * (model).along[0] + (y) * (model).along[1] + (z) * (model).along[2])) *                \
         (inverse_root) -                                                                          \
     (model).lever)
#define IMF_CUBIC_AT(terms, v)                                                                     \
    ((terms)[0] + (v) * ((terms)[1] + (v) * ((terms)[2] + (v) * (terms)[3])))
#define IMF_TAPER_AT(model, v)                                                                     \
    (IMF_CUBIC_AT((model).taper, v) + (v) * (v) * ((v) * (v)) * IMF_CUBIC_AT((model).taper + 4, v))

/* The gradient of v at the centre. */
IMF_INLINE float imf_weight_slope(const imf_weight_model *model, int axis) {
    return model->along[axis] - model->lever * model->growth[axis] / 2;
}

/* Bounds on v over the tile. They are infinite where the model does not hold. */
typedef struct {
    float swing; /* on its size */
    float bend;  /* on how far it is from its linear part */
    float doubt; /* on the model's error */
} imf_place_bounds;

/* The curvature of a cosine is at most 2 / sqrt(3) over the distance squared. */
IMF_INLINE imf_place_bounds imf_model_beam(imf_weight_model *model, const imf_beam *beam,
                                           const imf_leg *leg, const imf_tile *tile) {
    const double cosine = imf_dot3(beam->axis, leg->unit);
    const float scale = 2 / (float)(beam->high - beam->low + 2 * IMF_EDGE_COSINE);
    const float inverse = (float)leg->inverse, ratio = tile->radius * inverse;
    model->place = (float)(2 * cosine - beam->low - beam->high) * scale / 2;
    model->lever = (float)cosine * scale;
    model->square = inverse * inverse;
    float over_box = 0;
    for (int axis = 0; axis < 3; axis++) {
        model->along[axis] = (float)beam->axis[axis] * inverse * scale;
        model->growth[axis] = 2 * (float)leg->unit[axis] * inverse;
        over_box += fabsf(imf_weight_slope(model, axis)) * tile->half[axis];
    }
    const float angle = ratio < 0.9f ? ratio / (1 - ratio) : INFINITY;
    const float rounding = 5e-7f * (1 + fabsf(model->lever) + ratio * scale);
    imf_place_bounds bounds;
    bounds.bend = 0.58f * angle * angle * scale + rounding;
    bounds.swing = IMF_MIN(over_box, ratio * scale) + bounds.bend;
    bounds.doubt = ratio < 0.5f ? rounding * (1 + 8 * ratio) : INFINITY;
    return bounds;
}

IMF_INLINE imf_place_bounds imf_model_dwell(imf_weight_model *model, const imf_apertures *apertures,
                                            double time, const imf_tile *tile,
                                            const imf_chart *chart) {
    const float *half = tile->half, squared = half[0] * half[0] + half[1] * half[1];
    const float late = (float)(time - chart->dwell_centre), inverse = 1 / chart->duration;
    const float bends[2] = {apertures->dwell_bend[0] * squared, apertures->dwell_bend[1] * squared};
    float moves = bends[0], grows = bends[1]; /* the most that centre and duration change by */
    model->place = model->lever = 2 * late * inverse;
    model->along[2] = model->growth[2] = model->square = 0;
    for (int axis = 0; axis < 2; axis++) {
        model->along[axis] = -2 * chart->centre_slope[axis] * inverse;
        model->growth[axis] = 2 * chart->duration_slope[axis] * inverse;
        moves += fabsf(chart->centre_slope[axis]) * half[axis];
        grows += fabsf(chart->duration_slope[axis]) * half[axis];
    }
    imf_place_bounds bounds = {INFINITY, INFINITY, INFINITY};
    if (!(4 * grows < chart->duration)) {
        if (fabsf(late) > 1.01f * (moves + (chart->duration + grows) / 2)) {
            model->place = 2;
            bounds.swing = 0;
        }
        return bounds;
    }
    const float size = fabsf(model->place), moved = 2 * moves * inverse, grown = grows * inverse;
    const float rounding = 6e-7f * (1 + size + moved), shrunk = 1 / (1 - grown);
    const float curved = (2 * bends[0] + (size + moved) * bends[1] * shrunk) * inverse * shrunk;
    bounds.swing = (moved + size * grown) * shrunk + rounding;
    bounds.doubt = curved + 1.5f * (size + moved) * grown * grown + rounding;
    bounds.bend = curved + bounds.swing * grown + rounding;
    return bounds;
}

/* `leg` leads from the middle of the antennas to the tile's centre. A dwell has no use for it. */
IMF_INLINE imf_place_bounds imf_model_place(imf_weight_model *model, const imf_apertures *apertures,
                                            const imf_beam *beam, const imf_leg *leg,
                                            const imf_tile *tile, const imf_chart *chart) {
    return apertures->dwells ? imf_model_dwell(model, apertures, beam->time, tile, chart)
                             : imf_model_beam(model, beam, leg, tile);
}

/* By how much the tile's places keep clear of the aperture, or inside it. Where neither is
 * positive, an edge may cross the tile. */
typedef struct {
    float outside, inside;
} imf_clearance;

/* A limit that no cosine can pass is no edge. */
IMF_INLINE imf_clearance imf_clearance_of(const imf_apertures *apertures, const imf_beam *beam,
                                          float place, float swing) {
    const bool has_low = apertures->dwells || beam->low > -1;
    const bool has_high = apertures->dwells || beam->high < 1;
    const float below = has_low ? -place : -1, above = has_high ? place : -1;
    const imf_clearance clearance = {fabsf(place) - swing - 1, 1 - swing - IMF_MAX(below, above)};
    return clearance;
}

IMF_INLINE void imf_expand_taper(imf_weight_model *model, const imf_apertures *apertures) {
    float step[2], turn[2] = {1, 0}; /* cosine and sine */
    for (int k = 0; k < IMF_WEIGHT_TERMS; k++)
        model->taper[k] = k == 0;
    if (apertures->taper.count < 2)
        return;
#ifdef __CUDA_ARCH__
    sincospif(model->place, &step[1], &step[0]);
#else
    step[0] = cosf((float)IMF_PI * model->place);
    step[1] = sinf((float)IMF_PI * model->place);
#endif
    for (int m = 1; m < apertures->taper.count; m++) {
        const float cosine = turn[0] * step[0] - turn[1] * step[1];
        turn[1] = turn[0] * step[1] + turn[1] * step[0];
        turn[0] = cosine;
        float size = apertures->taper_terms[m];
        for (int k = 0; k < IMF_WEIGHT_TERMS; k++) { /* cosine, -sine, -cosine, sine */
            model->taper[k] += size * turn[k % 2];
            size *= (float)m * (float)((k % 2 ? IMF_PI : -IMF_PI) / (k + 1));
        }
    }
}

/* The errors of the two models of a taper, relative to the least weight in the tile. */
typedef struct {
    float smooth, pointwise;
} imf_taper_errors;

IMF_INLINE imf_taper_errors imf_taper_errors_of(const imf_weight_model *model,
                                                const imf_apertures *apertures,
                                                imf_place_bounds bounds, float sag) {
    float power = 1, change = 0, slope = 0, beyond_cubic = 0;
    for (int k = 1; k < IMF_WEIGHT_TERMS; k++) {
        const float size = fabsf(model->taper[k]);
        slope += (float)k * size * power;
        power *= bounds.swing;
        change += size * power;
        beyond_cubic += k > 3 ? size * power : 0;
    }
    for (int axis = 0; axis < 3; axis++) /* the plane models take the tile to be flat */
        bounds.bend += fabsf(imf_weight_slope(model, axis)) * sag;
    const float rest = apertures->taper_remainder * power * bounds.swing + 3e-7f;
    const float inverse = 1 / IMF_CLAMP(model->taper[0] - change, apertures->taper_floor, 1.0f);
    const imf_taper_errors errors = {(rest + beyond_cubic + slope * bounds.bend) * inverse,
                                     (rest + slope * bounds.doubt) * inverse};
    return errors;
}

/* Completes the model of a pulse that is not clear of the tile, and chooses the simplest weighting
 * whose error is within `allowed`. */
IMF_INLINE imf_weighting imf_choose_weighting(imf_weight_model *model,
                                              const imf_apertures *apertures, const imf_look *look,
                                              imf_place_bounds bounds, const imf_chart *chart,
                                              float allowed) {
    const bool whole =
        look->merged ||
        imf_clearance_of(apertures, &look->beam, model->place, bounds.swing).inside > 0;
    if (whole && apertures->taper.count < 2)
        return IMF_WEIGHTS_EVEN;
    model->inside = whole ? INFINITY : 1 - bounds.doubt;
    model->outside = whole ? INFINITY : 1 + bounds.doubt;
    imf_expand_taper(model, apertures);
    if (!(bounds.doubt < 0.01f))
        return IMF_WEIGHTS_EXACT;
    if (apertures->taper.count < 2)
        return IMF_WEIGHTS_POINTWISE;
    const imf_taper_errors errors =
        imf_taper_errors_of(model, apertures, bounds, imf_chart_sag(chart));
    return whole && errors.smooth <= allowed ? IMF_WEIGHTS_SMOOTH
           : errors.pointwise <= allowed     ? IMF_WEIGHTS_POINTWISE
                                             : IMF_WEIGHTS_EXACT;
}

#endif
