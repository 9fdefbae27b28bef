#include "tests/parity/sar/scenes.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static double random_decades(random_source *random, double low, double high) {
    return exp(random_between(random, log(low), log(high)));
}

static bool one_in(random_source *random, int count) {
    return random_integer(random, 1, count) == 1;
}

static size_t random_count(random_source *random, int most) {
    return one_in(random, 8) ? 1 : (size_t)random_integer(random, 2, most);
}

int scene_count(int usual) {
    const char *asked = getenv("IMFORM_SCENES");
    return asked ? (int)strtol(asked, NULL, 10) : usual;
}

scene_recipe random_recipe(random_source *random) {
    scene_recipe recipe = {.grid = (grid_kind)random_integer(random, 0, GRID_KIND_COUNT - 1)};
    const bool volume = recipe.grid == GRID_VOLUME;
    recipe.counts[0] = random_count(random, volume ? 20 : 90);
    recipe.counts[1] = random_count(random, volume ? 20 : 70);
    recipe.counts[2] = volume ? random_count(random, 12) : 1;
    recipe.pulses = random_count(random, 24);
    recipe.samples = random_count(random, 48);
    recipe.carrier = random_decades(random, 3e8, 1e11);
    recipe.resolution = IMF_LIGHT_SPEED / 2 / (recipe.carrier * random_decades(random, 0.005, 0.7));
    recipe.pixel = recipe.resolution * random_decades(random, 0.02, 20);
    recipe.distance = fmin(recipe.pixel * random_decades(random, 3, 3e6), 8e5);
    recipe.aperture = one_in(random, 4) ? 2 * IMF_PI : random_decades(random, 1e-3, 1);
    recipe.noise = one_in(random, 2) ? 0 : random_decades(random, 0.1, 30);
    recipe.bistatic = one_in(random, 4);
    recipe.profiles = one_in(random, 4);
    recipe.window = one_in(random, 2);
    recipe.beams = one_in(random, 3);
    recipe.couplings = one_in(random, 6);
    recipe.chirped = one_in(random, 6);
    recipe.frequencies_vary = one_in(random, 4);
    recipe.far_reference = !one_in(random, 4);
    recipe.dwells = one_in(random, 2);
    recipe.taper = (taper_kind)random_integer(random, 0, TAPER_KIND_COUNT - 1);
    recipe.beam_extents = one_in(random, 3) ? 0 : random_decades(random, 1, 300);
    recipe.warp_radius = one_in(random, 4) ? recipe.pixel * random_decades(random, 1e3, 1e7) : 0;
    return recipe;
}

static void make_grid(scene *made, const scene_recipe *recipe, random_source *random) {
    imf_axis axes[3];
    for (int axis = 0; axis < 3; axis++) {
        const double step = recipe->pixel * random_between(random, 0.7, 1.4);
        const double before = (double)(recipe->counts[axis] - 1) * random_between(random, 0, 1);
        axes[axis] = (imf_axis){-step * floor(before), step, recipe->counts[axis]};
    }
    made->grid = (imf_grid){axes[0], axes[1], axes[2]};
    const size_t count = imf_grid_points(&made->grid);
    made->points = allocate(3 * count, sizeof(double));
    for (size_t i = 0; i < count && recipe->grid == GRID_LIST; i++) {
        point_of(&made->grid, (size_t)random_integer(random, 0, (int)count - 1),
                 made->points + 3 * i);
        made->points[3 * i + 2] += recipe->pixel * random_between(random, -2, 2);
    }
    for (size_t i = 0; i < count && recipe->grid == GRID_HEIGHTS; i++)
        made->points[i] = recipe->pixel *
                          (6 * sin((double)(i % axes[0].count) / 9) + random_between(random, 0, 1));
    if (recipe->warp_radius != 0) {
        *made->warp = warp_for(recipe->warp_radius);
        made->grid.warp = made->warp;
    }
    if (recipe->grid == GRID_HEIGHTS)
        made->grid.heights = made->points;
    if (recipe->grid == GRID_LIST)
        made->grid = (imf_grid){{0, 1, count}, {0, 1, 1}, {0, 1, 1}, .voxels = made->points};
}

static double distance(const double a[3], const double b[3]) {
    return sqrt(pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2) + pow(a[2] - b[2], 2));
}

