/* Warns of a grid that will not give a true picture. */
#include "pipeline/sar/setup/steps.h"

enum { LATTICE = 7, MOST_POINTS = LATTICE * LATTICE * LATTICE, MOST_PULSES = 128 };

/* Points that stand for the whole grid, and what the probes make of them. */
typedef struct {
    imf_vector points[MOST_POINTS];
    size_t count;
    double near, far; /* the ranges d */
} survey;

static size_t lattice_index(size_t step, size_t count) {
    return count <= LATTICE ? step : step * (count - 1) / (LATTICE - 1);
}

static void choose_points(const imf_radar_setup *setup, survey *s) {
    const imf_grid *g = &setup->layout;
    if (g->voxels) {
        s->count = IMF_MIN(g->x.count, MOST_POINTS);
        for (size_t i = 0; i < s->count; i++)
            s->points[i] =
                imf_grid_point(&setup->grid, i * (g->x.count - 1) / IMF_MAX(s->count - 1, 1));
        return;
    }
    for (size_t z = 0; z < IMF_MIN(g->z.count, LATTICE); z++) {
        for (size_t y = 0; y < IMF_MIN(g->y.count, LATTICE); y++) {
            const size_t row =
                lattice_index(z, g->z.count) * g->y.count + lattice_index(y, g->y.count);
            for (size_t x = 0; x < IMF_MIN(g->x.count, LATTICE); x++)
                s->points[s->count++] =
                    imf_grid_point(&setup->grid, row * g->x.count + lattice_index(x, g->x.count));
        }
    }
}

static void measure_ranges(const imf_aperture *a, survey *s) {
    const size_t pulses = IMF_MIN(a->probe_count, MOST_PULSES);
    for (size_t i = 0; i < pulses; i++) {
        const size_t probe = i * (a->probe_count - 1) / IMF_MAX(pulses - 1, 1);
        for (size_t j = 0; j < s->count; j++) {
            if (imf_pulse_sees(a->collection, a->probes[probe], s->points[j])) {
                const double range = imf_pulse_range(imf_probe(a, probe), s->points[j]);
                s->near = fmin(s->near, range);
                s->far = fmax(s->far, range);
            }
        }
    }
}

/* Traces are often shorter than the track, so that no pulse reaches all of the grid. */
static bool is_unrecorded(const imf_collection *c, const survey *s) {
    if (c->traces.rate != 0)
        return s->far < c->swath[0] || s->near > c->swath[1];
    return s->near < c->swath[0] || s->far > c->swath[1];
}

static void check_ranges(const imf_radar_setup *setup, const survey *s,
                         const imf_warnings *warnings) {
    const imf_collection *c = &setup->collection;
    double window[2];
    imf_unambiguous_ranges(&setup->aperture, (s->near + s->far) / 2, window);
    const bool from_antenna = c->range_window == IMF_RANGES_FROM_ZERO;
    if (s->near > window[1] && c->source->described_by_options)
        imf_warn(warnings,
                 "the whole grid, at ranges from %.6g to %.6g m, lies beyond the unambiguous range "
                 "of %.6g to %.6g m, so the picture may be aliased; check --x, --y and --z, "
                 "--position-unit, --ref-range and the frequency step",
                 s->near, s->far, window[0], window[1]);
    else if (s->far > window[1] || (s->near < window[0] && !from_antenna))
        imf_warn(
            warnings,
            "the grid lies at ranges from %.6g to %.6g m, beyond the unambiguous range of %.6g "
            "to %.6g m, so the picture is aliased: it repeats in range; narrow --x and --y%s",
            s->near, s->far, window[0], window[1],
            c->source->described_by_options ? ", or check --ref-range and the frequency step" : "");
    else if (is_unrecorded(c, s) && !(setup->automatic[0] && setup->automatic[1]))
        imf_warn(
            warnings,
            "the grid lies at ranges from %.6g to %.6g m, outside the recorded ranges of %.6g to "
            "%.6g m, so part of it lacks echoes; narrow or move --x and --y",
            s->near, s->far, c->swath[0], c->swath[1]);
}

/* No pulse sees both ends of a grid that is longer than the beam, so there the beam's edges count.
 * Gives 0 for any other grid. */
static double cycles_across_beam(const imf_radar_setup *setup, const survey *s) {
    const imf_aperture *a = &setup->aperture;
    if (!setup->beam.limited || a->shape == IMF_APERTURE_SHEET)
        return 0;
    const size_t pulse = a->probes[a->probe_count / 2];
    const imf_beam *beam = &setup->collection.beams[pulse];
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < s->count; i++) {
        const imf_vector sight =
            imf_minus(s->points[i], imf_pulse_position(&setup->collection.pulses[pulse]));
        const double sine = imf_dot(imf_unit(sight), imf_vector_of(beam->axis));
        low = fmin(low, sine);
        high = fmax(high, sine);
    }
    const double width = beam->high - beam->low;
    return high - low > width ? width * a->spacing * (a->band[0] + a->band[1]) / IMF_LIGHT_SPEED
                              : 0;
}

