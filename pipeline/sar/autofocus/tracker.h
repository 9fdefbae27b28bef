/* The state that the estimator's steps share: a few points, a trial correction, and what each pulse
 * then adds to each point. A point in focus gets the same value from every pulse.
 *
 * Threads share out points or pulses, and every sum runs in a fixed order. */
#ifndef IMF_PIPELINE_SAR_AUTOFOCUS_TRACKER_H
#define IMF_PIPELINE_SAR_AUTOFOCUS_TRACKER_H

#include "io/radar/vector.h"
#include "kernels/sar/autofocus/measure.h"
#include "kernels/sar/detect.h"
#include "pipeline/runtime/buffer.h"
#include "pipeline/sar/autofocus/estimate.h"

typedef struct {
    imf_vector at;
    imf_vector look, sweep; /* the mean direction to the antennas, and its change a pulse */
    double energy;          /* of its prompt gates */
    double trust;           /* 10 for a lone target in focus, and below 1 for clutter */
    double walk,
        lever; /* in a narrow aperture, its envelope drifts by walk / lever metres a pulse */
    imf_vector misfit; /* in a wide one, the way from where it focuses to its envelope's peak */
} imf_tracked_point;

/* A point at a knot: how its range has changed since the knot before, and how well that is known.
 */
typedef struct {
    imf_vector look;
    double change, weight;
} imf_sighting;

typedef struct {
    imf_arena arena;
    const imf_echoes *echoes;
    imf_isa isa;
    int threads, point_count;
    imf_error_model model;
    size_t pulses;
    size_t span;                      /* the pulses that see a point, on average */
    double radians_per_m, bins_per_m; /* of range, with their signs */

    /* The aperture is beyond about 90 degrees, so that a ramp of phase blurs the image. In a narrow
     * one it only moves it. */
    bool wide;
    size_t *stand_ins; /* for each pulse, itself or, if it is invalid, a valid one nearby */
    double *ramp;      /* how far along the track each pulse is from the middle, in mean steps */

    imf_flight flight; /* with the trial correction */
    imf_tracked_point points[IMF_MOST_CHIP_POINTS];
    imf_vector first_place;                        /* of the brightest pixel */
    double first_coherences[IMF_MOST_CHIP_POINTS]; /* as they were gathered */
    imf_vector *sights; /* for each pulse, the direction from the points to the antennas */
    double *found;      /* for each pulse, the phase error that a step has found */

    /* [point][pulse] */
    const imf_chip *chips;
    double *origins;
    imf_gates *gates;
    /* [point][knot]: means of the gates under overlapping triangles, which keep only the targets
     * near each point. The first and last knots are at the first and last pulses. */
    imf_gates *knots;
    size_t knot_count;
    double knot_spacing;
    double *knot_values; /* room for one value a knot, and for one vector */
    imf_vector *knot_errors;
    imf_sighting *sightings; /* [knot][point] */
    imf_pulse_error *kept;   /* room for a correction that may be the best */

    imf_complex *scratch; /* [3 or more points][scratch_size], which is 2 * pulses or more */
    imf_complex *roots;   /* exp(-2j pi i / scratch_size) */
    size_t scratch_size;
} imf_tracker;

/* Release `arena` afterwards, even after a failure. */
imf_status imf_tracker_init(imf_tracker *tracker, const imf_run *run,
                            const imf_gathering *gathering, imf_error *error);
/* Goes back to no correction, and to the points that were gathered. */
void imf_tracker_reset(imf_tracker *tracker, const imf_gathering *gathering, imf_error_model model);

/* These two bring one point's gates up to date, and its knots and its trust. */
void imf_follow_point(imf_tracker *tracker, int point);
void imf_smooth_point(imf_tracker *tracker, int point);
/* These need gates: a point's value in the image, and the share of its energy that adds up there.
 */
imf_complex imf_value_of(const imf_tracker *tracker, int point);
double imf_coherence_of(const imf_tracker *tracker, int point);
/* A pulse's correction as a phase, for the middle of the points. */
double imf_phase_along_sight(const imf_tracker *tracker, size_t pulse);
/* Sets the knots about span / `parts` pulses apart, and at least two. */
void imf_space_knots(imf_tracker *tracker, size_t parts);
/* The direction from a point to the antennas. */
imf_vector imf_look_from(const imf_tracker *tracker, imf_vector point, size_t pulse);

static inline size_t imf_knot_pulse(const imf_tracker *tracker, size_t knot) {
    return (size_t)lrint((double)knot * tracker->knot_spacing);
}

static inline const imf_gates *imf_knots_of(const imf_tracker *tracker, int point) {
    return tracker->knots + (size_t)point * tracker->knot_count;
}

/* a conj(b), whose angle is how far a is ahead of b. */
static inline imf_complex imf_lead(imf_complex a, imf_complex b) {
    return imf_complex_product(a, (imf_complex){b.re, -b.im});
}

static inline imf_complex imf_add_scaled(imf_complex sum, imf_complex value, float scale) {
    return (imf_complex){sum.re + value.re * scale, sum.im + value.im * scale};
}

static inline double imf_angle_of(imf_complex value) {
    return value.re == 0 && value.im == 0 ? 0 : atan2f(value.im, value.re);
}

static inline imf_complex imf_phasor(double angle) {
    return (imf_complex){cosf((float)angle), sinf((float)angle)};
}

static inline double imf_wrap_angle(double angle) {
    return angle - 2 * IMF_PI * rint(angle / (2 * IMF_PI));
}

/* Takes out of the pulses' `values` what does not change the focus: their mean, and in a narrow
 * aperture the ramp that fits best. Returns its slope. */
double imf_remove_trend(const imf_tracker *tracker, double *values);
/* Adds `found` to the correction, as phase or as motion along the sights. */
void imf_correct_by_found(imf_tracker *tracker);
/* Makes the correction move the image by `way`. A phase can move it only across range. */
void imf_move_scene(imf_tracker *tracker, imf_vector way);

/* The steps. */

/* Needs gates. */
bool imf_aperture_is_wide(imf_tracker *tracker);
/* Moves each point onto the brightest target at its range, and leaves gates and knots up to date.
 * Unless the search goes `far`, the target must be within a few resolution cells. */
void imf_centre_points(imf_tracker *tracker, size_t parts, bool far);
/* Moves a point so that its range grows by `range`, and by `slope` more with each pulse. */
void imf_move_point(imf_tracked_point *point, double range, double slope);
/* A first estimate, from neighbouring pulses alone. It needs no focus at all. */
void imf_correct_from_pairs(imf_tracker *tracker);
/* The error that all points share. Needs gates and knots. */
void imf_correct_common_error(imf_tracker *tracker);
/* The same for points that are nearly in focus, from the whole aperture. Needs gates. */
void imf_polish(imf_tracker *tracker);
/* The motion in three dimensions that explains how the points differ. Needs knots. */
void imf_correct_motion(imf_tracker *tracker);
/* The level move of the image that keeps a correction of positions from changing the ranges to the
 * points, where they are bright. Needs gates. */
imf_vector imf_way_back(const imf_tracker *tracker);

/* The evidence for a correction. All need gates. */

/* Whether the echoes hold more of an error than the scene and the noise could have made. */
bool imf_echoes_show_error(imf_tracker *tracker);
/* Whether a point that was in focus no longer is, as when a moving target has been focused. */
bool imf_blurs_sharp_point(const imf_tracker *tracker);
/* Whether two targets in different places are in focus. One alone tells nothing of motion across
 * its sight. */
bool imf_has_two_targets(const imf_tracker *tracker);

#endif
