/* The order of the estimator's steps, and the choice between its models. */
#include "pipeline/sar/autofocus/estimate.h"

#include "pipeline/sar/autofocus/tracker.h"

/* A model with more freedom must make the points this much brighter. Motion is smooth, so it must
 * do far better to take the place of a phase that jumps, whose ramp it would leave as a shift. */
static const double WORTHWHILE = 1.02, AGAINST_JUMPS = 1.3;
static const double LARGE_RADIANS = 1;                    /* rms */
static const double SLIGHT_GAIN = 2.2, MODERATE_GAIN = 5; /* in power */
static const double MOST_CELLS_MOVED = 3;
static const double MOST_IN_A_COPY = 0.4, CLEAN = 0.55; /* coherences */
static const double HARMLESS_BINS = 0.6;                /* of drift in range over the aperture */
/* An estimate is the error plus noise. Removing it helps once the error is the larger, which is at
 * twice the noise's variance; the rest is a margin. */
static const double ABOVE_NOISE = 3;
enum { COARSE_PARTS = 8, FAR_SEARCHES = 2 };

/* Pairs of pulses need no focus, but targets that enter and leave a beam can mislead them. */
typedef enum { FROM_PAIRS, FROM_IMAGE, FROM_ESTIMATE } start;

static void add_ramp(imf_tracker *t, double radians_a_pulse) {
    for (size_t p = 0; p < t->pulses; p++)
        t->found[p] = radians_a_pulse * t->ramp[p];
    imf_correct_by_found(t);
}

/* A ramp of phase focuses a target at a wrong place across range. Only its envelope, which then
 * drifts, tells the right one. */
static void remove_drift(imf_tracker *t) {
    double walk = 0, lever = 1e-300;
    for (int k = 0; k < t->point_count; k++) {
        walk += t->points[k].walk;
        lever += t->points[k].lever;
    }
    if (!(fabs(walk * t->bins_per_m) < lever))
        return;
    for (int k = 0; k < t->point_count; k++)
        imf_move_point(&t->points[k], 0, walk / lever);
    add_ramp(t, t->radians_per_m * walk / lever);
}

/* The same in a wide aperture, where the phase that moves the image follows the sights. */
static void remove_misfit(imf_tracker *t) {
    imf_vector misfit = {{0}};
    double total = 1e-300;
    for (int k = 0; k < t->point_count; k++) {
        const double weight = t->points[k].energy * t->points[k].trust;
        total += weight;
        misfit = imf_moved(misfit, imf_minus(t->points[k].misfit, misfit), weight / total);
    }
    for (int k = 0; k < t->point_count; k++)
        t->points[k].at = imf_moved(t->points[k].at, misfit, 1);
    for (size_t p = 0; p < t->pulses; p++)
        t->found[p] = -t->radians_per_m * imf_dot(t->sights[p], misfit);
    imf_correct_by_found(t);
}

/* A position error moves phase and envelope together, and so needs neither. */
static void follow_envelopes(imf_tracker *t) {
    if (t->model == IMF_ERRORS_PHASE && t->bins_per_m != 0)
        (t->wide ? remove_misfit : remove_drift)(t);
}

/* The points' total power in the image. */
static double brightness(const imf_tracker *t, int *brightest) {
    double powers[IMF_MOST_CHIP_POINTS] = {0}, total = 0;
#pragma omp parallel for num_threads(t->threads)
    for (int k = 0; k < t->point_count; k++)
        powers[k] = imf_power_of(imf_value_of(t, k));
    *brightest = 0;
    for (int k = 0; k < t->point_count; k++) {
        total += powers[k];
        *brightest = powers[k] > powers[*brightest] ? k : *brightest;
    }
    return total;
}

/* The variance, in radians squared, that noise gives a pulse's estimate. Noise shakes the size of
 * the points' joint echo from pulse to pulse as much as its phase; an error does not. */
