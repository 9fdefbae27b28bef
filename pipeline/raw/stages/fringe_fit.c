/* Patches all over the frame each give shifts, and a robust fit joins them. Those near the middle
 * have small shifts, and lead the others into reach over a few rounds. */
#include "pipeline/raw/stages/fringe_fit.h"

#include <math.h>
#include <stdlib.h>

#include "io/colour_matrix.h"
#include "pipeline/raw/stages/fringe_patch.h"

enum { MOST_PATCHES = 600, LEAST_SHIFTS = 8, MOST_ROUNDS = 6, REWEIGHTINGS = 8 };
enum { RADIAL = 0, OFFSET = 2, TERMS = 4 }; /* where an imf_colour_shift's pairs lie in a fit */
static const double SETTLED = 0.15, VISIBLE = 0.15; /* pixels */
/* What the cubic term and the offset are expected to stay within, in pixels. It steadies a fit to
 * a frame that has detail in one corner only. */
static const double LIKELY = 0.3;
static const double SURE = 30; /* chi-squared, with two degrees of freedom */

typedef struct {
    imf_patch patch;
    double x, y; /* its offset from the middle, in distances to the corners */
    imf_shift shifts[2];
} probe;

typedef struct {
    const imf_raw_frame *frame;
    int threads, count;
    probe *probes;
} survey;

typedef struct {
    double terms[TERMS];
    imf_matrix covariance;
} fit;

static void place_probe(imf_rect crop, double across, double down, probe *placed) {
    const int width = crop.width - IMF_PATCH_SIDE, height = crop.height - IMF_PATCH_SIDE;
    const int x = (int)(across * width), y = (int)(down * height);
    placed->patch.x = crop.x + x;
    placed->patch.y = crop.y + y;
    placed->x = (2 * x - width) / hypot(crop.width, crop.height);
    placed->y = (2 * y - height) / hypot(crop.width, crop.height);
}

/* Gives what each term adds to the shift along a direction, and returns that shift. */
static double shift_along(const probe *at, const double direction[2], const double terms[TERMS],
                          double basis[TERMS]) {
    basis[RADIAL] = at->x * direction[0] + at->y * direction[1];
    basis[RADIAL + 1] = basis[RADIAL] * (at->x * at->x + at->y * at->y);
    basis[OFFSET] = direction[0];
    basis[OFFSET + 1] = direction[1];
    return terms[0] * basis[0] + terms[1] * basis[1] + terms[2] * basis[2] + terms[3] * basis[3];
}

/* Of shift number `i` in the survey, in variances. */
static double squared_error(const survey *all, int i, const double terms[TERMS],
                            double basis[TERMS]) {
    const probe *at = &all->probes[i / 2];
    const imf_shift shift = at->shifts[i % 2];
    const double error =
        shift.pixels - shift_along(at, at->patch.axes[i % 2].direction, terms, basis);
    return shift.weight * error * error;
}

