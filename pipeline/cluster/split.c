#include "pipeline/cluster/split.h"

imf_split imf_split_choose(const imf_pass *pass, int ranks) {
    const imf_design *design = pass->design;
    const bool factorized = pass->merge_levels > 0;
    const imf_echoes *echoes = design->echoes;
    const double points = (double)imf_grid_points(&design->backprojection.grid);
    const double samples = (double)echoes->pulse_count * (double)echoes->sample_count;
    const double sample_bytes = samples * sizeof(imf_complex);
    const double image_bytes = points * sizeof(imf_complex);
    const double coverage_bytes = echoes->beams ? points * sizeof(double) : 0;
    imf_split split = {
        .factorized = factorized,
        .pulse_split_bytes = sample_bytes + (ranks - 1) * (image_bytes + coverage_bytes),
        .block_split_bytes = ranks * sample_bytes + image_bytes * (ranks - 1) / ranks,
    };
    split.by_blocks = !factorized && split.block_split_bytes < split.pulse_split_bytes;
    split.units = split.by_blocks ? design->backprojection.tile_count : echoes->pulse_count;
    split.ranks = (int)IMF_MIN((size_t)ranks, split.units);
    return split;
}

imf_share_range imf_split_range(const imf_split *split, int rank) {
    const size_t each = split->units / (size_t)split->ranks;
    const size_t left_over = split->units % (size_t)split->ranks, before = (size_t)rank;
    return (imf_share_range){before * each + IMF_MIN(before, left_over),
                             each + (before < left_over)};
}

void imf_split_describe(const imf_pass *pass, int ranks, imf_text *text) {
    const imf_split split = imf_split_choose(pass, ranks);
    const imf_phrase by_pulses = imf_phrase_bytes(split.pulse_split_bytes);
    const imf_phrase by_blocks = imf_phrase_bytes(split.block_split_bytes);
    imf_text_add(text, "  split          by %s: up to %zu %s on each of %d of the %d ranks\n",
                 split.by_blocks ? "image blocks" : "pulses", imf_split_range(&split, 0).count,
                 split.by_blocks ? "tiles" : "pulses", split.ranks, ranks);
    if (split.factorized)
        imf_text_add(text, "                 since factorized tiles share their merges; ");
    else
        imf_text_add(text, "                 since that moves less data: ");
    imf_text_add(text, "%s read and sent, against %s by %s\n",
                 split.by_blocks ? by_blocks.text : by_pulses.text,
                 split.by_blocks ? by_pulses.text : by_blocks.text,
                 split.by_blocks ? "pulses" : "image blocks");
}
