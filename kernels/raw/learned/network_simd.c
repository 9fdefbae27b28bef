/* All layers advance down the tile together, a strip of two rows of cells at a time, each one strip
 * behind the layer before it. A cell's channels lie side by side, in the lanes of vectors.
 *
 * Winograd's F(2 x 2, 3 x 3) makes a block of 2 x 2 cells from 16 products instead of 36. Larger
 * blocks would save more, but their rounding depends on cells beyond the filter, so that a picture
 * would depend on how it was cut into tiles. */
#include "kernels/raw/learned/cells.h"

enum {
    WIDTH = IMF_NET_WIDTH,
    LAST_WIDTH = 16, /* the last layer's outputs, in whole vectors */
    BLOCKS = 6       /* at once: their sums for two vectors of channels fill the registers */
};

typedef float terms[16][BLOCKS][WIDTH];

/* Rows of cells. The last BLOCKS blocks of a row may reach into its slack. */
typedef struct {
    const float *in[4];
    const float *trunk[2]; /* what the outer layer of a pair adds to */
    float *out[2];
    const float (*filters)[WIDTH][WIDTH];
    int cells; /* of the output */
} strip;

typedef enum { PLAIN, RECTIFIED, ADDED } ending;

IMF_INLINE void spread(vfloat a, vfloat b, vfloat c, vfloat d, vfloat out[4]) {
    out[0] = a - c, out[1] = b + c, out[2] = c - b, out[3] = b - d;
}

/* `at` is the place of the block's first cell in a row. */
IMF_INLINE void transform_block(const strip *rows, int at, int block, int channel, terms out) {
    vfloat columns[4][4], row[4];
    IMF_UNROLL
    for (int x = 0; x < 4; x++) {
        const int i = at + x * WIDTH + channel;
        spread(vf_load(rows->in[0] + i), vf_load(rows->in[1] + i), vf_load(rows->in[2] + i),
               vf_load(rows->in[3] + i), columns[x]);
    }
    IMF_UNROLL
    for (int y = 0; y < 4; y++) {
        spread(columns[0][y], columns[1][y], columns[2][y], columns[3][y], row);
        IMF_UNROLL
        for (int x = 0; x < 4; x++)
            vf_store(&out[4 * y + x][block][channel], row[x]);
    }
}

/* One term of all blocks, for one or two vectors of the outputs, from `first` on. */
IMF_INLINE void multiply(float in[BLOCKS][WIDTH], const float filter[WIDTH][WIDTH], int inputs,
                         int first, int vectors, float out[BLOCKS][WIDTH]) {
    vfloat sums[BLOCKS][2] = {0};
    IMF_UNROLL_BY_FOUR
    for (int i = 0; i < inputs; i++) {
        IMF_UNROLL
        for (int block = 0; block < BLOCKS; block++) {
            IMF_UNROLL
            for (int v = 0; v < vectors; v++)
                sums[block][v] = vf_fma(in[block][i], vf_load(&filter[i][first + v * IMF_LANES]),
                                        sums[block][v]);
        }
    }
    IMF_UNROLL
    for (int block = 0; block < BLOCKS; block++) {
        IMF_UNROLL
        for (int v = 0; v < vectors; v++)
            vf_store(&out[block][first + v * IMF_LANES], sums[block][v]);
    }
}

IMF_INLINE void finish_block(const strip *rows, int at, int block, int channel, terms products,
                             ending how) {
    vfloat halves[2][4];
    IMF_UNROLL
    for (int x = 0; x < 4; x++) {
        const vfloat b = vf_load(&products[4 + x][block][channel]);
        const vfloat c = vf_load(&products[8 + x][block][channel]);
        halves[0][x] = vf_load(&products[x][block][channel]) + b + c;
        halves[1][x] = b - c - vf_load(&products[12 + x][block][channel]);
    }
    IMF_UNROLL
    for (int cell = 0; cell < 4; cell++) {
        const vfloat *half = halves[cell / 2];
        const int i = at + cell % 2 * WIDTH + channel;
        vfloat value = cell % 2 ? half[1] - half[2] - half[3] : half[0] + half[1] + half[2];
        if (how == RECTIFIED)
            value = vf_max(value, vf_splat(0));
        if (how == ADDED)
            value += vf_load(rows->trunk[cell / 2] + i);
        vf_store(rows->out[cell / 2] + i, value);
    }
}

IMF_INLINE void convolve(strip rows, int inputs, int outputs, ending how) {
    const int vectors = IMF_MIN(outputs / IMF_LANES, 2);
    _Alignas(64) terms transformed, products;
    for (int at = 0; at < rows.cells * WIDTH; at += 2 * BLOCKS * WIDTH) {
        for (int block = 0; block < BLOCKS; block++)
            for (int channel = 0; channel < inputs; channel += IMF_LANES)
                transform_block(&rows, at + 2 * block * WIDTH, block, channel, transformed);
        for (int term = 0; term < 16; term++) {
            IMF_NO_UNROLL
            for (int first = 0; first < outputs; first += vectors * IMF_LANES)
                multiply(transformed[term], rows.filters[term], inputs, first, vectors,
                         products[term]);
        }
        for (int block = 0; block < BLOCKS; block++)
            for (int channel = 0; channel < outputs; channel += IMF_LANES)
                finish_block(&rows, at + 2 * block * WIDTH, block, channel, products, how);
    }
}

