/* The geometry of a chain: which pixels each step needs, and where they end up in the picture. */
#include "pipeline/raw/execute/chain.h"

void imf_chain_windows(const imf_chain *chain, int first, int last, imf_rect wanted,
                       imf_windows *windows) {
    for (int i = last; i >= first; i--) {
        const imf_raw_step *step = &chain->steps[i];
        const imf_rect out = windows->out[i] = imf_rect_align(wanted, step->cell);
        wanted = imf_rect_grow(step->source ? step->source(step->constants, out) : out, step->halo);
        windows->in[i] = wanted;
    }
}

/* Changes a range of positions into the range of samples that stand in for them. */
static void fold_range(int *first, int *count, int size, int period) {
    int low = size, high = -1;
    for (int position = *first; position < *first + *count; position++) {
        const int folded = imf_fold(position, size, period);
        low = IMF_MIN(low, folded);
        high = IMF_MAX(high, folded);
    }
    *first = low;
    *count = high - low + 1;
}

imf_raw_samples imf_chain_samples(const imf_chain *chain, imf_rect window) {
    const imf_raw_info *info = &chain->frame->info;
    const imf_picture *samples = &chain->frame->samples;
    fold_range(&window.x, &window.width, info->width, info->pattern_width);
    fold_range(&window.y, &window.height, info->height, info->pattern_height);
    const char *row = imf_picture_row(samples, window.y);
    return (imf_raw_samples){.data = row + (size_t)window.x * samples->channels *
                                               imf_sample_size(samples->type),
                             .stride = samples->stride,
                             .rect = window,
                             .width = info->width,
                             .height = info->height,
                             .channels = samples->channels,
                             .type = samples->type};
}

imf_rect imf_chain_unturned(const imf_chain *chain, imf_rect part) {
    return imf_rect_unturned(chain->area, chain->turn, part);
}

imf_rect imf_chain_turned(const imf_chain *chain, imf_rect window) {
    return imf_rect_turned(chain->area, chain->turn, window);
}

imf_destination imf_chain_destination(const imf_chain *chain, imf_rect window, void *data,
                                      size_t stride) {
    const imf_turn how = imf_turn_of(chain->turn);
    const ptrdiff_t pixel = (ptrdiff_t)imf_chain_pixel_size(chain), row = (ptrdiff_t)stride;
    imf_destination destination = {.origin = data,
                                   .step_x = how.transposed ? row : pixel,
                                   .step_y = how.transposed ? pixel : row,
                                   .step_channel = (ptrdiff_t)imf_sample_size(chain->format.type),
                                   .rect = window,
                                   .channels = chain->format.channels,
                                   .type = chain->format.type,
                                   .transposed = how.transposed,
                                   .clamp = !chain->format.linear};
    if (how.reverse_x) {
        destination.origin += (window.width - 1) * destination.step_x;
        destination.step_x = -destination.step_x;
    }
    if (how.reverse_y) {
        destination.origin += (window.height - 1) * destination.step_y;
        destination.step_y = -destination.step_y;
    }
    return destination;
}
