/* The automatic grid: as much as is unambiguous, at about two pixels to a resolution cell. */
#include "pipeline/sar/setup/steps.h"
#include "pipeline/sar/sources/points.h"

enum { FEWEST_PIXELS = 256, MOST_VOXELS = 128 };

double imf_round_length(double length) {
    static const double mantissas[] = {80, 50, 40, 25, 20, 12.5, 10};
    const double power = floor(log10(length * (1 + 1e-9))) - 1;
    const double up = pow(10, fmax(power, 0)), down = pow(10, fmax(-power, 0));
    for (size_t i = 0; i < IMF_COUNT(mantissas); i++)
        if (mantissas[i] * up / down <= length * (1 + 1e-9))
            return mantissas[i] * up / down;
    return length;
}

/* The ranges d that hold distinct echoes, around a scene at about `range`. */
static void usable_ranges(const imf_aperture *a, double range, double window[2]) {
    const double *swath = a->collection->swath;
    imf_unambiguous_ranges(a, range, window);
    window[0] = fmax(window[0], swath[0]);
    window[1] = fmin(window[1], swath[1]);
    if (isinf(window[1] - window[0])) { /* one frequency */
        const double reach = 4 * fmax(a->length, 1);
        window[0] = window[0] == 0 ? 0 : -reach;
        window[1] = reach;
    }
}

/* Whether the rectangle with these half sides is free of aliases. */
static bool fits(const imf_aperture *a, imf_vector centre, double x, double y,
                 const double window[2]) {
    for (int sign = -1; sign <= 1; sign += 2) {
        const imf_vector half = {{x, sign * y, 0}};
        const imf_vector ends[2] = {imf_moved(centre, half, -1), imf_moved(centre, half, 1)};
        if (imf_cycles_between(a, ends[0], ends[1]) > 0.95)
            return false;
        for (size_t i = 0; i < 2 * a->probe_count; i += 1 + a->probe_count / 32 * 2) {
            const double range = imf_pulse_range(imf_probe(a, i / 2), ends[i % 2]);
            if (range < window[0] || range > window[1])
                return false;
        }
    }
    return true;
}

/* The largest factor, up to 1, with which the rectangle fits. */
static double fitting_factor(const imf_aperture *a, imf_vector centre, double x, double y,
                             const double window[2]) {
    double low = 1e-3, high = 1;
    for (int round = 0; round < 10; round++) {
        const double middle = sqrt(low * high);
        *(fits(a, centre, middle * x, middle * y, window) ? &low : &high) = middle;
    }
    return low;
}

static imf_box around_point(const imf_aperture *a, imf_vector centre, double range) {
    double window[2];
    usable_ranges(a, range, window);
    const double depth = window[1] - window[0];
    if (range < window[0] || range > window[1]) { /* the scene lies whole periods away */
        window[0] = range - depth / 2;
        window[1] = range + depth / 2;
    }
    window[0] += 0.02 * depth;
    window[1] -= 0.02 * depth;
    double reach = 2 * depth;
    for (size_t i = 0; i < a->probe_count; i++)
        reach = fmin(reach, fmax(0.6 * imf_distance(imf_pulse_position(imf_probe(a, i)), centre),
                                 0.01 * depth));
    const double x = reach * fitting_factor(a, centre, reach, 0, window);
    const double y = reach * fitting_factor(a, centre, 0, reach, window);
    const imf_vector half = {{fmin(x, 2 * y), fmin(y, 2 * x), 0}};
    const double factor = fitting_factor(a, centre, half.at[0], half.at[1], window);
    return (imf_box){imf_moved(centre, half, -factor), imf_moved(centre, half, factor)};
}

/* As wide as the scan, and on the origin's side of it or else the positive one. A level scan at
 * some distance from the image's plane looks at that plane; any other looks into a volume. */
