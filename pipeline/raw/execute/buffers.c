#include "pipeline/raw/execute/buffers.h"

#include "base/memory.h"

static imf_device device_of(int role) {
    return role >= IMF_GPU_PLANES ? IMF_GPU : IMF_CPU;
}

static void release(imf_buffers *buffers, int role) {
    if (device_of(role) == IMF_GPU)
        imf_gpu_free(buffers->data[role]);
    else
        free(buffers->data[role]);
    buffers->data[role] = NULL;
    buffers->bytes[role] = 0;
}

bool imf_buffers_suffice(const imf_buffers *buffers, const imf_piece *piece, imf_device device) {
    for (int role = 0; role < IMF_BUFFER_COUNT; role++)
        if (device_of(role) == device && buffers->bytes[role] < piece->bytes[role])
            return false;
    return true;
}

imf_status imf_buffers_reserve(imf_buffers *buffers, const imf_piece *piece, imf_device device,
                               imf_error *error) {
    for (int role = 0; role < IMF_BUFFER_COUNT; role++) {
        const size_t bytes = piece->bytes[role];
        if (device_of(role) != device || buffers->bytes[role] >= bytes)
            continue;
        release(buffers, role);
        if (device == IMF_GPU)
            IMF_TRY(imf_gpu_alloc(&buffers->data[role], bytes, error));
        else
            buffers->data[role] = imf_buffer_alloc(bytes, 1);
        if (!buffers->data[role])
            return IMF_FAIL_MEMORY(error);
        buffers->bytes[role] = bytes;
    }
    return IMF_OK;
}

void imf_buffers_trim(imf_buffers *buffers, const imf_piece *piece, size_t memory) {
    size_t grown[IMF_BUFFER_COUNT];
    for (int role = 0; role < IMF_BUFFER_COUNT; role++)
        grown[role] = IMF_MAX(buffers->bytes[role], piece->bytes[role]);
    for (int role = 0; role < IMF_BUFFER_COUNT; role++)
        if (imf_buffers_total(grown, device_of(role)) > memory)
            release(buffers, role);
}

void imf_buffers_free(imf_buffers *buffers) {
    for (int role = 0; role < IMF_BUFFER_COUNT; role++)
        release(buffers, role);
}

imf_planes imf_buffers_planes(const imf_buffers *buffers, const imf_chain *chain,
                              const imf_piece *piece, int group, imf_device device) {
    const int last = imf_group_last(&chain->plan.groups[group]);
    return imf_planes_over(buffers->data[imf_planes_role(device, group)], piece->windows.out[last],
                           chain->steps[last].shape.planes);
}