static void place_antenna(double at[3], double range, double azimuth, double elevation) {
    at[0] = range * cos(elevation) * cos(azimuth);
    at[1] = range * cos(elevation) * sin(azimuth);
    at[2] = range * sin(elevation);
}

static double extent_of(const scene_recipe *recipe) {
    return recipe->pixel * (double)IMF_MAX(recipe->counts[0], recipe->counts[1]);
}

/* The centre moves by about a second across the grid. The wider the dwell, the less it curves. */
static imf_dwell dwell_for(const scene_recipe *recipe) {
    const double extent = extent_of(recipe), width = 1 + recipe->beam_extents,
                 scale = extent * width;
    return (imf_dwell){{{{100, 0.6 / extent},
                         {-0.8 / extent, 0.05 / (extent * scale)},
                         {0},
                         {0.02 / (extent * scale * scale)}}},
                       {{{width, 0.1 / extent, 0.03 / (extent * scale)}, {0.05 / extent}}}};
}

/* A fan beam about the track's direction, whose edges cross the grid. */
static void aim_beam(imf_beam *beam, imf_coupling *coupling, const scene_recipe *recipe,
                     double azimuth, random_source *random) {
    const double width = fmin(extent_of(recipe) / recipe->distance, 1);
    const double more = fmin(width * recipe->beam_extents, 0.5);
    const double before = one_in(random, 4) ? one_in(random, 2) : random_between(random, 0, 1);
    place_antenna(beam->axis, 1, azimuth + IMF_PI / 2, 0);
    beam->low = -width * random_between(random, 0.05, 1.5) - more * before;
    beam->high = width * random_between(random, 0.05, 1.5) + more * (1 - before);
    beam->time = 100 + (before - 0.5) * recipe->beam_extents + random_between(random, -1, 1);
    place_antenna(coupling->slope, 3 * recipe->resolution, azimuth + IMF_PI / 2, 0);
    coupling->offset = 0.3 * recipe->resolution;
}

static void make_pulses(scene *made, const scene_recipe *recipe, random_source *random) {
    const double origin[3] = {0}, heading = random_between(random, 0, 2 * IMF_PI);
    const double elevation = one_in(random, 5) ? 0 : random_between(random, 0, 1.5);
    const double apart = random_between(random, 0, 2),
                 bandwidth = IMF_LIGHT_SPEED / 2 / recipe->resolution;
    for (size_t p = 0; p < recipe->pulses; p++) {
        imf_pulse *pulse = &made->pulses[p];
        const double azimuth = heading + recipe->aperture * random_between(random, -0.5, 0.5);
        place_antenna(pulse->tx, recipe->distance * random_between(random, 0.99, 1.01), azimuth,
                      elevation);
        memcpy(pulse->rx, pulse->tx, sizeof pulse->rx);
        if (recipe->bistatic)
            place_antenna(pulse->rx, recipe->distance * (0.3 + apart), azimuth + apart, 0.4);
        if (recipe->far_reference || recipe->profiles)
            pulse->ref = (distance(pulse->tx, origin) + distance(pulse->rx, origin)) / 2;
        if (recipe->profiles)
            pulse->ref -= made->echoes.range_step * (double)recipe->samples *
                          random_between(random, 0.3, 0.7);
        const double stretch = recipe->frequencies_vary ? random_between(random, 0.95, 1.05) : 1;
        pulse->f0 = (recipe->carrier - bandwidth / 2) * stretch;
        pulse->df = bandwidth / (double)recipe->samples * stretch;
        pulse->weight = !recipe->window              ? 1
                        : p > 0 && one_in(random, 8) ? 0
                                                     : random_between(random, 0.1, 1);
        aim_beam(&made->beams[p], &made->couplings[p], recipe, azimuth, random);
    }
}

typedef struct {
    double range, envelope;
} echo;

