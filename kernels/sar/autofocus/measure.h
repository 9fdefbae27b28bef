/* What autofocus measures on the CPU, in chips and in images. */
#ifndef IMF_KERNELS_SAR_AUTOFOCUS_MEASURE_H
#define IMF_KERNELS_SAR_AUTOFOCUS_MEASURE_H

#include "kernels/sar/autofocus/chips.h"

/* The pulses, with one array for each quantity so that neighbours share a vector. */
typedef struct {
    size_t count;
    bool bistatic;
    double turns_per_m2;
    double *tx[3], *rx[3], *ref, *bins_per_m, *turns_per_m;
    double *shift[3]; /* metres to add to both antennas' positions */
    double *phase;    /* radians to take from the echo's phase */
} imf_flight;

/* Fills all but `shift` and `phase`. */
void imf_flight_fill(imf_flight *flight, const imf_backprojection *constants,
                     const imf_pulse_block *block);

/* Gives the range d of a point for every pulse. */
typedef void imf_find_ranges_fn(const imf_flight *flight, const double point[3], double *ranges);
IMF_SIMD_DECLARE(imf_find_ranges_fn, imf_find_ranges);

/* What a pulse adds to a point; and the same with the envelope read one bin before and after. */
enum { IMF_EARLY, IMF_PROMPT, IMF_LATE, IMF_GATES };
typedef struct {
    imf_complex at[IMF_GATES + 1]; /* the last only fills the vector */
} imf_gates;

/* A point's gates for every pulse. At range d, it lies at tap d bins_per_m - origins[pulse] of its
 * chip. The gates are 0 where that is too near an end. Returns the prompt gates' energy. */
typedef double imf_follow_fn(const imf_flight *flight, const double point[3], const imf_chip *chips,
                             const double *origins, imf_gates *gates);
IMF_SIMD_DECLARE(imf_follow_fn, imf_follow);

/* Means of the gates under overlapping triangles, at two or more evenly spaced knots of which the
 * first and last lie on the first and last pulses. */
typedef void imf_smooth_gates_fn(const imf_gates *gates, size_t pulses, imf_gates *knots,
                                 size_t knot_count);
IMF_SIMD_DECLARE(imf_smooth_gates_fn, imf_smooth_gates);

/* The sum of now[t] conj(before[t + lag]) over the taps, each term weighted by its magnitude, and
 * the result brought back to the size of one term. The brightest target decides its phase. */
typedef imf_complex imf_correlate_chips_fn(const imf_chip *now, const imf_chip *before, int lag);
IMF_SIMD_DECLARE(imf_correlate_chips_fn, imf_correlate_chips);

typedef struct {
    double power, power_decibels, power_squared; /* sums over the pixels */
    float brightest;
    size_t brightest_at;
} imf_pixel_sums;

/* Adds `count` pixels of the image, from `first` on. */
typedef void imf_sum_pixels_fn(const imf_complex *image, size_t first, size_t count,
                               imf_pixel_sums *sums);
IMF_SIMD_DECLARE(imf_sum_pixels_fn, imf_sum_pixels);

#endif
