/* Shares out --accuracy among interpolation, the range models and the sums. */
#ifndef IMF_PIPELINE_SAR_DESIGN_ERROR_BUDGET_H
#define IMF_PIPELINE_SAR_DESIGN_ERROR_BUDGET_H

#include "kernels/sar/backproject/backproject.h"
#include "pipeline/sar/sources/echoes.h"

enum { IMF_MOST_BINS = 1 << 28 };

/* Errors are relative amplitudes. */
typedef struct {
    int bins;             /* 0 if this look-up cannot reach the accuracy within IMF_MOST_BINS */
    double interpolation; /* a bound, at the band's edge and the worst place between bins */
    double model;         /* what is left for a pair's range model */
    double bin_slope;
    int run_length;
    bool fine_sine, keeps_residue;
} imf_error_budget;

/* How much more accuracy, in dB, a small grid needs in case it lies in the dark beside a bright
 * target: there the image cancels across the pulses, but the errors of their echoes do not. */
double imf_dark_grid_margin_db(const imf_echoes *echoes, const imf_grid *grid, double accuracy_db);

/* With the fewest bins that are enough, times 2^`doublings`. */
imf_error_budget imf_error_budget_for(const imf_echoes *echoes, double accuracy_db,
                                      imf_lookup lookup, int doublings);

/* Fills `gains` with the window over the response of the look-up's B-spline, so that interpolation
 * is left with the error of the spectrum's images alone. */
void imf_equalised_gains(const imf_echoes *echoes, imf_lookup lookup, int bins, float *gains);

#endif