static echo echo_of(const imf_echoes *echoes, size_t p, const double at[3]) {
    const imf_pulse *pulse = &echoes->pulses[p];
    const double range = (distance(pulse->tx, at) + distance(pulse->rx, at)) / 2 - pulse->ref;
    double middle[3], shift = 0;
    for (int axis = 0; axis < 3; axis++)
        middle[axis] = (pulse->tx[axis] + pulse->rx[axis]) / 2;
    for (int axis = 0; axis < 3 && echoes->couplings; axis++) {
        const double unit = (at[axis] - middle[axis]) / distance(at, middle);
        shift -= unit * echoes->couplings[p].slope[axis];
    }
    return (echo){range, range + shift - (echoes->couplings ? echoes->couplings[p].offset : 0)};
}

/* The phase, in radians, of a target's sample k. The coupling turns the band about its centre. */
static double phase_of(const imf_echoes *echoes, size_t p, echo from, size_t k) {
    const imf_pulse *pulse = &echoes->pulses[p];
    const size_t centre = echoes->sample_count / 2;
    const double delay = 2 * from.range / IMF_LIGHT_SPEED;
    const double turns =
        (pulse->f0 + (double)centre * pulse->df) * delay +
        ((double)k - (double)centre) * pulse->df * 2 * from.envelope / IMF_LIGHT_SPEED -
        echoes->chirp_slope * delay * delay / 2;
    return echoes->sign * 2 * IMF_PI * remainder(turns, 1);
}

static void make_samples(scene *made, const scene_recipe *recipe, random_source *random) {
    const imf_echoes *echoes = &made->echoes;
    const double noise = recipe->profiles ? 1 : recipe->noise;
    double targets[3][3];
    for (int t = 0; t < 3; t++)
        point_of(&made->grid,
                 (size_t)random_integer(random, 0, (int)imf_grid_points(&made->grid) - 1),
                 targets[t]);
    for (size_t i = 0; i < recipe->pulses * recipe->samples; i++) {
        const size_t p = i / recipe->samples, k = i % recipe->samples;
        double complex sample = noise * random_between(random, -1, 1);
        sample += I * noise * random_between(random, -1, 1);
        for (int t = 0; t < 3 && !recipe->profiles; t++)
            sample += cexp(I * (t + phase_of(echoes, p, echo_of(echoes, p, targets[t]), k)));
        made->samples[i] = (imf_complex){(float)creal(sample), (float)cimag(sample)};
    }
}

static double complex sample_at(const scene *made, size_t p, size_t k) {
    const imf_complex sample = made->samples[p * made->echoes.sample_count + k];
    return widened(sample) * (made->echoes.window ? made->echoes.window[k] : 1);
}

static double complex pulse_sum(const scene *made, size_t p, echo from) {
    const imf_echoes *echoes = &made->echoes;
    const size_t last = echoes->sample_count - 1;
    if (echoes->range_step != 0) {
        const double position = from.envelope / echoes->range_step;
        if (position < 0 || position > (double)last || from.range >= echoes->max_range)
            return 0;
        const size_t bin = (size_t)position;
        const double part = position - (double)bin;
        return ((1 - part) * sample_at(made, p, bin) +
                part * sample_at(made, p, IMF_MIN(bin + 1, last))) *
               cexp(-echoes->sign * 4 * I * IMF_PI * echoes->carrier * from.range /
                    IMF_LIGHT_SPEED);
    }
    const double step_turns = echoes->pulses[p].df * 2 * from.envelope / IMF_LIGHT_SPEED;
    const double complex step = cexp(-echoes->sign * 2 * I * IMF_PI * remainder(step_turns, 1));
    double complex sum = 0;
    for (size_t k = last + 1; k-- > 0;) /* Horner's scheme */
        sum = sum * step + sample_at(made, p, k);
    return sum * cexp(-I * phase_of(echoes, p, from, 0));
}

