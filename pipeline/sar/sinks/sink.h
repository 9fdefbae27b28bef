/* A sink takes one product of the image, band by band: a file format, the caller's array, or the
 * report's thumbnail. See docs/stages.md. */
#ifndef IMF_PIPELINE_SAR_SINKS_SINK_H
#define IMF_PIPELINE_SAR_SINKS_SINK_H

#include "pipeline/sar/detect/bands.h"
#include "pipeline/sar/setup/setup.h"

/* One output of a job. */
typedef struct {
    const struct imf_radar_sink *sink;
    const imf_task *task;
    const imf_radar_setup *setup;
    const char *path;          /* NULL unless it is a file */
    const imform_array *array; /* NULL unless it is the caller's array */
    imf_product_kind kind;
    const imf_product *product;
    void *state; /* `state_bytes` of the sink's own, which start as zeros */
} imf_radar_output;

/* Messages need not name the file. */
typedef struct imf_radar_sink {
    const char *extensions; /* such as "tif|tiff"; NULL if it writes no file */
    imf_product_kind (*takes)(const imform_options *options);
    /* Refuses, before any work, what cannot be written. It may be NULL. */
    imf_status (*check)(const imf_run *run, const char *path, imf_error *error);
    imf_status (*begin)(const imf_radar_output *output, imf_error *error);
    /* Bands come in order, but start again from row 0 if the job returns to the CPU. */
    imf_status (*add)(const imf_radar_output *output, const imf_band *band, imf_error *error);
    /* Follows `begin`, even if that failed. It publishes the output if `status` is IMF_OK, and
     * otherwise discards it. Returns the outcome. */
    imf_status (*finish)(const imf_radar_output *output, imf_status status, imf_error *error);
    size_t state_bytes;
    bool needs_tight_plane; /* see imf_radar_setup_open */
} imf_radar_sink;

extern const imf_radar_sink imf_radar_sink_npy, imf_radar_sink_geotiff, imf_radar_sink_png,
    imf_radar_sink_sicd, imf_radar_sink_array, imf_radar_sink_thumbnail;

/* The sink that a file's name asks for, or NULL. */
const imf_radar_sink *imf_radar_sink_of(const char *path);
/* Refuses, before any work, outputs that cannot or must not be written. */
imf_status imf_check_radar_outputs(const imf_run *run, imform_paths outputs, imf_error *error);

/* For sinks. */
imf_product_kind imf_takes_complex_values(const imform_options *options);
imf_status imf_check_is_picture(const imf_run *run, const char *path, imf_error *error);

static inline bool imf_output_replaces(const imf_radar_output *output) {
    return imf_option_flag(output->task->run->options, "overwrite");
}

#endif