static imf_box before_sheet(const imf_aperture *a, double origin_range, double z) {
    int axis = 2;
    for (int other = 0; other < 2; other++)
        axis = fabs(a->normal.at[other]) > fabs(a->normal.at[axis]) ? other : axis;
    double window[2];
    usable_ranges(a, origin_range, window);
    const double plane = a->centre.at[axis], side = plane > 0.05 * a->length ? -1 : 1;
    const double reach = 0.98 * (a->mean_reference + window[1]);
    double far = sqrt(fmax(reach * reach - a->length * a->length, reach * reach / 4));
    const double range_cell = IMF_LIGHT_SPEED / 2 / (a->band[1] - a->band[0]);
    far = fmin(far, fabs(plane) + IMF_CLAMP(40 * range_cell, 3 * a->length, 10 * a->length));
    const double near = fmax(a->mean_reference + window[0], fmin(a->length, far) / 4);
    imf_box extent = {a->low, a->high};
    extent.low.at[axis] = plane + (side > 0 ? fmin(near, 0.9 * far) : -far);
    extent.high.at[axis] = plane + (side > 0 ? far : -fmin(near, 0.9 * far));
    if (axis == 2 && fabs(plane - z) > 0.05 * a->length && fabs(plane - z) < reach)
        extent.low.at[2] = extent.high.at[2] = z;
    return extent;
}

/* The level direction in which a straight track looks. */
static imf_vector side_of(const imf_aperture *a, imf_vector along, const imform_options *options) {
    const imf_vector left = {{-along.at[1], along.at[0], 0}};
    const double to_origin = -imf_dot(a->centre, left);
    const bool looks_left = imf_option_given(options, "look")
                                ? imf_option_integer(options, "look") == 0
                            : fabs(to_origin) > 0.05 * a->length ? to_origin > 0
                                                                 : left.at[0] + left.at[1] > 0;
    return imf_scaled(left, looks_left ? 1 : -1);
}

/* An upright rail resolves nothing across a level plane, so it gets the upright one towards +y. */
static imf_box beside_track(const imf_aperture *a, const imform_options *options, double z) {
    const bool upright = a->shape == IMF_APERTURE_LINE && fabs(a->along.at[2]) > 0.99 &&
                         !imf_option_given(options, "z") && !imf_option_given(options, "dem");
    imf_vector along = imf_unit((imf_vector){{a->along.at[0], a->along.at[1], 0}});
    along = imf_length(along) > 0 && !upright ? along : imf_axis_direction(0);
    const imf_vector side = side_of(a, along, options);
    along = upright ? imf_axis_direction(2) : along;
    double window[2];
    usable_ranges(a, INFINITY, window);
    const double height = upright ? 0 : fabs(a->centre.at[2] - z),
                 slant_near = fmax(a->mean_reference + window[0], 0);
    const double slant_far = a->mean_reference + window[1] - 0.03 * (window[1] - window[0]);
    const double reach =
        sqrt(fmax(slant_far * slant_far - height * height, slant_far * slant_far / 100));
    const double nearest = sqrt(fmax(slant_near * slant_near - height * height, 0));
    const double grating_sine = IMF_LIGHT_SPEED / (2 * (a->band[0] + a->band[1]) * a->spacing);
    double width = (reach - nearest) * fmin(0.4, grating_sine);
    double sideways = fmax(width, a->length / 2) + a->length / 2;
    if (imf_option_given(options, "beam")) {
        sideways = reach * sin(imf_option_real(options, "beam") * IMF_DEGREE / 2);
        width = fmin(width, sideways);
    }
    width = fmax(width, a->length / 2);
    if (a->collection->traces.rate != 0) /* they do not repeat in range */
        sideways = 0;
    const double far =
        fmax(sqrt(fmax(reach * reach - sideways * sideways, 0)), (nearest + reach) / 2);
    const double near = fmax(nearest, fmin(fmax(0.3 * height, 0.05 * far), far / 2));
    imf_box extent = {{{0, 0, z}}, {{0, 0, z}}};
    for (int axis = 0; axis < 2 + upright; axis++) {
        const double middle = a->centre.at[axis] + side.at[axis] * (near + far) / 2;
        const double half = fabs(along.at[axis]) * width + fabs(side.at[axis] * (far - near)) / 2;
        extent.low.at[axis] = middle - half;
        extent.high.at[axis] = middle + half;
    }
    return extent;
}

