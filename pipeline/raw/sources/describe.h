/* What a camera file holds, and how it would be read: for people and for programs. */
#ifndef IMF_PIPELINE_RAW_SOURCES_DESCRIBE_H
#define IMF_PIPELINE_RAW_SOURCES_DESCRIBE_H

#include "base/raw_frame.h"
#include "pipeline/core/run.h"

/* Starts zeroed, and the caller releases all three, even after a failure. */
typedef struct {
    imf_text lines;
    json_t *facts;       /* the object that docs/camera-input.md lists; NULL if memory ran out */
    imf_picture samples; /* the active area, tightly packed */
} imf_raw_description;

/* Of the task's input, or if `bytes` is not NULL of the file that those hold. */
imf_status imf_raw_describe(imf_task *task, const imform_array *bytes,
                            imf_raw_description *description, imf_error *error);

/* `format` is the reader's sentence on how the samples are stored. */
json_t *imf_raw_facts(const imf_raw_frame *frame, const char *format);

#endif