static double noise_variance(const imf_tracker *t) {
    imf_complex values[IMF_MOST_CHIP_POINTS];
    for (int k = 0; k < t->point_count; k++)
        values[k] = imf_add_scaled((imf_complex){0, 0}, imf_value_of(t, k), 1 / (float)t->span);
    double before = 0, shake = 0, energy = 1e-300;
    for (size_t p = 0; p < t->pulses; p++) {
        imf_complex echo = {0, 0};
        for (int k = 0; k < t->point_count; k++)
            echo = imf_add_scaled(
                echo, imf_lead(t->gates[(size_t)k * t->pulses + p].at[IMF_PROMPT], values[k]), 1);
        const double size = hypotf(echo.re, echo.im);
        shake += size > 0 && before > 0 ? (size - before) * (size - before) / 2 : 0;
        energy += size * size;
        before = size;
    }
    return shake / energy;
}

/* The window narrows as the points sharpen. */
static void fit_common_error(imf_tracker *t, start from) {
    static const size_t afresh[] = {128, 64, 32, 16, 8, 0}, further[] = {64, 16, 0};
    const bool refining = from == FROM_ESTIMATE;
    if (from == FROM_PAIRS)
        imf_correct_from_pairs(t);
    const size_t *parts = refining ? further : afresh;
    for (int i = 0; parts[i]; i++) {
        imf_centre_points(t, parts[i], i < (refining ? 1 : FAR_SEARCHES));
        imf_correct_common_error(t);
        follow_envelopes(t);
    }
}

static void fit_motion(imf_tracker *t) {
    static const size_t parts[] = {64, 32, 32, 32};
    for (size_t i = 0; i < IMF_COUNT(parts); i++) {
        imf_centre_points(t, parts[i], false);
        imf_correct_motion(t);
    }
}

static void polish(imf_tracker *t) {
    imf_centre_points(t, COARSE_PARTS, false);
    imf_polish(t);
    follow_envelopes(t);
    imf_centre_points(t, COARSE_PARTS, false);
}

/* The best correction so far is in the tracker's `kept`. */
typedef struct {
    double brightness, noise_variance;
    imf_error_model model;
    imf_tracked_point brightest, first; /* the latter was the brightest pixel */
    double first_gain;                  /* in power */
    double cleanest;                    /* the highest coherence of a point */
    /* Of all the corrections that were tried: whether any had evidence, and what else held one
     * back. */
    bool error_shown;
    imf_focus_doubt doubt;
} outcome;

/* How many resolution cells across range a point would move by going `way`. */
static double cells_across(const imf_tracker *t, const imf_tracked_point *point, imf_vector way) {
    return fabs(t->radians_per_m * imf_dot(point->sweep, way)) * (double)t->span / (2 * IMF_PI);
}

static double cleanest(const imf_tracker *t) {
    double most = 0;
    for (int k = 0; k < t->point_count; k++)
        most = fmax(most, imf_coherence_of(t, k));
    return most;
}

static bool phase_jumps(const imf_tracker *t) {
    double agreement = 0;
    for (const imf_pulse_error *at = t->kept + 1; at + 1 < t->kept + t->pulses; at++)
        agreement += cos(at[1].phase - 2 * at[0].phase + at[-1].phase);
    return agreement < 0.25 * (double)t->pulses;
}

