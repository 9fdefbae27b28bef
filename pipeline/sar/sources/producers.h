/* How some producers' files are known to differ from their format's standard. */
#ifndef IMF_PIPELINE_SAR_SOURCES_PRODUCERS_H
#define IMF_PIPELINE_SAR_SOURCES_PRODUCERS_H

#include "io/radar/provenance.h"
#include "pipeline/core/run.h"

/* Which delay of the troposphere is taken off the ranges. In the order of --troposphere's choices.
 */
typedef enum {
    IMF_TROPOSPHERE_AUTO,
    IMF_TROPOSPHERE_NONE,
    IMF_TROPOSPHERE_FILE,
    IMF_TROPOSPHERE_STANDARD
} imf_troposphere;

/* What a file says, and after imf_apply_departures what is to be believed. */
typedef struct {
    const char *path, *collector;
    const char *band; /* the radar's letter and the frequency's, as "LA"; NULL if it has none */
    int sign;
    bool states_troposphere; /* it gives a delay that is not 0 */
    imf_troposphere troposphere;
    double range_delay; /* metres by which the instrument makes targets appear too far */
} imf_file_claims;

/* A note tells of each departure that is applied. One that an option overrides is not.
 */
void imf_apply_departures(imf_run *run, imf_file_claims *claims);

#endif
