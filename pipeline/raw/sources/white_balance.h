/* A light, as the gains that make it grey and as a colour; and the camera's matrices under it. */
#ifndef IMF_PIPELINE_RAW_SOURCES_WHITE_BALANCE_H
#define IMF_PIPELINE_RAW_SOURCES_WHITE_BALANCE_H

#include "base/raw_frame.h"
#include "io/colour_matrix.h"

typedef struct {
    double gains[4];  /* the smallest is 1, so that where all colours clip the result is white */
    imf_matrix white; /* XYZ with Y = 1; D65 for a camera without a matrix */
} imf_balance;

/* The light of a temperature: a black body up to 4000 K, CIE daylight from 5000 K, a blend between.
 */
imf_matrix imf_white_of(double kelvin);
/* The correlated colour temperature, within 1000 K and 50000 K. */
double imf_kelvin_of(imf_matrix white);

imf_balance imf_balance_from_gains(const imf_raw_info *info, const double gains[4]);
/* Needs a matrix. Returns false if the camera would see no light in some colour. */
bool imf_balance_from_white(const imf_raw_info *info, imf_matrix white, imf_balance *balance);
/* Returns false if the file records none. */
bool imf_balance_as_shot(const imf_raw_info *info, imf_balance *balance);
/* Makes the mean of the unclipped parts grey. Returns false if they have no light in some colour.
 */
bool imf_balance_from_samples(const imf_raw_frame *frame, const imf_raw_info *info,
                              imf_balance *balance);

/* Makes grey what was so many stops too green, in linear sRGB. Needs a matrix. Returns false if no
 * gains do that. */
bool imf_balance_tint(const imf_raw_info *info, double stops, imf_balance *balance);

/* From balanced camera colours to XYZ under D50, up to scale. Needs a matrix. */
imf_matrix imf_balanced_to_xyz(const imf_raw_info *info, const imf_balance *balance);

#endif