/* A row of what a layer reads; that after the last layer holds the corrections. Row 0 and cell 0
 * are the first that can be made, so each layer's lie one cell further inside the window. */
static float *row_before(const imf_raw_call *call, int layer, int row) {
    return call->scratch.data + (4 * layer + row % 4) * (WIDTH / 2) * call->scratch.stride;
}

static int cells_before(const imf_raw_call *call, int layer) {
    return call->in.rect.width / 2 - 2 * (layer + 1);
}

static void run_layer(const imf_raw_call *call, int layer, int row) {
    const imf_net_filters *filters = call->tables[IMF_NET_TABLE_FILTERS];
    strip rows = {.filters = filters->values[layer], .cells = cells_before(call, layer + 1)};
    for (int y = 0; y < 4; y++)
        rows.in[y] = row_before(call, layer, row + y);
    for (int y = 0; y < 2; y++) {
        rows.trunk[y] = row_before(call, IMF_MAX(layer - 1, 0), row + y + 2) + 2 * WIDTH;
        rows.out[y] = row_before(call, layer + 1, row + y);
    }
    if (layer == 0)
        convolve(rows, IMF_NET_FEATURES, WIDTH, PLAIN);
    else if (layer == IMF_NET_LAYERS - 1)
        convolve(rows, WIDTH, LAST_WIDTH, PLAIN);
    else if (layer % 2)
        convolve(rows, WIDTH, WIDTH, RECTIFIED);
    else
        convolve(rows, WIDTH, WIDTH, ADDED);
}

/* Of the eight rows of sites that a strip's features read. */
static imf_planes roots_for(const imf_raw_call *call, float pedestal, int row) {
    const imf_rect rect = {call->in.rect.x, call->in.rect.y + 2 * row, call->in.rect.width, 8};
    const imf_planes roots = {call->scratch.data + IMF_NET_CPU_CELL_ROWS * call->scratch.stride,
                              call->scratch.stride, .rect = rect, .count = 1};
    for (int y = rect.y; y < rect.y + rect.height; y++) {
        for (int x = rect.x; x < rect.x + rect.width; x += IMF_LANES) {
            const vfloat lifted = vf_load(imf_planes_at(&call->in, 0, x, y)) + pedestal;
            const vfloat size = vf_sqrt(vf_abs(lifted));
            vf_store(imf_planes_at(&roots, 0, x, y), vf_select(lifted < 0, -size, size));
        }
    }
    return roots;
}

static void make_features(const imf_raw_call *call, int first_row) {
    const imf_net_constants k = *(const imf_net_constants *)call->constants;
    const imf_planes roots = roots_for(call, k.pedestal, first_row);
    for (int row = first_row; row < first_row + 2; row++) {
        float *features = row_before(call, 0, row);
        for (int cell = 0, cells = cells_before(call, 0); cell < cells; cell++)
            imf_net_features(&roots, &k, call->tables[IMF_NET_TABLE_GAINS],
                             call->in.rect.x + 2 * (cell + 1), call->in.rect.y + 2 * (row + 1),
                             features + cell * WIDTH);
    }
}

static void write_colours(const imf_raw_call *call, int row) {
    const imf_planes *out = &call->out;
    const imf_net_constants k = *(const imf_net_constants *)call->constants;
    const int y = out->rect.y + 2 * row;
    float *values = row_before(call, IMF_NET_LAYERS, row);
    for (int x = out->rect.x; x < out->rect.x + out->rect.width; x += 2, values += WIDTH) {
        float colours[3][4];
        memcpy(colours, values, sizeof colours);
        IMF_UNROLL
        for (int colour = 0; colour < 3; colour++)
            imf_net_correct(&call->in, &k, x, y, colour, colours[colour]);
        IMF_UNROLL
        for (int site = 0; site < 4; site++) {
            const float grain =
                imf_net_grain(&call->in, &k, x, y, site, colours[(site + 1) / 2][site]);
            for (int colour = 0; colour < 3; colour++)
                *imf_planes_at(out, colour, x + site % 2, y + site / 2) =
                    colours[colour][site] + grain;
        }
    }
}

void IMF_SIMD(imf_demosaic_learned)(const imf_raw_call *call) {
    for (int row = 0; row < call->in.rect.height / 2 - 2; row += 2) {
        make_features(call, row);
        for (int layer = 0; layer < IMF_MIN(row / 2, IMF_NET_LAYERS); layer++)
            run_layer(call, layer, row - 2 * (layer + 1));
        for (int y = row - 2 * IMF_NET_LAYERS; y >= 0 && y < row - 2 * IMF_NET_LAYERS + 2; y++)
            write_colours(call, y);
    }
}
