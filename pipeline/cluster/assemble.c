#include "pipeline/cluster/assemble.h"

#include <string.h>

#include "kernels/sar/backproject/tile.h"

typedef void add_fn(void *sums, const void *terms, size_t bytes);

static void add_floats(void *sums, const void *terms, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof(float); i++)
        ((float *)sums)[i] += ((const float *)terms)[i];
}

static void add_doubles(void *sums, const void *terms, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof(double); i++)
        ((double *)sums)[i] += ((const double *)terms)[i];
}

/* Adds up a binomial tree, so time and rounding grow with the logarithm of the ranks, and the order
 * of additions is always the same. It goes piece by piece, so that the tree's levels overlap. */
static size_t sum_over_ranks(const imf_share *share, const imform_team *team, void *values,
                             size_t bytes, add_fn *add) {
    const int rank = share->rank;
    size_t received = 0;
    for (size_t done = 0; done < bytes; done += IMF_TRANSFER_BYTES) {
        char *piece = (char *)values + done;
        const size_t size = IMF_MIN(bytes - done, IMF_TRANSFER_BYTES);
        for (int step = 1; !(rank & step) && rank + step < share->split.ranks; step *= 2) {
            team->receive(team->user, rank + step, share->transfer, size);
            add(piece, share->transfer, size);
            received += size;
        }
        if (rank > 0)
            team->send(team->user, rank & (rank - 1), piece, size);
    }
    return received;
}

static size_t add_pulse_shares(const imf_share *share, const imform_team *team) {
    const imf_backprojection *constants = &share->design.backprojection;
    const size_t points = imf_grid_points(&constants->grid);
    size_t received =
        sum_over_ranks(share, team, share->image, points * sizeof(imf_complex), add_floats);
    if (!share->coverage)
        return received;
    received += sum_over_ranks(share, team, share->coverage, points * sizeof(double), add_doubles);
    const imf_sums sums = {share->image, NULL, share->coverage};
    if (share->rank == 0)
        imf_normalise_cpu(constants, &sums, 1, share->design.request.threads);
    return received;
}

/* Copies the points of some tiles between their places in `image` and the transfer buffer. */
static void copy_tiles(const imf_backprojection *constants, imf_share_range tiles,
                       imf_complex *image, imf_complex *packed, bool packs) {
    for (const imf_tile *tile = constants->tiles + tiles.first; tiles.count-- > 0; tile++) {
        const int run = constants->grid.voxels ? 1 : tile->size[0];
        for (int line = 0; line < tile->size[1] * tile->size[2]; line++) {
            const int row = line % tile->size[1], layer = line / tile->size[1];
            for (int column = 0; column < tile->size[0]; column += run, packed += run) {
                imf_complex *place =
                    image +
                    imf_cell_index(constants, tile, imf_tile_cell(tile, column, row, layer));
                memcpy(packs ? packed : place, packs ? place : packed, (size_t)run * sizeof *place);
            }
        }
    }
}

/* Passes one rank's tiles to the leader, as many at a time as the transfer buffer holds. */
static size_t pass_tiles(const imf_share *share, const imform_team *team, int owner) {
    const imf_backprojection *whole = &share->whole->design->backprojection;
    const int *size = share->design.tiling.size;
    const size_t tile_bytes = (size_t)(size[0] * size[1] * size[2]) * sizeof(imf_complex);
    const size_t fitting = IMF_TRANSFER_BYTES / tile_bytes;
    const imf_share_range range = imf_split_range(&share->split, owner);
    size_t received = 0;
    for (size_t done = 0; done < range.count; done += fitting) {
        const size_t count = IMF_MIN(fitting, range.count - done);
        if (share->rank == owner)
            copy_tiles(&share->design.backprojection, (imf_share_range){done, count}, share->image,
                       share->transfer, true);
        if (share->rank > 0) {
            team->send(team->user, 0, share->transfer, count * tile_bytes);
            continue;
        }
        if (owner > 0) {
            team->receive(team->user, owner, share->transfer, count * tile_bytes);
            received += count * tile_bytes;
        }
        copy_tiles(whole, (imf_share_range){range.first + done, count}, share->whole_image,
                   share->transfer, false);
    }
    return received;
}

size_t imf_assemble(const imf_share *share, const imform_team *team) {
    if (share->rank >= share->split.ranks)
        return 0;
    if (!share->split.by_blocks)
        return add_pulse_shares(share, team);
    if (share->rank > 0)
        return pass_tiles(share, team, share->rank);
    size_t received = 0;
    for (int owner = 0; owner < share->split.ranks; owner++)
        received += pass_tiles(share, team, owner);
    return received;
}
