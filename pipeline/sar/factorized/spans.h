/* Which pulses each tile of the tree merges, where points have their own apertures. */
#ifndef IMF_PIPELINE_SAR_FACTORIZED_SPANS_H
#define IMF_PIPELINE_SAR_FACTORIZED_SPANS_H

#include "pipeline/sar/factorized/track.h"
#include "pipeline/sar/factorized/tree.h"

/* Gives every layer its spans. A tile merges all that its parent does. */
imf_status imf_find_spans(imf_tile_tree *tree, const imf_track *track, const imf_beam *beams,
                          const imf_backprojection *constants, int threads, imf_error *error);

/* Sums over the tiles of a layer that merge any pulses. */
typedef struct {
    double tiles, pulses, arc;
} imf_merged_total;

/* What a layer has to do. */
typedef struct {
    imf_merged_total own, inherited; /* the second has each tile's parent in its place */
    double edge_pairs;               /* of a tile and a pulse that may see only a part of it */
} imf_layer_load;

imf_layer_load imf_layer_load_of(const imf_tile_tree *tree, int depth, const imf_track *track,
                                 size_t pulses);

#endif