static int by_size(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* By how much the patches' variances are too low, at least 1; or 0 if there are too few. */
static double spread_of(const survey *all, const double terms[TERMS]) {
    const double median_of_chi_squared = 0.455;
    double errors[2 * MOST_PATCHES], basis[TERMS];
    int count = 0;
    for (int i = 0; i < 2 * all->count; i++)
        if (all->probes[i / 2].shifts[i % 2].weight > 0)
            errors[count++] = squared_error(all, i, terms, basis);
    if (count < LEAST_SHIFTS)
        return 0;
    qsort(errors, count, sizeof *errors, by_size);
    return fmax(errors[count / 2] / median_of_chi_squared, 1);
}

/* One step of least squares with Cauchy's weights. Returns false if too few patches show a shift.
 */
static bool refit(const survey *all, fit *model) {
    const double spread = spread_of(all, model->terms);
    if (spread == 0)
        return false;
    const double bend = LIKELY * (1 + fabs(model->terms[RADIAL]));
    const double priors[TERMS] = {1e-3, 1 / (bend * bend), 1 / (LIKELY * LIKELY),
                                  1 / (LIKELY * LIKELY)};
    imf_matrix normal = imf_matrix_diagonal(imf_matrix_from(TERMS, 1, priors, 1)),
               sums = {TERMS, 1};
    for (int i = 0; i < 2 * all->count; i++) {
        const imf_shift shift = all->probes[i / 2].shifts[i % 2];
        double basis[TERMS];
        const double weight =
            shift.weight / (spread + squared_error(all, i, model->terms, basis) / 4);
        for (int row = 0; row < TERMS; row++) {
            sums.at[row][0] += weight * basis[row] * shift.pixels;
            for (int column = 0; column < TERMS; column++)
                normal.at[row][column] += weight * basis[row] * basis[column];
        }
    }
    model->covariance = imf_matrix_inverse(normal);
    imf_matrix_store(imf_matrix_product(model->covariance, sums), model->terms, 1);
    return imf_matrix_is_finite(model->covariance);
}

/* The largest shift that a pair of terms gives, near enough. */
static double widest(const double terms[TERMS], int pair) {
    const double *own = terms + pair;
    return pair == OFFSET ? hypot(own[0], own[1])
                          : fmax(fabs(own[0] + own[1]), 0.6 * fabs(own[0] + 0.36 * own[1]));
}

static bool is_real(const fit *model, int pair) {
    const double a = model->terms[pair], b = model->terms[pair + 1];
    const double aa = model->covariance.at[pair][pair], ab = model->covariance.at[pair][pair + 1];
    const double bb = model->covariance.at[pair + 1][pair + 1], pixels = widest(model->terms, pair);
    return (a * a * bb - 2 * a * b * ab + b * b * aa) / (aa * bb - ab * ab) > SURE &&
           pixels > VISIBLE && pixels < 1.5 * IMF_FRINGES_MAX_SHIFT;
}

/* Returns false if the patches give no fit. */
static bool fit_colour(const survey *all, int colour, fit *model) {
    double change = INFINITY;
    *model = (fit){{0}};
    for (int round = 0; round < MOST_ROUNDS && change > SETTLED; round++) {
        fit before = *model;
#pragma omp parallel for schedule(dynamic, 8) num_threads(all->threads) if (all->threads > 1)
        for (int i = 0; i < all->count; i++) {
            probe *at = &all->probes[i];
            double basis[TERMS];
            const double guess[2] = {shift_along(at, (double[]){1, 0}, before.terms, basis),
                                     shift_along(at, (double[]){0, 1}, before.terms, basis)};
            imf_patch_shifts(all->frame, &at->patch, colour, guess, at->shifts);
        }
        for (int i = 0; i < REWEIGHTINGS; i++)
            if (!refit(all, model))
                return false;
        for (int term = 0; term < TERMS; term++)
            before.terms[term] -= model->terms[term];
        change = widest(before.terms, RADIAL) + widest(before.terms, OFFSET);
    }
    return true;
}

/* Sharp edges that all run along the sites' rows or diagonals, as a drawn chart's do, alias alike
 * everywhere. That looks like an offset of half a pixel. */
static bool can_tell_offsets(const survey *all) {
    double edges = 0, oblique = 0;
    for (int i = 0; i < all->count; i++) {
        edges += all->probes[i].patch.edges;
        oblique += all->probes[i].patch.oblique_edges;
    }
    return oblique > 0.25 * edges && oblique < 0.75 * edges;
}

static void set_shifts(const survey *all, imf_fringes *fringes) {
    for (int i = 0; i < 2; i++) {
        imf_colour_shift *shift = &fringes->colours[i];
        fit model;
        if (!fit_colour(all, 2 * i, &model))
            continue;
        const bool radial = is_real(&model, RADIAL);
        const bool offset = is_real(&model, OFFSET) && can_tell_offsets(all);
        for (int term = 0; term < 2; term++) {
            shift->radial[term] = radial ? model.terms[RADIAL + term] : 0;
            shift->offset[term] = offset ? model.terms[OFFSET + term] : 0;
        }
        fringes->found |= radial || offset;
    }
}

imf_status imf_measure_fringes(const imf_raw_frame *frame, int threads, imf_fringes *fringes,
                               imf_error *error) {
    const imf_rect crop = frame->info.crop;
    *fringes = (imf_fringes){0};
    if (crop.width < IMF_PATCH_SIDE || crop.height < IMF_PATCH_SIDE)
        return IMF_OK;
    const double area = (double)(crop.width - IMF_PATCH_SIDE) * (crop.height - IMF_PATCH_SIDE);
    survey all = {frame, IMF_MAX(threads, 1),
                  (int)fmin(1 + area / (4 * IMF_PATCH_POINTS * IMF_PATCH_POINTS), MOST_PATCHES)};
    all.probes = calloc(all.count, sizeof *all.probes);
    if (!all.probes)
        return IMF_FAIL_MEMORY(error);
#pragma omp parallel for schedule(dynamic, 8) num_threads(all.threads) if (all.threads > 1)
    for (int i = 0; i < all.count; i++) {
        /* Steps of the golden ratio spread them evenly, and in step with no chart's squares. */
        place_probe(crop, fmod(0.5 + i * 0.6180339887, 1), (i + 0.5) / all.count, &all.probes[i]);
        imf_patch_load(frame, &all.probes[i].patch);
    }
    set_shifts(&all, fringes);
    free(all.probes);
    return IMF_OK;
}
