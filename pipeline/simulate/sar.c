/* `imform simulate sar`: a spotlight collection from a straight track south of the scene. */
#include "pipeline/simulate/simulate.h"

#include <limits.h>
#include <stdlib.h>

#include "io/npy.h"
#include "io/number_text.h"
#include "io/path.h"
#include "io/radar/cphd.h"
#include "pipeline/core/jobs.h"
#include "pipeline/core/words.h"
#include "pipeline/sar/echo/echo.h"
#include "pipeline/sar/setup/steps.h"

enum { SCENE_ISLAND, SCENE_POINTS, DEFAULT_TARGETS = 3 };

static const double GRAZE = 45 * IMF_DEGREE, SPEED = 150;
/* Of the unambiguous extent, which the standard wants to be 1.2 times the scene's or more. */
static const double SCENE_SHARE = 0.78;

static imf_status check_target(const char *text, imf_error *error) {
    double n[5];
    if (imf_parse_numbers(text, ',', n, 5) >= 2)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "expected X,Y or X,Y,Z or X,Y,Z,RE,IM, as in 10,-6,0,0,0.5");
}

static const imf_param params[] = {
    {"scene", IMF_PARAM_CHOICE, "island|points", "island",
     .help = "Point targets at sea off an island, or the point targets alone."},
    {"target", IMF_PARAM_LIST, "X,Y,Z,RE,IM", .check = check_target,
     .help =
         "A point target in metres, with its complex value (1 if left out). May be given several "
         "times. By default there are three."},
    {"range", IMF_PARAM_REAL, "M", "10000", 1e-3, 1e8,
     .help = "From the track to the scene's centre."},
    {"frequency", IMF_PARAM_REAL, "HZ", "9.6e9", 1e7, 1e13, .help = "The middle of the band."},
    {"resolution", IMF_PARAM_REAL, "M", "1", 1e-5, 1e4,
     .help = "On the ground. It sets the bandwidth and the length of the track."},
    {"pulses", IMF_PARAM_INTEGER, "N", "640", 8, 1 << 16,
     .help = "How many pulses. The scene is 0.78 resolution cells wide for each."},
    {"samples", IMF_PARAM_INTEGER, "N", "480", 8, 1 << 16,
     .help = "The samples in each pulse. The scene is 0.78 cells deep for each."},
    {0},
};
static const imf_param_group scene_params = {"scene", params};

const imf_job imf_job_simulate_sar = {
    .name = "simulate sar", .groups = {&scene_params, &imf_params_cpu, &imf_params_overwrite}};

typedef struct {
    imf_run *run;
    size_t pulse_count, sample_count;
    double resolution, half_size[2];
    imf_pulse *pulses;
    imf_complex *samples;
} simulation;

static imf_status fly_track(simulation *s) {
    const imform_options *options = s->run->options;
    const double range = imf_option_real(options, "range"),
                 middle = imf_option_real(options, "frequency");
    const double bandwidth = IMF_LIGHT_SPEED / (2 * s->resolution * cos(GRAZE));
    if (bandwidth > middle)
        return IMF_FAIL(&s->run->error, IMF_ERROR_USAGE,
                        "that --resolution needs a band wider than --frequency; raise either");
    const double length = 2 * range * tan(asin(IMF_LIGHT_SPEED / middle / (4 * s->resolution)));
    const double df = bandwidth / (double)s->sample_count;
    for (size_t p = 0; p < s->pulse_count; p++) {
        const imf_vector at = {{length * (((double)p + 0.5) / (double)s->pulse_count - 0.5),
                                -range * cos(GRAZE), range * sin(GRAZE)}};
        s->pulses[p] =
            (imf_pulse){.ref = imf_length(at), .f0 = middle - (bandwidth - df) / 2, .df = df};
        imf_vector_store(s->pulses[p].tx, at);
        imf_vector_store(s->pulses[p].rx, at);
    }
    return IMF_OK;
}