/* An automatic grid may have ghosts in its near corners, but is made to have none across its
 * middle. A long track or a file's own image area can spoil that. */
static double cycles_through_middle(const imf_radar_setup *setup) {
    const imf_grid *g = &setup->layout;
    const size_t counts[3] = {g->x.count, g->y.count, g->z.count};
    const size_t strides[3] = {1, counts[0], counts[0] * counts[1]};
    const size_t middle = counts[0] / 2 + counts[1] / 2 * strides[1] + counts[2] / 2 * strides[2];
    double cycles = 0;
    for (int axis = 0; axis < 3; axis++) {
        const size_t first = middle - counts[axis] / 2 * strides[axis];
        const size_t last = first + (counts[axis] - 1) * strides[axis];
        cycles =
            fmax(cycles, imf_cycles_between(&setup->aperture, imf_grid_point(&setup->grid, first),
                                            imf_grid_point(&setup->grid, last)));
    }
    return cycles;
}

static void check_ghosts(const imf_radar_setup *setup, const survey *s,
                         const imf_warnings *warnings) {
    const imf_aperture *a = &setup->aperture;
    const bool automatic = setup->automatic[0] && setup->automatic[1];
    double cycles = automatic ? cycles_through_middle(setup) : 0;
    for (size_t i = 0; !automatic && i < s->count / 2; i++)
        cycles = fmax(cycles, imf_cycles_between(a, s->points[i], s->points[s->count - 1 - i]));
    if (cycles > 1)
        imf_warn(
            warnings,
            "with pulses %.3g m apart, the grid is %.3g times too wide along the track, so the "
            "picture is aliased: targets have ghosts; narrow the grid, or %s --beam",
            a->spacing, cycles, setup->beam.limited ? "narrow" : "give the antenna's");
    else if (cycles_across_beam(setup, s) > 1)
        imf_warn(warnings,
                 "with pulses %.3g m apart, the beam is %.3g times too wide, so the picture is "
                 "aliased: targets have ghosts; narrow --beam",
                 a->spacing, cycles_across_beam(setup, s));
}

static void check_steps(const imf_radar_setup *setup, const imf_warnings *warnings) {
    const imf_axis axes[3] = {setup->layout.x, setup->layout.y, setup->layout.z};
    const bool known = setup->collection.echoes.range_step == 0;
    double worst = known ? 1.25 : 2.5; /* the bandwidth of ready profiles is a guess */
    int coarse = -1;
    for (int axis = 0; axis < 3 && !setup->layout.voxels; axis++) {
        const double cell =
            imf_cell_size(&setup->aperture, setup->centre, imf_axis_direction(axis));
        if (axes[axis].count > 1 && axes[axis].step / cell > worst) {
            worst = axes[axis].step / cell;
            coarse = axis;
        }
    }
    if (coarse >= 0)
        imf_warn(
            warnings,
            "the grid is undersampled: its step in %c is %.3g m, but the resolution is %.3g m, "
            "so targets can fall between pixels; use a step (or --pixel) of %g m or less",
            "xyz"[coarse], axes[coarse].step, axes[coarse].step / worst,
            imf_round_length(axes[coarse].step / worst));
}

static void check_model(const imf_radar_setup *setup, const survey *s,
                        const imform_options *options, const imf_warnings *warnings) {
    double squares = 0;
    for (size_t i = 0; i < s->count; i++)
        squares += imf_dot(s->points[i], s->points[i]) / (double)s->count;
    const double error_db = 20 * log10(setup->collection.unmodelled_phase * sqrt(squares));
    if (imf_option_find(options, "accuracy") && error_db > -imf_option_real(options, "accuracy"))
        imf_warn(warnings,
                 "aFRR2 and other small range-rate terms are left out, which on this grid costs up "
                 "to %.0f dB of error, more than --accuracy allows; a grid nearer the scene's "
                 "centre has less",
                 error_db);
}

void imf_check_grid(const imf_radar_setup *setup, imf_task *task) {
    const imf_warnings warnings = imf_task_warnings(task);
    survey s = {.near = INFINITY, .far = -INFINITY};
    choose_points(setup, &s);
    measure_ranges(&setup->aperture, &s);
    if (s.near <= s.far)
        check_ranges(setup, &s, &warnings);
    else
        imf_warn(&warnings,
                 "the %s passes over little or none of the grid, so the picture is blank "
                 "there; check --x and --y%s",
                 setup->beam.limited ? "beam" : "file's dwell",
                 setup->beam.limited ? ", --beam and --squint" : "");
    check_ghosts(setup, &s, &warnings);
    check_steps(setup, &warnings);
    check_model(setup, &s, task->run->options, &warnings);
}
