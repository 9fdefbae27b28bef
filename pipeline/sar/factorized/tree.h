/* The tiles of factorized backprojection. Those of one layer are cut into 4 x 4 for the next. */
#ifndef IMF_PIPELINE_SAR_FACTORIZED_TREE_H
#define IMF_PIPELINE_SAR_FACTORIZED_TREE_H

#include "kernels/sar/merge/merge.h"

enum { IMF_MOST_LEVELS = 5 };

/* The children of a tile follow each other, in the order of their parents. */
typedef struct {
    size_t side; /* pixels */
    size_t count;
    imf_tile *tiles;
    imf_span *spans; /* NULL without beams */
    int *parent_of;
    int *first_child; /* count + 1 of them */
    imf_tile largest; /* its half sides and radius bound every tile's */
} imf_layer;

typedef struct {
    imf_layer layers[IMF_MOST_LEVELS]; /* from the leaves up */
    imf_tile whole;                    /* the box around all pixels */
} imf_tile_tree;

/* The leaves suit the model in `constants`. imf_tile_tree_free must follow, even if this fails. */
imf_status imf_tile_tree_create(imf_tile_tree *tree, const imf_backprojection *constants,
                                int threads, imf_error *error);
void imf_tile_tree_free(imf_tile_tree *tree);

#endif
