#include "pipeline/raw/execute/piece.h"

/* Larger pieces would be no faster, whatever the budget allows. */
static const size_t MOST_HOST_BYTES = (size_t)64 << 20, MOST_GPU_BYTES = (size_t)2 << 30;

static void need(imf_piece *piece, imf_buffer_role role, size_t bytes) {
    piece->bytes[role] = IMF_MAX(piece->bytes[role], bytes);
}

static void lay_out_gpu_group(imf_piece *piece, const imf_chain *chain, const imf_group *group) {
    for (int i = group->first; i <= imf_group_last(group); i++) {
        const imf_raw_step *step = &chain->steps[i];
        /* Of the steps in a fused kernel, only the demosaic keeps anything in the GPU's memory. */
        if (group->count == 1 || step->fused_as == IMF_FUSED_GBTF ||
            step->fused_as == IMF_FUSED_BEST)
            need(piece, IMF_GPU_SCRATCH,
                 imf_scratch_bytes(step->kernel->gpu_scratch, piece->windows.in[i]));
        for (int table = 0; table < IMF_MAX_TABLES; table++)
            piece->bytes[IMF_GPU_TABLES] +=
                IMF_ROUND_UP(step->tables[table].size, IMF_GPU_ALIGNMENT);
    }
    if (group->first == 0 && !chain->samples_on_gpu) {
        const imf_raw_samples samples = imf_chain_samples(chain, piece->windows.in[0]);
        need(piece, IMF_GPU_SAMPLES, imf_gpu_samples_stride(&samples) * samples.rect.height);
    }
    if (imf_group_ends_chain(chain, group))
        need(piece, IMF_GPU_PICTURE,
             imf_gpu_picture_stride(chain, piece->window) *
                 imf_chain_turned(chain, piece->window).height);
}

static void lay_out_group(imf_piece *piece, const imf_chain *chain, int index,
                          const imf_cpu_limits *limits) {
    const imf_group *group = &chain->schedule.groups[index];
    const int last = imf_group_last(group);
    const imf_rect out = piece->windows.out[last];
    const size_t planes = imf_window_bytes(out, chain->steps[last].shape.planes);
    const bool ends = imf_group_ends_chain(chain, group);
    if (!ends)
        need(piece, imf_planes_role(group[1].device, index), planes);
    if (!ends || (group->device == IMF_GPU && group->count == 1))
        need(piece, imf_planes_role(group->device, index), planes);
    if (group->device == IMF_GPU) {
        lay_out_gpu_group(piece, chain, group);
        return;
    }
    piece->tiles[index] = imf_cpu_tiles_for(chain, group, ends ? piece->window : out, limits);
    need(piece, IMF_HOST_WORKSPACE, imf_cpu_tiles_bytes(&piece->tiles[index]));
}

void imf_piece_lay_out(imf_piece *piece, const imf_chain *chain, imf_rect part,
                       const imf_cpu_limits *limits) {
    const imf_schedule *schedule = &chain->schedule;
    *piece = (imf_piece){.window = imf_chain_unturned(chain, part)};
    if (schedule->groups[schedule->group_count - 1].device == IMF_GPU)
        piece->window =
            imf_rect_align(piece->window, imf_bayer_cell(&chain->frame->info, IMF_FUSED_BLOCK));
    imf_chain_windows(chain, 0, schedule->stage_count - 1, piece->window, &piece->windows);
    for (int i = 0; i < schedule->group_count; i++)
        lay_out_group(piece, chain, i, limits);
}

size_t imf_piece_bytes(const size_t bytes[IMF_BUFFER_COUNT], imf_device device) {
    size_t total = 0;
    for (int role = 0; role < IMF_BUFFER_COUNT; role++)
        if ((role >= IMF_GPU_PLANES) == (device == IMF_GPU))
            total = imf_size_add(total, bytes[role]);
    return total;
}

static bool fits(const imf_piece *piece, size_t memory) {
    const size_t host = imf_piece_bytes(piece->bytes, IMF_CPU);
    const size_t gpu = imf_piece_bytes(piece->bytes, IMF_GPU);
    return IMF_MAX(host, gpu) <= memory &&
           host - piece->bytes[IMF_HOST_WORKSPACE] <= MOST_HOST_BYTES &&
           gpu - piece->bytes[IMF_GPU_TABLES] <= MOST_GPU_BYTES;
}

imf_status imf_piece_choose(const imf_chain *chain, const imf_cpu_limits *limits, size_t memory,
                            imf_rect *part, imf_piece *piece, imf_error *error) {
    const int whole_width = chain->format.width, whole_height = chain->format.height;
    int width = whole_width, height = whole_height;
    for (;;) {
        *part = (imf_rect){(whole_width - width) / 2, (whole_height - height) / 2, width, height};
        /* Elsewhere in the picture, alignment may add a few pixels. */
        const bool whole = width == whole_width && height == whole_height;
        imf_piece_lay_out(piece, chain, imf_rect_grow(*part, whole ? 0 : IMF_FUSED_BLOCK), limits);
        if (fits(piece, memory))
            return IMF_OK;
        if (width <= 16 && height <= 16)
            break;
        if (height > 32 || (height > 16 && width <= 64))
            height = IMF_DIV_UP(height, 2);
        else
            width = IMF_DIV_UP(width, 2);
    }
    const size_t least =
        IMF_MAX(imf_piece_bytes(piece->bytes, IMF_CPU), imf_piece_bytes(piece->bytes, IMF_GPU));
    if (least <= memory)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_MEMORY,
                    "the stages need at least %s, and the budget leaves them %s; raise --memory",
                    imf_phrase_bytes((double)least).text, imf_phrase_bytes((double)memory).text);
}
