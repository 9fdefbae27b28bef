/* --name: a picture's name from its source's name, its capture and its number. */
#ifndef IMF_PIPELINE_RAW_BATCH_NAME_TEMPLATE_H
#define IMF_PIPELINE_RAW_BATCH_NAME_TEMPLATE_H

#include "base/raw_frame.h"
#include "pipeline/core/text.h"

/* The part of a capture that a name can hold. Empty texts mean "not recorded". */
typedef struct {
    char time[20], make[64], model[64];
} imf_capture_label;

typedef struct {
    const char *source; /* its path */
    const imf_capture_label *capture;
    size_t sequence; /* counted from 1 */
    int64_t frame;
    bool one_of_several; /* frames of its source */
} imf_name_facts;

imf_status imf_check_name_template(const char *pattern, imf_error *error);
bool imf_name_template_reads_capture(const char *pattern);
imf_capture_label imf_capture_label_of(const imf_capture *capture);
/* Adds the name, without an extension. It may have folders, but never leads upward or to the root.
 * One of several frames gets its number, unless the template tells them apart. */
void imf_name_template_fill(const char *pattern, const imf_name_facts *facts, imf_text *name);

#endif
