#include "pipeline/sar/design/error_budget.h"

#include <math.h>

#include "kernels/sar/backproject/exact.h"
#include "kernels/sar/backproject/textbook.h"
#include "kernels/sar/compress/compress.h"

static const double INTERPOLATION_SHARE = 0.85, SUM_SHARE = 0.25, SINE_SHARE = 0.35;
/* What one addition in float32 can lose, on average, when like terms all round the same way. */
static const double ADDITION_ERROR = 0x1p-26;
/* Beyond this a model could miss the margin of its window of bins. */
static const double LARGEST_MODEL_ERROR = 0.01;

static int spline_order(imf_lookup lookup) {
    return lookup == IMF_LOOKUP_LINEAR ? 2 : 4;
}

/* For a tone of `frequency` cycles a bin. An equalised B-spline of order n leaves an image at each
 * frequency + m, of amplitude (frequency / (frequency + m))^n. */
static double interpolation_bound(imf_lookup lookup, double frequency) {
    const int order = spline_order(lookup), images = 8;
    double bound = 2 * pow(frequency, order) / images; /* for the images after those summed */
    for (int m = 1; m <= images; m++)
        bound += pow(frequency / (m - frequency), order) + pow(frequency / (m + frequency), order);
    if (lookup == IMF_LOOKUP_PACKED) { /* the cube left out, and the slope's short mantissa */
        const double angle = 2 * IMF_PI * frequency;
        bound += pow(angle, 3) / 192 + angle * 0x1p-10;
    }
    return bound;
}

static double band_edge(const imf_echoes *echoes, int bins) {
    const size_t centre = imf_frequency_count(echoes) / 2;
    return (double)centre / bins;
}

static int fewest_bins(const imf_echoes *echoes, imf_lookup lookup, double allowed) {
    for (int bins = IMF_FEWEST_BINS; bins <= IMF_MOST_BINS; bins *= 2)
        if (band_edge(echoes, bins) <= 0.25 &&
            interpolation_bound(lookup, band_edge(echoes, bins)) <= allowed)
            return bins;
    return 0;
}

/* Resolution cells that the grid spans in the middle pulse's range, judged from some of its points.
 */
static double range_cells(const imf_echoes *echoes, const imf_grid *grid) {
    const imf_pulse *pulse = &echoes->pulses[echoes->pulse_count / 2];
    const size_t points = imf_grid_points(grid), judged = IMF_MIN(points, 97);
    double nearest = INFINITY, farthest = 0;
    for (size_t i = 0; i < judged; i++) {
        double at[3];
        imf_grid_point(grid, i * (points - 1) / IMF_MAX(judged - 1, 1), at);
        const double path = imf_distance(pulse->tx, at[0], at[1], at[2]) +
                            imf_distance(pulse->rx, at[0], at[1], at[2]);
        nearest = fmin(nearest, path);
        farthest = fmax(farthest, path);
    }
    const double bandwidth = fabs(pulse->df) * (double)imf_frequency_count(echoes);
    return fmin(1 + (farthest - nearest) * bandwidth / IMF_LIGHT_SPEED, (double)points);
}

double imf_dark_grid_margin_db(const imf_echoes *echoes, const imf_grid *grid, double accuracy_db) {
    if (echoes->range_step != 0)
        return 0;
    /* A target's echo stands above the incoherent level by the count of samples, in one range cell.
     * Errors that keep step with the pulses gain their count too, and focus into a ghost. Each is
     * credited with how far such errors stay below the bounds. */
    const double samples = (double)imf_frequency_count(echoes);
    const double scattered_db = 10 * log10(samples / range_cells(echoes, grid)) - 6;
    const double ghost_db =
        10 * log10(samples * (double)echoes->pulse_count / (double)imf_grid_points(grid)) - 20;
    const double float32_db = 120, most_db = fmin(30, float32_db - accuracy_db);
    return fmax(fmin(fmax(scattered_db, ghost_db), most_db), 0);
}

imf_error_budget imf_error_budget_for(const imf_echoes *echoes, double accuracy_db,
                                      imf_lookup lookup, int doublings) {
    const double total = pow(10, -accuracy_db / 20);
    imf_error_budget budget = {.run_length = 256, .bin_slope = 2};
    if (echoes->range_step != 0) { /* the sum itself interpolates ready profiles linearly */
        const bool possible = lookup == IMF_LOOKUP_LINEAR && doublings == 0;
        budget.bins = possible && imf_frequency_count(echoes) <= IMF_MOST_BINS
                          ? (int)imf_frequency_count(echoes)
                          : 0;
    } else {
        budget.bins = fewest_bins(echoes, lookup, INTERPOLATION_SHARE * total);
        budget.bins = budget.bins <= IMF_MOST_BINS >> doublings ? budget.bins << doublings : 0;
        const double edge = band_edge(echoes, IMF_MAX(budget.bins, IMF_FEWEST_BINS));
        budget.interpolation = interpolation_bound(lookup, edge);
        budget.bin_slope = fmax(2 * IMF_PI * edge, 0.25);
    }
    while (budget.run_length * ADDITION_ERROR > SUM_SHARE * total)
        budget.run_length /= 2;
    const double runs = 2.0 * (double)echoes->pulse_count / budget.run_length;
    budget.keeps_residue = (budget.run_length + runs) * ADDITION_ERROR > SUM_SHARE * total * 1.25;
    budget.fine_sine = IMF_COARSE_SINE_ERROR > SINE_SHARE * total;
    const double sums =
        fmin(budget.run_length + runs, SUM_SHARE * total * 1.25 / ADDITION_ERROR) * ADDITION_ERROR;
    const double sine = budget.fine_sine ? 0x1p-21 : IMF_COARSE_SINE_ERROR;
    /* These are unrelated to each other, so their energies add. */
    const double left =
        total * total - budget.interpolation * budget.interpolation - sums * sums - sine * sine;
    budget.model = fmin(sqrt(fmax(left, 0)), LARGEST_MODEL_ERROR);
    return budget;
}

void imf_equalised_gains(const imf_echoes *echoes, imf_lookup lookup, int bins, float *gains) {
    const int samples = (int)imf_frequency_count(echoes), centre = samples / 2;
    for (int k = 0; k < samples; k++) {
        const double angle = IMF_PI * (k - centre) / bins;
        const double response = k == centre ? 1 : pow(sin(angle) / angle, spline_order(lookup));
        gains[k] = (float)((echoes->window ? echoes->window[k] : 1) / response);
    }
}
