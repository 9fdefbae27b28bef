#include <omp.h>

#include "kernels/sar/merge/link.h"

static imf_merge_units_fn *const merge_units[] = IMF_SIMD_TABLE(imf_merge_units);
static imf_backproject_tile_fn *const project_tile[] = IMF_SIMD_TABLE(imf_backproject_tile);

/* Segments in one call share their pulses' geometry, but every thread needs several calls. */
void imf_merge_cpu(const imf_merge *merge, imf_isa isa, int threads) {
    const size_t segments = (size_t)imf_segment_count(merge->target.shape.length);
    const size_t units = imf_unit_count(&merge->target);
    const size_t longest = threads == 1 ? 6 : IMF_CLAMP(units / (6 * (size_t)threads), 1, 6);
    const size_t runs = IMF_DIV_UP(segments, longest);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t index = 0; index < units / segments * runs; index++) {
        const size_t first = segments * index / runs, end = segments * (index + 1) / runs;
        merge_units[isa](merge, first, (int)(end - first));
    }
}

static void project_leaf(const imf_backprojection *constants, const imf_merged *leaf,
                         imf_interval nodes, const imf_sums *sums, imf_isa isa) {
    imf_pulse pulses[128];
    for (int first = nodes.first; first < nodes.end; first += (int)IMF_COUNT(pulses)) {
        const int count = IMF_MIN(nodes.end - first, (int)IMF_COUNT(pulses));
        const size_t row = (size_t)(first - nodes.first);
        const imf_pulse_block block = {.profiles = leaf->profiles + row * constants->stride,
                                       .pulses = pulses,
                                       .beams = leaf->beams ? leaf->beams + first : NULL,
                                       .count = (size_t)count,
                                       .merged_weights =
                                           leaf->weights ? leaf->weights + row : NULL};
        for (int i = 0; i < count; i++) {
            pulses[i] = leaf->nodes[first + i];
            pulses[i].ref += imf_path_to(&pulses[i], leaf->tiles->centre, leaf->bistatic);
        }
        project_tile[isa](constants, leaf->tiles, &block, (imf_pulse_list){.count = count}, sums);
    }
}

void imf_merge_and_project_cpu(const imf_merge *merge, const imf_sums *sums, imf_isa isa,
                               int threads) {
    const imf_merged *leaves = &merge->target;
    const int segments = imf_segment_count(leaves->shape.length);
    imf_backprojection of_nodes = merge->constants;
    of_nodes.bistatic = leaves->bistatic;
    of_nodes.stride = (size_t)leaves->shape.length;
    of_nodes.bins = 1 << 28; /* a leaf's look-ups stay inside its profiles, and must not wrap */
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t leaf = 0; leaf < leaves->tile_count; leaf++) {
        const imf_interval nodes = imf_tile_nodes(leaves, leaf, &merge->pulses);
        if (nodes.first == nodes.end)
            continue;
        imf_merge one = *merge;
        one.parent_of += leaf;
        one.target = imf_merged_from(leaves, leaf, 1);
        imf_merged_use_room(&one.target, (size_t)omp_get_thread_num());
        for (size_t index = 0; index < imf_unit_count(&one.target); index += (size_t)segments)
            merge_units[isa](&one, index, segments);
        project_leaf(&of_nodes, &one.target, nodes, sums, isa);
    }
}
