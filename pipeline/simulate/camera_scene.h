/* A generated photograph with a known answer: a colour chart and a grey ramp, in a landscape that
 * has detail down to the pixel, as a simulated 14-bit camera records it in daylight. */
#ifndef IMF_PIPELINE_SIMULATE_CAMERA_SCENE_H
#define IMF_PIPELINE_SIMULATE_CAMERA_SCENE_H

#include "base/raw_frame.h"
#include "io/camera/dng_writer.h"

typedef struct {
    int width, height;
    const char *cfa; /* as --cfa takes it; NULL for RGGB */
    uint32_t seed;
    double noise; /* 0 for none; 1 is about a full-frame sensor's at ISO 400 */
} imf_scene;

/* Makes the frame. The caller frees frame->samples.data. It does not depend on `threads`. */
imf_status imf_scene_render(const imf_scene *scene, int threads, imf_raw_frame *frame,
                            imf_error *error);
/* The same into a DNG file. */
imf_status imf_scene_write(const imf_scene *scene, int threads, imf_dng_storage storage,
                           const char *path, bool replace, imf_error *error);

#endif
