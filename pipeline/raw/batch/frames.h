/* --frames and --name, which both need a look into each input before the batch is listed. */
#ifndef IMF_PIPELINE_RAW_BATCH_FRAMES_H
#define IMF_PIPELINE_RAW_BATCH_FRAMES_H

#include "pipeline/raw/batch/inputs.h"
#include "pipeline/raw/batch/name_template.h"
#include "pipeline/raw/sinks/encode.h"
#include "pipeline/raw/sources/decode.h"

/* The count of an input that cannot be opened. One frame is tried, and fails with the cause. */
enum { IMF_FRAMES_UNKNOWN = -1 };

typedef struct {
    bool chosen; /* If not, the first frame is developed, with a warning of any others. */
    int64_t first, end;
} imf_frame_range;

imf_status imf_check_frame_range(const char *text, imf_error *error);
/* That of --frames. Bare RGB takes all frames by default. */
imf_frame_range imf_frame_range_of(const imform_options *options, const imf_output_kind *output);
/* Cuts the range to the `count` frames of `path`, with a warning. Fails if none is left. */
imf_status imf_frame_range_fit(imf_run *run, const char *path, int64_t count,
                               imf_frame_range *range, imf_error *error);

typedef struct {
    int64_t frames;
    imf_capture_label capture;
} imf_input_survey;

imf_input_survey imf_survey_input(const imf_run *run, const imf_frame_source *source);

/* Replaces each file by its frames in `range`, and gives each the stem that --name asks for. */
imf_status imf_input_files_split(imf_input_files *found, imf_run *run, imf_frame_range range,
                                 imf_error *error);

#endif
