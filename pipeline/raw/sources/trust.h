/* Whether a run may use our own reader for a camera's files. LibRaw judges the first of each. */
#ifndef IMF_PIPELINE_RAW_SOURCES_TRUST_H
#define IMF_PIPELINE_RAW_SOURCES_TRUST_H

#include "pipeline/raw/sources/decoder.h"

/* `kind` names the camera and the layout. Other files of that kind wait for the first one's
 * verdict. A failure is the file's own, and leaves the verdict to the next. */
imf_status imf_trust_own_reader(imf_decoder *d, const char *kind, bool *trusted, imf_error *error);

#endif
