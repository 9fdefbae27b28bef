#include "pipeline/core/holdings.h"

#include <string.h>

#include "base/memory.h"

imf_status imf_hold(imf_holdings *holdings, imf_residence residence, void *pointer, size_t bytes,
                    imf_error *error) {
    if (holdings->count == IMF_MOST_HOLDINGS)
        return IMF_FAIL_MEMORY(error);
    void **memory = &holdings->items[holdings->count].memory;
    holdings->items[holdings->count].residence = residence;
    if (residence == IMF_ON_HOST)
        *memory = imf_buffer_alloc(bytes, 1);
    else if (residence == IMF_PINNED)
        IMF_TRY(imf_gpu_alloc_pinned(memory, bytes, error));
    else
        IMF_TRY(imf_gpu_alloc(memory, bytes, error));
    if (!*memory)
        return IMF_FAIL_MEMORY(error);
    holdings->count++;
    memcpy(pointer, memory, sizeof *memory);
    return IMF_OK;
}

imf_status imf_hold_on_gpu(imf_holdings *holdings, const imf_gpu_stream *stream, void *pointer,
                           size_t bytes, imf_error *error) {
    const void *original;
    void *copy = NULL;
    memcpy(&original, pointer, sizeof original);
    if (!original)
        return IMF_OK;
    IMF_TRY(imf_hold(holdings, IMF_ON_GPU, &copy, bytes, error));
    memcpy(pointer, &copy, sizeof copy);
    return imf_gpu_copy(stream, copy, original, bytes, error);
}

void imf_holdings_hand_over(imf_holdings *holdings, const void *memory) {
    for (int i = 0; i < holdings->count; i++)
        if (holdings->items[i].memory == memory)
            holdings->items[i].memory = NULL;
}

void imf_holdings_release(imf_holdings *holdings) {
    for (int i = 0; i < holdings->count; i++) {
        if (holdings->items[i].residence == IMF_ON_HOST)
            free(holdings->items[i].memory);
        else if (holdings->items[i].residence == IMF_PINNED)
            imf_gpu_free_pinned(holdings->items[i].memory);
        else
            imf_gpu_free(holdings->items[i].memory);
    }
    holdings->count = 0;
}
