#include "pipeline/sar/sinks/sicd_geometry.h"

#include "pipeline/core/words.h"
#include "pipeline/sar/design/apertures.h"

enum { TERMS = IMF_POLYNOMIAL_TERMS, MOST_PULSES_JUDGED = 1 << 14 };

/* A collection without times gets those of a flight at this speed, in m/s. Places on the ground do
 * not depend on it. */
static const double NOMINAL_SPEED = 100;

/* Vectors are in the pulses' frame. */
typedef struct {
    const imf_radar_setup *setup;
    const imf_collection *collection;
    bool timed;
    double start; /* on the collection's clock, of SICD's */
    imf_vector centre, directions[2];
} scene;

static double time_of(const scene *s, size_t pulse) {
    const imf_aperture *a = &s->setup->aperture;
    const double travelled = a->length * (double)(pulse - a->probes[0]) /
                             (double)(a->probes[a->probe_count - 1] - a->probes[0]);
    return s->timed ? s->collection->times[pulse] - s->start : travelled / NOMINAL_SPEED;
}

/* What the pulses that see a point make of it. */
typedef struct {
    double times[2];
    double frequencies[2][2]; /* spatial: [rows or columns][low or high] */
} view;

static void add_to_view(const scene *s, size_t pulse, imf_vector point, view *v) {
    const double *band = s->setup->aperture.band;
    const imf_vector look = imf_look_at(&s->collection->pulses[pulse], point);
    v->times[0] = fmin(v->times[0], time_of(s, pulse));
    v->times[1] = fmax(v->times[1], time_of(s, pulse));
    for (int i = 0; i < 4; i++) {
        const double frequency =
            2 * band[i % 2] / IMF_LIGHT_SPEED * imf_dot(look, s->directions[i / 2]);
        v->frequencies[i / 2][0] = fmin(v->frequencies[i / 2][0], frequency);
        v->frequencies[i / 2][1] = fmax(v->frequencies[i / 2][1], frequency);
    }
}

/* A point that no pulse sees takes the nearest, which keeps the polynomials smooth. */
static view view_of(const scene *s, double along_rows, double along_columns) {
    const imf_echoes *echoes = &s->collection->echoes;
    const imf_aperture *a = &s->setup->aperture;
    const imf_vector point = imf_moved(imf_moved(s->centre, s->directions[0], along_rows),
                                       s->directions[1], along_columns);
    view v = {{INFINITY, -INFINITY}, {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}}};
    size_t nearest = a->probes[0];
    double least = INFINITY;
    const size_t last = a->probes[a->probe_count - 1], step = last / MOST_PULSES_JUDGED + 1;
    for (size_t next = a->probes[0]; next < last + step; next += step) {
        const size_t pulse = IMF_MIN(next, last);
        const double place = fabs(imf_place_in_aperture(echoes, pulse, point.at));
        if (place <= 1)
            add_to_view(s, pulse, point, &v);
        nearest = place < least ? pulse : nearest;
        least = fmin(place, least);
    }
    add_to_view(s, nearest, point, &v);
    return v;
}

static double aperture_time(const void *context, double x, double y) {
    const view v = view_of(context, x, y);
    return (v.times[0] + v.times[1]) / 2;
}

static double row_band_centre(const void *context, double x, double y) {
    const view v = view_of(context, x, y);
    return (v.frequencies[0][0] + v.frequencies[0][1]) / 2;
}

static double column_band_centre(const void *context, double x, double y) {
    const view v = view_of(context, x, y);
    return (v.frequencies[1][0] + v.frequencies[1][1]) / 2;
}

static imf_vector to_earth(const imf_site *site, imf_vector direction) {
    imf_vector turned = {{0}};
    for (int axis = 0; axis < 3; axis++)
        turned = imf_moved(turned, site->frame[axis], direction.at[axis]);
    return turned;
}

/* Solves the normal equations, whose right-hand sides become the solution. */
static void solve(double matrix[TERMS][TERMS], imf_vector *sides, int count) {
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++) {
            const double factor = j == i ? 0 : matrix[j][i] / matrix[i][i];
            for (int k = 0; k < count; k++)
                matrix[j][k] -= factor * matrix[i][k];
            sides[j] = imf_moved(sides[j], sides[i], -factor);
        }
    }
    for (int i = 0; i < count; i++)
        sides[i] = imf_scaled(sides[i], 1 / matrix[i][i]);
}

