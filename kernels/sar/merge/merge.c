#include <omp.h>

#include "kernels/sar/merge/link.h"

static imf_merge_units_fn *const merge_units[] = IMF_SIMD_TABLE(imf_merge_units);
static imf_refine_bins_fn *const refine_bins[] = IMF_SIMD_TABLE(imf_refine_bins);
static imf_backproject_tile_fn *const project_tile[] = IMF_SIMD_TABLE(imf_backproject_tile);

/* Segments in one call share their pulses' geometry, but every thread needs several calls. */
void imf_merge_cpu(const imf_merge *merge, imf_isa isa, int threads) {
    const size_t segments = (size_t)imf_segment_count(merge->target.shape.length);
    const size_t units = imf_unit_count(&merge->target);
    const size_t longest = IMF_CLAMP(units / (6 * (size_t)threads), 1, 6);
    const size_t runs = IMF_DIV_UP(segments, longest);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t index = 0; index < units / segments * runs; index++) {
        const size_t first = segments * index / runs, end = segments * (index + 1) / runs;
        merge_units[isa](merge, first, (int)(end - first));
    }
}

static void project_leaf(const imf_backprojection *constants, const imf_merged *leaf,
                         const imf_complex *profiles, const imf_sums *sums, imf_isa isa) {
    const size_t nodes = (size_t)leaf->node_count;
    imf_pulse pulses[128];
    for (size_t first = 0; first < nodes; first += IMF_COUNT(pulses)) {
        const imf_pulse_block block = {.profiles = profiles + first * constants->stride,
                                       .pulses = pulses,
                                       .count = IMF_MIN(nodes - first, IMF_COUNT(pulses))};
        for (size_t i = 0; i < block.count; i++) {
            pulses[i] = leaf->nodes[first + i];
            pulses[i].ref += imf_path_to(&pulses[i], leaf->tiles->centre, constants->bistatic);
        }
        project_tile[isa](constants, leaf->tiles, &block, sums);
    }
}

void imf_merge_and_project_cpu(const imf_merge *merge, int refinement, const imf_sums *sums,
                               imf_isa isa, int threads) {
    const int length = merge->target.shape.length, segments = imf_segment_count(length);
    const size_t bins = (size_t)merge->target.node_count * (size_t)length;
    imf_backprojection refined = merge->constants;
    refined.lookup = IMF_LOOKUP_LINEAR;
    refined.stride = (size_t)length * (size_t)refinement;
    refined.bins = 1 << 28; /* a leaf's look-ups stay inside its profiles, and must not wrap */
    refined.bins_per_m_hz *= refinement;
    refined.bin_slope /= (float)refinement;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t leaf = 0; leaf < merge->target.tile_count; leaf++) {
        imf_merge one = *merge;
        one.parent_of += leaf;
        one.target.tiles += leaf;
        one.target.tile_count = 1;
        one.target.profiles += bins * (size_t)((1 + refinement) * omp_get_thread_num());
        for (size_t index = 0; index < imf_unit_count(&one.target); index += (size_t)segments)
            merge_units[isa](&one, index, segments);
        refine_bins[isa](one.target.profiles, bins, refinement, one.target.profiles + bins);
        project_leaf(&refined, &one.target, one.target.profiles + bins, sums, isa);
    }
}
