/* --traces: real samples in time. The filter keeps the positive frequencies of a band, twice over,
 * so that the image is that of the analytic signal. */
#ifndef IMF_PIPELINE_SAR_SOURCES_TRACES_H
#define IMF_PIPELINE_SAR_SOURCES_TRACES_H

#include "pipeline/sar/sources/collection.h"

/* Sets the filter for --band, or else for all frequencies until the band is measured. */
imf_status imf_set_traces(imf_collection *collection, const imform_options *options,
                          imf_error *error);

/* Without --band, narrows the filter to the frequencies that some of the traces hold. It does
 * nothing for other samples. */
imf_status imf_measure_trace_band(imf_collection *collection, imf_task *task, imf_error *error);
/* Profiles repeat in range, and traces do not: pads them with zeros until no point of the grid
 * meets a repetition. */
imf_status imf_pad_traces(imf_collection *collection, const imf_grid *grid, imf_error *error);

#endif