/* Whether a track that is not referenced to the origin, and has it beyond its unambiguous range,
 * could still be meant to image it. One in a map's coordinates resolves next to nothing there. */
static bool may_look_at(const imf_aperture *a, const imform_options *options, imf_vector origin) {
    const double most_aspect = 20; /* of a resolution cell, across over along the range */
    const double across = imf_aperture_angle(a, origin) * (a->band[0] + a->band[1]) / 2;
    return a->collection->range_window == IMF_RANGES_FROM_ZERO && isinf(a->collection->swath[1]) &&
           !imf_option_given(options, "look") && most_aspect * across >= a->band[1] - a->band[0];
}

/* A beam that is squinted, or that sweeps a recorded swath, leads the grid. So does an orbit. */
static bool follows_beam(const imf_radar_setup *setup) {
    const imf_collection *c = &setup->collection;
    const bool swept = setup->beam.limited && (setup->beam.squint != 0 || c->filter_is_matched);
    return c->side != IMF_SIDE_UNKNOWN || (swept && setup->aperture.shape == IMF_APERTURE_LINE &&
                                           c->range_window != IMF_RANGES_CENTRED);
}

static imf_box along_beam(const imf_radar_setup *setup, const imform_options *options, double z) {
    const imf_aperture *a = &setup->aperture;
    const imf_vector along = imf_unit((imf_vector){{a->along.at[0], a->along.at[1], 0}});
    const bool left = imf_cross(along, side_of(a, along, options)).at[2] > 0;
    const imf_look_side side = setup->collection.side != IMF_SIDE_UNKNOWN ? setup->collection.side
                               : left                                     ? IMF_LOOKS_LEFT
                                                                          : IMF_LOOKS_RIGHT;
    double window[2];
    usable_ranges(a, INFINITY, window);
    const double margin = isinf(setup->collection.swath[1]) ? 0.03 * (window[1] - window[0]) : 0;
    return imf_footprint(
        setup, side,
        (double[]){a->mean_reference + window[0], a->mean_reference + window[1] - margin}, z);
}

static imf_box choose_box(const imf_radar_setup *setup, const imform_options *options, double z) {
    const imf_collection *c = &setup->collection;
    const imf_aperture *a = &setup->aperture;
    if (c->has_area)
        return (imf_box){{{c->area[0][0], c->area[1][0], z}}, {{c->area[0][1], c->area[1][1], z}}};
    if (follows_beam(setup))
        return along_beam(setup, options, z);
    const imf_vector origin = {{0, 0, z}};
    const double range = imf_pulse_range(imf_probe(a, a->probe_count / 2), origin);
    double window[2];
    usable_ranges(a, range, window);
    const double distance = imf_distance(a->centre, origin), depth = window[1] - window[0];
    const bool recorded = range > window[0] + 0.1 * depth && range < window[1] - 0.1 * depth;
    const bool far_setup =
        distance > 2 * fmax(depth, a->length) && (recorded || may_look_at(a, options, origin));
    if (a->shape == IMF_APERTURE_SHEET && !far_setup)
        return before_sheet(a, range, z);
    if (far_setup ||
        (!imf_option_given(options, "look") &&
         (c->range_window == IMF_RANGES_CENTRED || (a->shape == IMF_APERTURE_CURVE && recorded))))
        return around_point(a, origin, range);
    return beside_track(a, options, z);
}

void imf_choose_extents(const imf_radar_setup *setup, const imform_options *options,
                        imf_axis_request axes[3]) {
    if (axes[0].given && axes[1].given &&
        (axes[2].given || setup->aperture.shape != IMF_APERTURE_SHEET))
        return;
    const imf_box extent = choose_box(setup, options, (axes[2].low + axes[2].high) / 2);
    for (int axis = 0; axis < 3; axis++) {
        if (!axes[axis].given && !(axis == 2 && imf_option_given(options, "dem"))) {
            axes[axis].low = extent.low.at[axis];
            axes[axis].high = extent.high.at[axis];
        }
    }
}

