/* What the geometry allows, found at the places in the grid where merging is hardest. */
#ifndef IMF_PIPELINE_SAR_FACTORIZED_PROBES_H
#define IMF_PIPELINE_SAR_FACTORIZED_PROBES_H

#include "pipeline/sar/factorized/track.h"

enum { IMF_PROBES = 7 };

typedef struct {
    const imf_backprojection *constants;
    const imf_track *track;
    imf_tile whole;
    double band_edge; /* of the profiles, in cycles a bin */
    /* The middle, the corners, where the look turns fastest, and where range and Doppler are
     * closest to parallel. */
    double points[IMF_PROBES][3];
} imf_probes;

imf_probes imf_probes_of(const imf_backprojection *constants, const imf_track *track,
                         const imf_tile *whole, double band_edge);

/* The most cycles a metre of track by which a point's phase moves against that of its tile's
 * centre, for tiles no larger than `box`. */
double imf_fastest_phase(const imf_probes *probes, const imf_tile *box);

/* The area that the samples and pulses tell apart, over the grid's. */
double imf_unambiguous_ratio(const imf_probes *probes);

/* A bound on how much a node's range differs between a tile's centre and its points, in metres. */
double imf_range_reach(const imf_probes *probes, const imf_tile *box, const imf_node_run *run);

/* The relative error of a merge along the track, at the worst corner of a tile, as the root mean
 * square over a sample of pulses and the two ends of the band. */
double imf_merge_error(const imf_probes *probes, const imf_tile *box, const imf_merge_taps *taps,
                       const imf_pulse_run *sources, const imf_node_run *run,
                       const imf_node_profile *shape, int threads);

#endif