static imf_status add_island(simulation *s) {
    imf_clutter clutter;
    for (int axis = 0; axis < 2; axis++) {
        const double half = floor(s->half_size[axis] / s->resolution) + 2;
        *(axis ? &clutter.y : &clutter.x) =
            (imf_axis){-half * s->resolution, s->resolution, 2 * (size_t)half + 1};
    }
    clutter.values = calloc(clutter.x.count * clutter.y.count, sizeof *clutter.values);
    if (!clutter.values)
        return IMF_FAIL_MEMORY(&s->run->error);
    imf_paint_island(&clutter, s->run->threads);
    const imf_status status =
        imf_clutter_echoes(&clutter, s->pulses, s->pulse_count, s->sample_count, s->run->threads,
                           s->samples, &s->run->error);
    free(clutter.values);
    return status;
}

/* The default ones lie on whole multiples of a round length, and so on the automatic grid's pixels.
 */
static imf_point_target target_at(const simulation *s, imform_paths given, size_t index) {
    static const double defaults[DEFAULT_TARGETS][4] = {
        {-0.86, -0.8, 1, 0}, {-0.7, -0.86, 0, 0.5}, {0.88, 0.84, -0.25, 0}};
    double n[5] = {0, 0, 0, 1, 0};
    if (given.count > 0) {
        imf_parse_numbers(given.items[index], ',', n, 5);
    } else {
        const double unit = 2 * imf_round_length(s->resolution);
        for (int i = 0; i < 2; i++) {
            n[i] = unit * trunc(defaults[index][i] * s->half_size[i] / unit);
            n[3 + i] = defaults[index][2 + i];
        }
    }
    return (imf_point_target){imf_vector_of(n), n[3], n[4]};
}

static void add_targets(simulation *s, imf_text *answer) {
    const imform_paths given = imf_option_list(s->run->options, "target");
    imf_text_add(
        answer,
        "The point targets, and the complex image's values at them:\n%12s %12s %12s   value\n", "x",
        "y", "z");
    for (size_t i = 0; i < (given.count ? given.count : DEFAULT_TARGETS); i++) {
        const imf_point_target t = target_at(s, given, i);
        for (size_t p = 0; p < s->pulse_count; p++)
            imf_add_echo(&s->pulses[p], -1, t, s->sample_count, s->samples + p * s->sample_count);
        imf_text_add(answer, "%12.9g %12.9g %12.9g   %g%+gj\n", t.place.at[0], t.place.at[1],
                     t.place.at[2], t.re, t.im);
    }
}

static imf_cphd_vector vector_of(const simulation *s, const imf_site *site,
                                 const imf_pulse *pulse) {
    const double time = (pulse->tx[0] - s->pulses[0].tx[0]) / SPEED, half_swath = 0.41 / pulse->df;
    const imf_vector place = imf_site_earth_from_image(site, imf_vector_of(pulse->tx));
    const imf_vector velocity = imf_scaled(site->along[0], SPEED);
    return (imf_cphd_vector){
        time,
        time + 2 * pulse->ref / IMF_LIGHT_SPEED,
        place,
        velocity,
        place,
        velocity,
        site->origin,
        .band = {pulse->f0, pulse->f0 + pulse->df * (double)(s->sample_count - 1)},
        .delays = {-half_swath, half_swath},
        .first = pulse->f0,
        .step = pulse->df};
}

/* The site is in the open Atlantic. */
static imf_status write_cphd(const simulation *s, const char *path, bool replace,
                             imf_error *error) {
    const imf_site site = imf_site_level((imf_geodetic){45 * IMF_DEGREE, -30 * IMF_DEGREE, 0});
    imf_cphd_vector *vectors = calloc(s->pulse_count, sizeof *vectors);
    if (!vectors)
        return IMF_FAIL_MEMORY(error);
    for (size_t p = 0; p < s->pulse_count; p++)
        vectors[p] = vector_of(s, &site, &s->pulses[p]);
    const imf_cphd_contents contents = {
        site,           {{-s->half_size[0], s->half_size[0]}, {-s->half_size[1], s->half_size[1]}},
        s->pulse_count, s->sample_count,
        vectors,        s->samples};
    const imf_status status = imf_cphd_write(path, replace, &contents, error);
    free(vectors);
    return imf_about(path, status, error);
}