static double capped_step(double step, double length, double most) {
    double rounded = imf_round_length(step);
    for (double tried = step; rounded < length / most; tried *= 1.2)
        rounded = imf_round_length(tried = fmax(tried, length / most));
    return rounded;
}

/* Automatic ends move inwards to multiples of the step, so that the origin is a pixel. */
static imf_axis make_axis(imf_axis_request axis, double step) {
    if (axis.given == 0 && axis.high - axis.low >= 2 * step)
        axis.low = ceil(axis.low / step - 1e-6) * step + 0.0;
    return imf_axis_between(axis.low, axis.high, axis.given == 3 ? axis.step : step);
}

/* The step of two digits that gives a resolution cell about 1.5 pixels. */
static double tight_step(double cell) {
    const double scale = pow(10, 1 - floor(log10(cell / 1.5)));
    return floor(cell / 1.5 * scale) / scale;
}

/* A strip's cells are often much longer one way. Where the picture averages pixels anyway, and so
 * stays square, the step along them is doubled as often as they allow. */
static double stretched_step(double step, double cell, double longest) {
    const double viewed_pixels = 4096;
    while (2 * step <= fmin(cell / 2, longest / viewed_pixels))
        step *= 2;
    return step;
}

void imf_choose_steps(imf_radar_setup *setup, const imform_options *options,
                      const imf_axis_request axes[3]) {
    double cells[3], lengths[3];
    for (int axis = 0; axis < 3; axis++) {
        lengths[axis] = axes[axis].high - axes[axis].low;
        cells[axis] = lengths[axis] > 0
                          ? imf_cell_size(&setup->aperture, setup->centre, imf_axis_direction(axis))
                          : INFINITY;
    }
    const bool solid = lengths[0] > 0 && lengths[1] > 0 && lengths[2] > 0;
    const double most = solid ? MOST_VOXELS : INFINITY;
    const double longest =
        fmax(fmax(lengths[0], lengths[1]), solid ? 1e-9 : fmax(lengths[2], 1e-9));
    const double finest = fmin(fmin(cells[0], cells[1]), solid ? INFINITY : cells[2]);
    /* Pixels start square. A volume's layers, which cost most, have a step of their own. */
    double steps[3];
    steps[0] = capped_step(fmin(finest / (solid ? 1.5 : 2), longest / (solid ? 32 : FEWEST_PIXELS)),
                           longest, most);
    for (int axis = 0; axis < 2; axis++)
        steps[0] = axes[axis].given == 3 ? axes[axis].step : steps[0];
    steps[1] = steps[2] = steps[0];
    if (solid)
        steps[2] = capped_step(fmin(cells[2] / 1.5, lengths[2] / 16), lengths[2], most);
    setup->automatic_step =
        axes[0].given < 3 && axes[1].given < 3 && !imf_option_given(options, "pixel");
    const bool may_stretch = setup->automatic_step && setup->collection.site.located &&
                             lengths[2] == 0 && !imf_option_given(options, "looks");
    for (int axis = 0; may_stretch && axis < 2; axis++)
        steps[axis] = stretched_step(steps[axis], cells[axis], longest);
    for (int axis = 0; setup->tight_plane && axis < 2; axis++)
        steps[axis] = isfinite(cells[axis]) ? tight_step(cells[axis]) : steps[axis];
    imf_axis *made[3] = {&setup->layout.x, &setup->layout.y, &setup->layout.z};
    for (int axis = 0; axis < 3; axis++)
        *made[axis] = make_axis(axes[axis], imf_option_given(options, "pixel")
                                                ? imf_option_real(options, "pixel")
                                                : steps[axis]);
    setup->volume = axes[2].given > 1 || lengths[2] > 0;
}