static void find_truth(scene *made) {
    const imf_echoes *echoes = &made->echoes;
    const size_t points = imf_grid_points(&made->grid);
    double along = echoes->range_step != 0, across = 0, power = 0;
    for (size_t k = 0; k < echoes->sample_count && echoes->range_step == 0; k++)
        along += echoes->window ? echoes->window[k] : 1;
    for (size_t p = 0; p < echoes->pulse_count; p++) {
        across += echoes->pulses[p].weight;
        for (size_t k = 0; k < echoes->sample_count; k++)
            power += pow(echoes->pulses[p].weight * cabs(sample_at(made, p, k)), 2);
    }
    /* A ready profile gives a point one bin's power, not that of all. */
    power /= echoes->range_step != 0 ? (double)echoes->sample_count : 1;
    made->incoherent = (double)points * power / pow(along * across, 2);
    made->truth = allocate(2 * points, sizeof(double));
    for (size_t i = 0; i < points; i++) {
        double at[3], weights = 0;
        double complex sum = 0;
        point_of(&made->grid, i, at);
        for (size_t p = 0; p < echoes->pulse_count; p++) {
            const double weight = aperture_weight(echoes, p, at) * echoes->pulses[p].weight;
            weights += weight * along;
            sum += weight * pulse_sum(made, p, echo_of(echoes, p, at));
        }
        made->truth[2 * i] = weights != 0 ? creal(sum) / weights : 0;
        made->truth[2 * i + 1] = weights != 0 ? cimag(sum) / weights : 0;
    }
}

static imf_status read_samples(void *source, size_t first, size_t count, imf_complex *samples,
                               imf_error *error) {
    (void)error;
    const imf_complex *stored = source;
    const size_t length = (size_t)stored[-1].re;
    memcpy(samples, stored + first * length, count * length * sizeof *samples);
    return IMF_OK;
}

scene scene_create(const scene_recipe *recipe, random_source *random) {
    imf_complex *store = allocate(recipe->pulses * recipe->samples + 1, sizeof *store);
    store[0].re = (float)recipe->samples; /* for read_samples */
    scene made = {.samples = store + 1,
                  .pulses = allocate(recipe->pulses, sizeof(imf_pulse)),
                  .couplings = allocate(recipe->pulses, sizeof(imf_coupling)),
                  .beams = allocate(recipe->pulses, sizeof(imf_beam)),
                  .dwell = allocate(1, sizeof(imf_dwell)),
                  .warp = allocate(1, sizeof(imf_scene_warp)),
                  .window = allocate(recipe->samples, sizeof(double))};
    for (size_t k = 0; k < recipe->samples; k++)
        made.window[k] =
            0.54 - 0.46 * cos(2 * IMF_PI * ((double)k + 0.5) / (double)recipe->samples);
    const double step = recipe->profiles ? recipe->resolution / 2 : 0;
    const double video_delay =
        2 * (recipe->far_reference ? 40 * recipe->pixel : recipe->distance) / IMF_LIGHT_SPEED;
    made.echoes = (imf_echoes){
        .pulse_count = recipe->pulses,
        .sample_count = recipe->samples,
        .pulses = made.pulses,
        .couplings = recipe->couplings ? made.couplings : NULL,
        .beams = recipe->beams ? made.beams : NULL,
        .sign = one_in(random, 2) ? 1 : -1,
        .window = recipe->window && !recipe->profiles ? made.window : NULL,
        .chirp_slope = recipe->chirped && !recipe->profiles
                           ? random_decades(random, 1e-3, 10) / pow(video_delay, 2)
                           : 0,
        .range_step = step,
        .carrier = recipe->carrier,
        .max_range = one_in(random, 2) ? INFINITY : 0.77 * step * (double)recipe->samples,
        .read = read_samples,
        .source = made.samples,
        .dwell = recipe->beams && recipe->dwells ? made.dwell : NULL,
        .taper = taper_for(recipe->beams ? recipe->taper : TAPER_NONE),
    };
    *made.dwell = dwell_for(recipe);
    make_grid(&made, recipe, random);
    make_pulses(&made, recipe, random);
    make_samples(&made, recipe, random);
    find_truth(&made);
    return made;
}

void scene_free(scene *made) {
    free(made->samples - 1);
    free(made->pulses);
    free(made->couplings);
    free(made->beams);
    free(made->dwell);
    free(made->warp);
    free(made->window);
    free(made->points);
    free(made->truth);
}

double scene_error_db(const scene *made, const imf_complex *image) {
    double wrong = 0, energy = 0;
    for (size_t i = 0; i < imf_grid_points(&made->grid); i++) {
        const double *truth = made->truth + 2 * i;
        wrong += pow(image[i].re - truth[0], 2) + pow(image[i].im - truth[1], 2);
        energy += truth[0] * truth[0] + truth[1] * truth[1];
    }
    return isnan(wrong) ? INFINITY : 10 * log10(wrong / fmax(energy, made->incoherent));
}
