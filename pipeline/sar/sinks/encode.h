/* The encode stage: writes an image as .npy, .png or .tif, each with a record of its grid. */
#ifndef IMF_PIPELINE_SAR_SINKS_ENCODE_H
#define IMF_PIPELINE_SAR_SINKS_ENCODE_H

#include "pipeline/sar/detect/detect.h"
#include "pipeline/sar/setup/setup.h"

extern const imf_param imf_radar_sink_params[];

/* What the outputs need from the detect stage. */
typedef struct {
    bool detection, magnitudes;
} imf_output_needs;

/* Refuses, before any work, outputs that cannot or must not be written. */
imf_status imf_check_radar_outputs(const imf_run *run, imform_paths outputs,
                                   imf_output_needs *needs, imf_error *error);

/* `detected` may be zeroed if no output needs it. The message names the output. */
imf_status imf_write_radar_output(imf_task *task, const char *path, const imf_radar_setup *setup,
                                  const imf_complex *image, const imf_detected *detected,
                                  imf_error *error);

/* The complex image as an array: [y, x], [z, y, x] or [voxel]. */
imf_array imf_radar_image_layout(const imf_radar_setup *setup);

/* The grid, the image's place on Earth and the main settings. `axes` is NULL for the layout's. */
json_t *imf_grid_record(const imf_radar_setup *setup, const imform_options *options,
                        const imf_axis *axes);

#endif
