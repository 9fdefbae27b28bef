/* The network of --demosaic learned. tools/train/network.py is the same network in PyTorch.
 *
 * It works on roots: the signed square roots of light plus a small pedestal. In those, the dark
 * side of an edge counts about as it looks, and noise is about even from black to white.
 *
 * A cell is 2 x 2 sites with red at the top left, and has 16 features.
 * Every layer is a 3 x 3 convolution without bias. The first makes a trunk of 32 channels; each of
 * six pairs adds outer(relu(inner(trunk))) to it; and the last gives 12 corrections, for three
 * colours at four sites, to the nearest sample of that colour.
 *
 * A flat colour has features of zero, so it comes out exact whatever the weights are. And roots
 * that are twice as large give twice the result, so shadows fare as well as highlights. */
#ifndef IMF_KERNELS_RAW_LEARNED_NETWORK_H
#define IMF_KERNELS_RAW_LEARNED_NETWORK_H

#include "kernels/raw/kernel.h"

enum {
    IMF_NET_FEATURES = 16,
    IMF_NET_WIDTH = 32,
    IMF_NET_OUTPUTS = 12,
    IMF_NET_PAIRS = 6,
    IMF_NET_LAYERS = 2 * IMF_NET_PAIRS + 2,
    IMF_NET_SCALE = 16, /* of features and corrections; keeps shadows clear of subnormal floats */
    IMF_NET_HALO = 2 * (IMF_NET_LAYERS + 1), /* in pixels; the features too reach one cell */
    IMF_NET_WEIGHTS = 9 * IMF_NET_WIDTH *
        (IMF_NET_FEATURES + 2 * IMF_NET_PAIRS * IMF_NET_WIDTH + IMF_NET_OUTPUTS),
    /* The CPU makes 2 x 2 cells at once. On a fixed grid, they round alike in any band. */
    IMF_NET_BLOCK = 4,
    IMF_NET_GAIN_NODES = 33,
    /* The CPU keeps four rows of cells for each layer, then some roots. The GPU keeps two trunks.
     */
    IMF_NET_CPU_CELL_ROWS = (IMF_NET_LAYERS + 1) * 4 * IMF_NET_WIDTH / 2,
    IMF_NET_CPU_SCRATCH_ROWS = IMF_NET_CPU_CELL_ROWS + 8,
    IMF_NET_GPU_SCRATCH_PLANES = 8
};

enum {
    /* For the GPU: the layers in order, each as 16-bit floats [output][y][x][input]. */
    IMF_NET_TABLE_WEIGHTS,
    /* For the CPU: an imf_net_filters. */
    IMF_NET_TABLE_FILTERS,
    /* NULL, or an imf_net_gains. */
    IMF_NET_TABLE_GAINS
};

/* The weights after Winograd's transform F(2 x 2, 3 x 3), and padded with zeros. */
typedef struct {
    float values[IMF_NET_LAYERS][16][IMF_NET_WIDTH][IMF_NET_WIDTH]; /* [layer][term][in][out] */
} imf_net_filters;

/* What shading has multiplied each colour by, at nodes spread evenly from edge to edge. */
typedef struct {
    float values[IMF_NET_GAIN_NODES][IMF_NET_GAIN_NODES][3];
} imf_net_gains;

typedef struct {
    bool denoises;          /* otherwise the recorded samples are kept */
    float shot[3], read[3]; /* before shading, a colour's variance is shot * light + read */
    float pedestal;
    float grain; /* the share of what was removed from a sample that goes back to all its colours */
    float nodes_a_column, nodes_a_row;
} imf_net_constants;

/* The weights of all the layers before this one. */
IMF_INLINE int imf_net_weights_before(int layer) {
    return layer == 0 ? 0 : 9 * IMF_NET_WIDTH * (IMF_NET_FEATURES + (layer - 1) * IMF_NET_WIDTH);
}

IMF_BEGIN_C
void imf_net_make_filters(const uint16_t weights[IMF_NET_WEIGHTS], imf_net_filters *filters);
IMF_SIMD_DECLARE(imf_raw_cpu_fn, imf_demosaic_learned);
IMF_RAW_GPU_KERNEL(imf_demosaic_learned_gpu);
IMF_END_C

#endif
