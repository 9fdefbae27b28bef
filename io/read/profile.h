/* What an RGB or grey ICC profile says about a picture's colours. */
#ifndef IMF_IO_READ_PROFILE_H
#define IMF_IO_READ_PROFILE_H

#include "base/error.h"
#include "base/types.h"

enum { IMF_PROFILE_PROBES = 16 };

typedef struct {
    char name[80];
    bool understood;     /* it is a matrix and one curve; if not, the rest is sRGB's */
    double to_xyz[3][3]; /* from linear RGB to XYZ under D65, each divided by the white's */
    float probes[IMF_PROFILE_PROBES]; /* the curve at a few places, whatever `steps` is */
    float *linear;                    /* the light of steps + 1 samples from 0 to full scale */
    int steps;
} imf_profile;

/* Without bytes, it is sRGB. After a failure too, the profile must be freed. */
imf_status imf_profile_read(imf_profile *profile, const uint8_t *bytes, size_t size, int steps,
                            imf_error *error);
/* Whether two understood profiles give the same colours, within their rounding. */
bool imf_profiles_agree(const imf_profile *a, const imf_profile *b);
/* Accepts a zeroed one. */
void imf_profile_free(imf_profile *profile);

#endif
