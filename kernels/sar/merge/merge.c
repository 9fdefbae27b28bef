#include <omp.h>

#include "kernels/sar/merge/link.h"

static imf_merge_unit_fn *const merge_unit[] = IMF_SIMD_TABLE(imf_merge_unit);

void imf_merge_cpu(const imf_merge *merge, imf_isa isa, int threads) {
    const size_t units = imf_unit_count(&merge->target);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t index = 0; index < units; index++)
        merge_unit[isa](merge, index);
}

static void project_leaf(imf_backprojection constants, const imf_merged *leaf, const imf_sums *sums,
                         imf_isa isa) {
    static imf_backproject_tile_fn *const versions[] = IMF_SIMD_TABLE(imf_backproject_tile);
    const size_t nodes = (size_t)leaf->node_count;
    imf_pulse pulses[128];
    constants.stride = (size_t)leaf->shape.length;
    constants.bins = 1 << 28; /* a leaf's look-ups stay inside its profiles, and must not wrap */
    for (size_t first = 0; first < nodes; first += IMF_COUNT(pulses)) {
        const imf_pulse_block block = {.profiles = leaf->profiles + first * constants.stride,
                                       .pulses = pulses,
                                       .count = IMF_MIN(nodes - first, IMF_COUNT(pulses))};
        for (size_t i = 0; i < block.count; i++) {
            pulses[i] = leaf->nodes[first + i];
            pulses[i].ref += imf_path_to(&pulses[i], leaf->tiles->centre, constants.bistatic);
        }
        versions[isa](&constants, leaf->tiles, &block, sums);
    }
}

void imf_merge_and_project_cpu(const imf_merge *merge, const imf_sums *sums, imf_isa isa,
                               int threads) {
    const size_t room = (size_t)merge->target.node_count * (size_t)merge->target.shape.length;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t leaf = 0; leaf < merge->target.tile_count; leaf++) {
        imf_merge one = *merge;
        one.parent_of += leaf;
        one.target.tiles += leaf;
        one.target.tile_count = 1;
        one.target.profiles += room * (size_t)omp_get_thread_num();
        for (size_t index = 0; index < imf_unit_count(&one.target); index++)
            merge_unit[isa](&one, index);
        project_leaf(one.constants, &one.target, sums, isa);
    }
}