/* By least squares, over a time that runs from -1 to 1, and then in powers of the time itself. */
static void fit_track(const scene *s, imf_sicd *sicd) {
    const imf_aperture *a = &s->setup->aperture;
    const imf_site *site = &s->collection->site;
    const double half = (sicd->times[1] - sicd->times[0]) / 2, middle = sicd->times[0] + half;
    const int count = (int)IMF_MIN(a->probe_count, TERMS);
    double matrix[TERMS][TERMS] = {{0}};
    imf_vector factors[TERMS] = {{{0}}};
    for (size_t probe = 0; probe < a->probe_count; probe++) {
        const double time = (time_of(s, a->probes[probe]) - middle) / half;
        const imf_vector offset = imf_minus(imf_pulse_position(imf_probe(a, probe)), a->centre);
        for (int i = 0; i < count; i++) {
            factors[i] = imf_moved(factors[i], offset, pow(time, i));
            for (int j = 0; j < count; j++)
                matrix[i][j] += pow(time, i + j);
        }
    }
    solve(matrix, factors, count);
    for (int i = count - 1; i >= 0; i--) {
        for (int power = TERMS - 1; power >= 0; power--)
            sicd->track[power] = imf_moved(power > 0 ? imf_scaled(sicd->track[power - 1], 1 / half)
                                                     : to_earth(site, factors[i]),
                                           sicd->track[power], -middle / half);
    }
    sicd->track[0] = imf_moved(sicd->track[0], imf_site_earth_from_image(site, a->centre), 1);
}

/* The half-power width of the window's response, in resolution cells. */
static double broadening(const imf_collection *c) {
    const double count = c->band[1] - c->band[0] + 1;
    double low = 0, high = 3;
    for (int round = 0; round < 20; round++) {
        const double offset = (low + high) / 2;
        double sum = 0, peak = 0;
        for (size_t k = (size_t)c->band[0]; k <= (size_t)c->band[1]; k++) {
            sum += c->window[k] *
                   cos(2 * IMF_PI * offset * (((double)k - c->band[0] + 0.5) / count - 0.5));
            peak += c->window[k];
        }
        *(sum > peak * M_SQRT1_2 ? &low : &high) = offset;
    }
    return low + high;
}

static void set_window(const scene *s, const imform_options *options, bool tapered,
                       imf_sicd_axis *axis) {
    static const imf_sicd_axis windows[] = {
        {.window = "UNIFORM"},
        {.window = "TAYLOR", .window_parameters = {{"NBAR", "5"}, {"SLL", "-35"}}},
        {.window = "HANNING"},
        {.window = "HAMMING"},
        {.window = "KAISER", .window_parameters = {{"BETA"}}}};
    const double uniform_width = 0.8859;
    tapered &= s->collection->window != NULL;
    const imf_sicd_axis *window = &windows[tapered ? imf_option_integer(options, "window") : 0];
    axis->window = window->window;
    memcpy((void *)axis->window_parameters, (const void *)window->window_parameters,
           sizeof axis->window_parameters);
    if (!axis->window_parameters[0][1])
        axis->window_parameters[0][1] = imf_option_text(options, "kaiser-beta");
    axis->half_power_width =
        (tapered ? broadening(s->collection) : uniform_width) / axis->bandwidth;
}

/* Also sets the scene's centre, which is the middle pixel, and its directions. */
static imf_sicd_turn choose_turn(scene *s) {
    const imf_grid *grid = &s->setup->layout;
    const imf_site *site = &s->collection->site;
    const imf_aperture *a = &s->setup->aperture;
    s->centre = (imf_vector){{imf_axis_at(grid->x, grid->x.count / 2),
                              imf_axis_at(grid->y, grid->y.count / 2), grid->z.first}};
    const double time = aperture_time(s, 0, 0);
    size_t pulse = a->probes[0];
    while (pulse < a->probes[a->probe_count - 1] && time_of(s, pulse) < time)
        pulse++;
    const imf_vector look = imf_look_at(&s->collection->pulses[pulse], s->centre);
    const int away = fabs(look.at[1]) >= fabs(look.at[0]);
    s->directions[0] = imf_scaled(imf_axis_direction(away), copysign(1, look.at[away]));
    s->directions[1] = imf_scaled(imf_cross(imf_axis_direction(2), s->directions[0]),
                                  imf_site_is_left_handed(site) ? -1 : 1);
    return (imf_sicd_turn){{away, !away}, {look.at[away] < 0, s->directions[1].at[!away] < 0}};
}

