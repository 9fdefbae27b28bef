#include "pipeline/runtime/buffer.h"

#include <string.h>

#include "base/memory.h"

/* Pinning and releasing take about as long as an unpinned copy, and hold up every other thread's
 * CUDA calls. */
static const double COPIES_THAT_REPAY_PINNING = 3;

void imf_buffer_free(imf_buffer *buffer) {
    if (buffer->residence == IMF_ON_HOST)
        free(buffer->data);
    else if (buffer->residence == IMF_PINNED)
        imf_gpu_free_pinned(buffer->data);
    else
        imf_gpu_free(buffer->data);
    *buffer = (imf_buffer){0};
}

static bool serves(const imf_buffer *buffer, imf_residence residence, size_t bytes) {
    const bool in_place = buffer->residence == residence ||
                          (buffer->residence == IMF_PINNED && residence == IMF_ON_HOST);
    return buffer->data && buffer->bytes >= bytes && in_place;
}

imf_status imf_buffer_fit(imf_buffer *buffer, imf_residence residence, size_t bytes,
                          imf_error *error) {
    if (serves(buffer, residence, bytes))
        return IMF_OK;
    imf_buffer_free(buffer);
    void *data = NULL;
    if (residence == IMF_ON_HOST)
        data = imf_host_alloc(bytes, 1);
    else if (residence == IMF_PINNED)
        IMF_TRY(imf_gpu_alloc_pinned(&data, bytes, error));
    else
        IMF_TRY(imf_gpu_alloc(&data, bytes, error));
    if (!data)
        return IMF_FAIL_MEMORY(error);
    *buffer = (imf_buffer){data, bytes, residence};
    return IMF_OK;
}

imf_status imf_buffer_fit_for_copies(imf_buffer *buffer, size_t bytes, double gpu_copies,
                                     imf_error *error) {
    imf_error refusal; /* Ordinary memory serves too. */
    if (gpu_copies >= COPIES_THAT_REPAY_PINNING &&
        imf_buffer_fit(buffer, IMF_PINNED, bytes, &refusal) == IMF_OK)
        return IMF_OK;
    return imf_buffer_fit(buffer, IMF_ON_HOST, bytes, error);
}

imf_status imf_arena_alloc(imf_arena *arena, imf_residence residence, void *pointer, size_t bytes,
                           imf_error *error) {
    imf_buffer *buffers = realloc(arena->buffers, (arena->count + 1) * sizeof *buffers);
    if (!buffers)
        return IMF_FAIL_MEMORY(error);
    arena->buffers = buffers;
    imf_buffer *fresh = &buffers[arena->count++];
    *fresh = (imf_buffer){0};
    IMF_TRY(imf_buffer_fit(fresh, residence, bytes, error));
    memcpy(pointer, (const void *)&fresh->data, sizeof fresh->data);
    return IMF_OK;
}

imf_buffer imf_arena_take(imf_arena *arena, const void *data) {
    for (size_t i = 0; i < arena->count; i++) {
        const imf_buffer found = arena->buffers[i];
        if (found.data == data) {
            arena->buffers[i] = (imf_buffer){0};
            return found;
        }
    }
    return (imf_buffer){0};
}

void imf_arena_free(imf_arena *arena) {
    for (size_t i = 0; i < arena->count; i++)
        imf_buffer_free(&arena->buffers[i]);
    free(arena->buffers);
    *arena = (imf_arena){0};
}
