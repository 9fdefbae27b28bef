/* The radar job's stages, and the state that they share. */
#ifndef IMF_PIPELINE_SAR_STAGES_STAGES_H
#define IMF_PIPELINE_SAR_STAGES_STAGES_H

#include "pipeline/sar/autofocus/autofocus.h"
#include "pipeline/sar/form/soundness.h"
#include "pipeline/sar/form/stage.h"
#include "pipeline/sar/sinks/sink.h"

/* Starts zeroed but for the first part, and must stay where it is. */
typedef struct imf_radar_job {
    imf_task task;
    imform_paths outputs;
    const imform_array *array; /* NULL, or the caller's array for the complex image */
    bool repeats;              /* The formation is kept, for other samples. */

    imf_radar_setup setup;
    imf_placement placement;
    imf_schedule schedule;
    imf_correction correction;
    /* Whether something needs all of the image at once. Otherwise each piece goes to the sinks as
     * soon as it is formed. */
    bool holds_image;
    imf_radar_image image;
    imf_formation *formation;
    imf_soundness soundness;
    bool options_tried; /* against the samples, which is done once for each geometry */

    imf_product products[IMF_PRODUCT_COUNT];
    imf_band_maker bands;
    imf_radar_output *sinks;
    size_t sink_count; /* those that have begun */
} imf_radar_job;

extern const imf_radar_stage imf_stage_interference, imf_stage_compress, imf_stage_backproject,
    imf_stage_autofocus, imf_stage_detect, imf_stage_encode_radar;

static inline const imform_options *imf_job_options(const imf_radar_job *job) {
    return job->task.run->options;
}

/* The encode stage takes the image piece by piece: the sinks are begun, every piece passes through
 * `detect` to them, and they are finished, whatever has failed. */
imf_status imf_radar_sinks_begin(imf_radar_job *job, imf_error *error);
imf_status imf_radar_sinks_take(imf_radar_job *job, const imf_formed_piece *piece,
                                imf_error *error);
imf_status imf_radar_sinks_finish(imf_radar_job *job, imf_status status, imf_error *error);

/* Quick trials of what the options say of plain arrays. They warn if the other --sign focuses
 * clearly better, and if a scan's pulses seem to be channels. */
imf_status imf_try_other_sign(imf_radar_job *job, imf_error *error);
imf_status imf_look_for_channels(imf_radar_job *job, imf_error *error);

/* --verify, once the image is formed and focused; see verify/verify.h. It does nothing without the
 * option. */
imf_status imf_verify_sar(imf_radar_job *job, imf_error *error);

#endif