static void set_axes(const scene *s, const imform_options *options, imf_sicd_turn turn,
                     imf_sicd *sicd) {
    const view middle = view_of(s, 0, 0);
    double low[2], high[2];
    for (int i = 0; i < 2; i++) {
        const imf_axis own = turn.axis[i] ? s->setup->layout.y : s->setup->layout.x;
        const size_t centre = turn.reversed[i] ? own.count - 1 - own.count / 2 : own.count / 2;
        sicd->axes[i] = (imf_sicd_axis){
            own.count, centre, to_earth(&s->collection->site, s->directions[i]), own.step,
            .bandwidth = middle.frequencies[i][1] - middle.frequencies[i][0]};
        set_window(s, options, i == 0 || s->setup->pulses_tapered, &sicd->axes[i]);
        low[i] = -own.step * (double)centre;
        high[i] = own.step * (double)(own.count - centre);
    }
    for (int i = 0; i < 2; i++) {
        imf_sicd_axis *axis = &sicd->axes[i];
        axis->band_centre =
            imf_polynomial_fit(i ? column_band_centre : row_band_centre, s, low, high);
        axis->carrier = axis->band_centre.terms[0][0];
        axis->band_centre.terms[0][0] = 0;
    }
    sicd->aperture_time.terms[0][0] = (middle.times[0] + middle.times[1]) / 2;
    if (s->collection->echoes.beams)
        sicd->aperture_time = imf_polynomial_fit(aperture_time, s, low, high);
}

static imf_status check_collection(const imf_radar_setup *setup, imf_error *error) {
    const imf_aperture *a = &setup->aperture;
    const imf_pulse *pulse = imf_probe(a, a->probe_count / 2);
    const double apart = imf_distance(imf_vector_of(pulse->tx), imf_vector_of(pulse->rx));
    if (!setup->collection.site.located)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "SICD needs a collection that is located on Earth; give --origin");
    if (setup->volume || setup->heights)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "SICD holds one plane, which its readers project onto the terrain; leave "
                        "out --dem, and give --z one value");
    if (a->shape == IMF_APERTURE_SHEET || a->length == 0 ||
        apart > 0.01 * imf_distance(imf_pulse_position(pulse), setup->centre))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "SICD is written only for a monostatic radar on a track; write a .tif with "
                        "--complex");
    return IMF_OK;
}

static void warn_of_sampling(const imf_sicd *sicd, imf_sicd_turn turn, imf_run *run) {
    for (int i = 0; i < 2; i++) {
        const double cell = 1 / sicd->axes[i].bandwidth, ratio = cell / sicd->axes[i].step;
        if (ratio < 1.1 || ratio > 2.2)
            imf_run_warn(
                run,
                "SICD asks for 1.1 to 2.2 pixels a resolution cell, and this grid has %.3g in "
                "%c, so its checkers will object; leave out the step, or use %.3g m",
                ratio, "xy"[turn.axis[i]], cell / 1.5);
    }
}

/* The standard knows only these modes. */
static void set_mode(const imf_collection *c, imf_provenance *about) {
    if (imf_word_index("SPOTLIGHT|STRIPMAP|DYNAMIC STRIPMAP", about->mode) < 0)
        snprintf(about->mode, sizeof about->mode, "%s", c->beams ? "STRIPMAP" : "SPOTLIGHT");
}

imf_status imf_sicd_of(const imf_radar_setup *setup, const imf_task *task, imf_sicd *sicd,
                       imf_sicd_turn *turn, imf_error *error) {
    IMF_TRY(check_collection(setup, error));
    const imf_collection *c = &setup->collection;
    const imf_aperture *a = &setup->aperture;
    const imform_options *options = task->run->options;
    const size_t first = a->probes[0], last = a->probes[a->probe_count - 1];
    scene s = {setup, c, .timed = c->times && c->times[last] > c->times[first]};
    s.start = s.timed ? floor(c->times[first]) : 0;
    *sicd = (imf_sicd){
        c->provenance, .sign = c->echoes.sign, .times = {time_of(&s, first), time_of(&s, last)},
        .band = {a->band[0], a->band[1]}, .autofocused = imf_option_flag(options, "autofocus")};
    sicd->provenance.start += s.start;
    set_mode(c, &sicd->provenance);
    *turn = choose_turn(&s);
    sicd->centre = imf_site_earth_from_image(&c->site, s.centre);
    set_axes(&s, options, *turn, sicd);
    fit_track(&s, sicd);
    if (imf_recorded_share(&c->echoes, s.centre.at) == 0 ||
        !(sicd->axes[0].bandwidth * sicd->axes[1].bandwidth > 0) ||
        !isfinite(imf_length(sicd->track[0])))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "SICD describes an image by its middle, and the pulses resolve nothing "
                        "there; move --x and --y");
    warn_of_sampling(sicd, *turn, task->run);
    if (!s.timed)
        imf_run_note(task->run,
                     "the pulses have no times, so the SICD file has those of a flight at %g m/s",
                     NOMINAL_SPEED);
    return IMF_OK;
}