static imf_status write_arrays(const simulation *s, const char *path, const char *track,
                               bool replace, imf_error *error) {
    imf_text table = {0};
    imf_text_add(&table, "x,y,z\n");
    for (size_t i = 0; i < 3 * s->pulse_count; i++)
        imf_text_add(&table, "%s%c", imf_write_number(s->pulses[i / 3].tx[i % 3], 17).text,
                     ",,\n"[i % 3]);
    const imf_status status = table.failed
                                  ? IMF_FAIL_MEMORY(error)
                                  : imf_write_file(track, replace, table.data, table.length, error);
    imf_text_free(&table);
    IMF_TRY(imf_about(track, status, error));
    const imf_array array = {IMF_NUMBER_F32, .is_complex = true, .rank = 2,
                             .shape = {s->pulse_count, s->sample_count}};
    return imf_about(path, imf_npy_write(path, replace, &array, s->samples, error), error);
}

static void add_name(imf_text *text, const char *before, const char *path) {
    const char *quote = strpbrk(path, " ()&;*?$#") ? "'" : "";
    imf_text_add(text, "%s%s", before, quote);
    imf_text_add_printable(text, path);
    imf_text_add(text, "%s", quote);
}

/* `track` is NULL for a CPHD file. */
static imf_status simulate(simulation *s, const char *path, const char *track) {
    imf_run *run = s->run;
    imf_text *answer = imf_run_result(run);
    const bool replace = imf_option_flag(run->options, "overwrite");
    IMF_TRY(fly_track(s));
    if (imf_option_integer(run->options, "scene") == SCENE_ISLAND)
        IMF_TRY(add_island(s));
    add_targets(s, answer);
    IMF_TRY(track ? write_arrays(s, path, track, replace, &run->error)
                  : write_cphd(s, path, replace, &run->error));
    add_name(answer, "To form it:\n  imform sar ", path);
    if (track) {
        add_name(answer, " --positions ", track);
        imf_text_add(answer, " --freq %s:%s --ref-range origin",
                     imf_write_number(s->pulses[0].f0, 15).text,
                     imf_write_number(s->pulses[0].df, 15).text);
    }
    imf_text_add(answer, " -o radar.png\n");
    return IMF_OK;
}

imf_status imf_simulate_sar(imf_run *run, const char *output) {
    if (!imf_path_has_extension(output, "cphd|npy"))
        return IMF_FAIL(&run->error, IMF_ERROR_USAGE,
                        "%s: the output's name must end in .cphd or .npy", output);
    const bool arrays = imf_path_has_extension(output, "npy");
    char track[PATH_MAX + 16];
    snprintf(track, sizeof track, "%.*s-positions.csv", (int)strlen(output) - 4, output);
    IMF_TRY(imf_run_check_output(run, output, &run->error));
    if (arrays)
        IMF_TRY(imf_run_check_output(run, track, &run->error));
    simulation s = {run, (size_t)imf_option_integer(run->options, "pulses"),
                    (size_t)imf_option_integer(run->options, "samples"),
                    imf_option_real(run->options, "resolution")};
    s.half_size[0] = SCENE_SHARE / 2 * (double)s.pulse_count * s.resolution;
    s.half_size[1] = SCENE_SHARE / 2 * (double)s.sample_count * s.resolution;
    s.pulses = calloc(s.pulse_count, sizeof *s.pulses);
    s.samples = calloc(s.pulse_count * s.sample_count, sizeof *s.samples);
    const imf_status status = s.pulses && s.samples ? simulate(&s, output, arrays ? track : NULL)
                                                    : IMF_FAIL_MEMORY(&run->error);
    if (status != IMF_OK)
        imf_text_free(imf_run_result(run));
    free(s.pulses);
    free(s.samples);
    return status;
}