static void keep_if_better(imf_tracker *t, outcome *best) {
    int brightest;
    const double found = brightness(t, &brightest);
    const bool moves = t->model == IMF_ERRORS_POSITION;
    const bool unlikely = moves && best->model == IMF_ERRORS_PHASE && phase_jumps(t);
    if (!(found > best->brightness * (unlikely ? AGAINST_JUMPS : WORTHWHILE)))
        return;
    best->error_shown = best->error_shown || imf_echoes_show_error(t);
    if (imf_blurs_sharp_point(t)) {
        best->doubt = IMF_FOCUS_BLURS_OTHERS;
        return;
    }
    const imf_vector way = moves ? imf_way_back(t) : (imf_vector){{0}};
    /* A blur over n cells dims a target about n times, so it cannot have been farther away. */
    const double gain = imf_coherence_of(t, 0) / t->first_coherences[0];
    const imf_vector moved = imf_minus(imf_moved(t->points[0].at, way, 1), t->first_place);
    if (moves && gain < MODERATE_GAIN &&
        cells_across(t, &t->points[0], moved) > 1.5 * fmax(gain, 1)) {
        best->doubt = IMF_FOCUS_MOVES_SCENE;
        return;
    }
    *best =
        (outcome){found, noise_variance(t), t->model,         t->points[brightest], t->points[0],
                  gain,  cleanest(t),       best->error_shown};
    best->brightest.at = imf_moved(best->brightest.at, way, 1);
    best->first.at = imf_moved(best->first.at, way, 1);
    const imf_flight *f = &t->flight;
    for (size_t p = 0; p < t->pulses; p++) {
        t->kept[p].phase = f->phase[p];
        for (int axis = 0; axis < 3; axis++)
            t->kept[p].shift[axis] = f->shift[axis][p] + way.at[axis];
    }
}

static void try_model(imf_tracker *t, const imf_gathering *gathering, imf_error_model model,
                      start from, outcome *best) {
    imf_tracker_reset(t, gathering, model);
    fit_common_error(t, from);
    if (model == IMF_ERRORS_POSITION) {
        imf_centre_points(t, COARSE_PARTS, false);
        keep_if_better(t, best);
        fit_motion(t);
    }
    polish(t);
    if (model == IMF_ERRORS_PHASE || imf_has_two_targets(t))
        keep_if_better(t, best);
}

/* Makes the tracker's correction the sum of `errors` and the one kept. */
static void total_up(imf_tracker *t, const imf_pulse_error *errors) {
    for (size_t p = 0; p < t->pulses; p++) {
        t->flight.phase[p] = errors[p].phase + t->kept[p].phase;
        for (int axis = 0; axis < 3; axis++)
            t->flight.shift[axis][p] = errors[p].shift[axis] + t->kept[p].shift[axis];
    }
}

/* Gives invalid pulses the phase of the one before, and unwraps. Returns whether it is smooth. */
static bool unwrap_phase(const imf_tracker *t) {
    double *phase = t->flight.phase, before = 0, agreement = 0, count = 0;
    for (size_t p = 0; p < t->pulses; p++) {
        if (t->echoes->pulses[p].weight != 0) {
            const double step = imf_wrap_angle(phase[p] - before);
            before += step;
            agreement += cos(step) - 0.5;
            count++;
        }
        phase[p] = before;
    }
    return count > 0 && agreement > 0;
}

/* A constant and a ramp of phase do not change the focus. A smooth error is given neither, so that
 * the image stays where it was, unless the envelope would then drift. */
static void settle_phase(imf_tracker *t, outcome *best) {
    double *phase = t->flight.phase;
    if (!unwrap_phase(t)) {
        for (size_t p = 0; p < t->pulses; p++)
            phase[p] = imf_wrap_angle(phase[p]);
        return;
    }
    const double slope = imf_remove_trend(t, phase), metres = slope / t->radians_per_m;
    if (fabs(metres * t->bins_per_m) * (double)t->span > HARMLESS_BINS) {
        add_ramp(t, slope);
        return;
    }
    imf_move_point(&best->brightest, 0, -metres);
    imf_move_point(&best->first, 0, -metres);
}

/* By how many cells the correction moves a target that was nearly in focus, and so in its place
 * already. */
static double needless_move(const imf_tracker *t, const outcome *best) {
    const imf_vector way = imf_minus(t->first_place, best->first.at);
    const double bins =
        t->model == IMF_ERRORS_POSITION ? t->bins_per_m * imf_dot(best->first.look, way) : 0;
    return best->first_gain < SLIGHT_GAIN ? fmax(cells_across(t, &best->first, way), fabs(bins) / 2)
                                          : 0;
}

