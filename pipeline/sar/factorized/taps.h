/* The least-squares interpolators of a merge, and their errors. Frequencies are in cycles a node or
 * a bin. An error is a relative amplitude, for the worst tone up to `highest`, over all places. */
#ifndef IMF_PIPELINE_SAR_FACTORIZED_TAPS_H
#define IMF_PIPELINE_SAR_FACTORIZED_TAPS_H

#include "kernels/sar/merge/merge.h"

/* The highest frequency along the nodes that can be interpolated within `error`. */
double imf_highest_node_frequency(double error);
double imf_bin_taps_error(double highest);

void imf_merge_taps_fill(imf_merge_taps *taps, double highest_node, double highest_bin);

#endif
