/* How far red or blue lies from green in one small square of a frame. */
#ifndef IMF_PIPELINE_RAW_STAGES_FRINGE_PATCH_H
#define IMF_PIPELINE_RAW_STAGES_FRINGE_PATCH_H

#include "base/raw_frame.h"
#include "kernels/raw/fringes/fringes.h"

enum {
    IMF_PATCH_POINTS = 12, /* along each side, two pixels apart */
    IMF_PATCH_TAPS = 10,   /* of the blur that gives a colour at a point */
    IMF_PATCH_SIDE = 2 * IMF_PATCH_POINTS + IMF_PATCH_TAPS + 2 * IMF_FRINGES_MAX_SHIFT,
    IMF_PATCH_STEPS = 2 * IMF_PATCH_POINTS * (IMF_PATCH_POINTS - 1)
};

/* The differences between neighbouring points, across and down. */
typedef struct {
    float at[IMF_PATCH_STEPS];
} imf_steps;

/* A patch tells its shift along two axes apart, since an edge shows none along itself. */
typedef struct {
    double direction[2];
    imf_steps slope; /* of green along it, less the multiple of green that is most like it */
    double multiple;
} imf_patch_axis;

typedef struct {
    int x, y;    /* of its corner in the frame */
    bool usable; /* green varies, and has not clipped */
    imf_steps green;
    imf_patch_axis axes[2];
    /* A Bayer mosaic's squared gradients, and the same times sin^2 of twice their angle. */
    double edges, oblique_edges;
} imf_patch;

/* Fills in the rest of a patch that has its corner. */
void imf_patch_load(const imf_raw_frame *frame, imf_patch *patch);

typedef struct {
    double pixels;
    double weight; /* one over the variance; 0 if the patch shows nothing */
} imf_shift;

/* Refines a guess in x and y that is within about two pixels, and gives the shifts along the
 * patch's axes. `colour` is 0 for red and 2 for blue. */
void imf_patch_shifts(const imf_raw_frame *frame, const imf_patch *patch, int colour,
                      const double guess[2], imf_shift shifts[2]);

#endif