static double nearest_on(imf_axis axis, double value) {
    return axis.count > 1 ? axis.first + axis.step * rint((value - axis.first) / axis.step) : value;
}

/* After a large error the image's place across range is unknown to within a resolution cell. Of
 * those places this takes the one that puts the brightest target on a pixel. */
static void align_with_pixels(imf_tracker *t, const imf_grid *grid,
                              const imf_tracked_point *point) {
    const imf_vector way = {{nearest_on(grid->x, point->at.at[0]) - point->at.at[0],
                             nearest_on(grid->y, point->at.at[1]) - point->at.at[1], 0}};
    const double ramp = -t->radians_per_m * imf_dot(point->sweep, way);
    if (!grid->voxels && fabs(ramp) * (double)t->span < 2 * IMF_PI)
        add_ramp(t, ramp);
}

/* Of the correction, as a phase along the sights. */
static double mean_square(const imf_tracker *t) {
    double energy = 0;
    for (size_t p = 0; p < t->pulses; p++)
        energy += pow(imf_phase_along_sight(t, p), 2);
    return energy / (double)t->pulses;
}

static void estimate(imf_tracker *t, const imf_gathering *gathering, const imf_grid *grid,
                     imf_estimation *estimation, imf_pulse_error *errors) {
    outcome best = {.error_shown = estimation->refining};
    for (imf_error_model model = IMF_ERRORS_PHASE; model <= IMF_ERRORS_POSITION; model++) {
        if (estimation->model != model && estimation->model != IMF_ERRORS_AUTO)
            continue;
        if (!estimation->refining && t->echoes->beams)
            try_model(t, gathering, model, FROM_IMAGE, &best);
        try_model(t, gathering, model, estimation->refining ? FROM_ESTIMATE : FROM_PAIRS, &best);
    }
    estimation->doubt = best.error_shown ? best.doubt : IMF_FOCUS_NO_EVIDENCE;
    if (!(best.error_shown && best.brightness > 0 && isfinite(best.brightness)))
        return;
    t->model = estimation->model = best.model;
    estimation->noise_variance = best.noise_variance;
    total_up(t, errors);
    if (t->model == IMF_ERRORS_PHASE)
        settle_phase(t, &best);
    const double size = mean_square(t);
    if (size < ABOVE_NOISE * best.noise_variance)
        return;
    /* A weak first peak may have been a mere copy of the target, as vibration makes them. Some
     * target then comes out clean; if none does, the correction has made the move up. */
    const double cells = needless_move(t, &best), before = t->first_coherences[0];
    const bool far = cells > MOST_CELLS_MOVED && before < MOST_IN_A_COPY;
    if (far && best.cleanest < CLEAN) {
        estimation->doubt = IMF_FOCUS_MOVES_SCENE;
        return;
    }
    if (cells > 0.5 && !far)
        imf_move_scene(t, imf_minus(t->first_place, best.first.at));
    else if (size > LARGE_RADIANS * LARGE_RADIANS)
        align_with_pixels(t, grid, &best.brightest);
    const imf_flight *f = &t->flight;
    for (size_t p = 0; p < t->pulses; p++)
        if (!(fabs(f->phase[p]) + fabs(f->shift[0][p]) + fabs(f->shift[1][p]) +
                  fabs(f->shift[2][p]) <
              1e9))
            return;
    for (size_t p = 0; p < t->pulses; p++)
        errors[p] =
            (imf_pulse_error){f->phase[p], {f->shift[0][p], f->shift[1][p], f->shift[2][p]}};
}

imf_status imf_estimate_errors(const imf_run *run, const imf_gathering *gathering,
                               const imf_grid *grid, imf_estimation *estimation,
                               imf_pulse_error *errors, imf_error *error) {
    IMF_RANGE("autofocus");
    imf_tracker tracker;
    const imf_status status = imf_tracker_init(&tracker, run, gathering, error);
    if (status == IMF_OK)
        estimate(&tracker, gathering, grid, estimation, errors);
    imf_arena_free(&tracker.arena);
    return status;
}
