/* What the geometry allows, found at the places in the grid where merging is hardest. */
#ifndef IMF_PIPELINE_SAR_FACTORIZED_PROBES_H
#define IMF_PIPELINE_SAR_FACTORIZED_PROBES_H

#include "pipeline/sar/factorized/track.h"
#include "pipeline/sar/factorized/tree.h"

enum { IMF_PROBES = 7 };

typedef struct {
    const imf_backprojection *constants;
    const imf_track *track;
    const imf_tile_tree *tree;
    double band_edge; /* of the profiles, in cycles a bin */
    /* The middle, the corners, where the look turns fastest, and where range and Doppler are
     * closest to parallel. With spans, each moves to the nearest leaf that merges pulses. */
    double points[IMF_PROBES][3];
    double arcs[IMF_PROBES][2]; /* between which the pulses that each merges lie */
} imf_probes;

imf_probes imf_probes_of(const imf_backprojection *constants, const imf_track *track,
                         const imf_tile_tree *tree, double band_edge);

/* The corners of a tile, and its centre after them. */
typedef struct {
    double at[9][3];
    int count;
} imf_corners;

/* Of a tile of the size of `box` that holds a probe. */
imf_corners imf_corners_at(const imf_probes *probes, int probe, const imf_tile *box);
/* The place of a pulse or a node in a point's own aperture. */
double imf_probe_place(const imf_probes *probes, const imf_pulse *pulse, const imf_beam *beam,
                       const double at[3]);

/* The most cycles a metre of track by which a point's phase moves against that of its tile's
 * centre, for tiles no larger than `box`. A taper's first harmonic counts too. */
double imf_fastest_phase(const imf_probes *probes, const imf_tile *box);

/* The area that the samples and pulses tell apart, over the grid's. */
double imf_unambiguous_ratio(const imf_probes *probes);

/* A bound on how much a node's range differs between a tile's centre and its points, in metres.
 * `reaches` as in imf_merged. */
double imf_range_reach(const imf_probes *probes, int depth, const imf_node_run *run,
                       const imf_interval *reaches);
/* The same for one node in the middle of the grid and of its aperture. */
double imf_usual_range_reach(const imf_probes *probes, int depth);

/* Whether the series model holds for the leaves and nodes with one antenna. */
bool imf_series_suits_leaves(const imf_probes *probes);
/* The error of the float32 model with which the GPU tapers a leaf's nodes. */
double imf_leaf_taper_error(const imf_probes *probes);

#endif
