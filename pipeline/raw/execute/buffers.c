#include "pipeline/raw/execute/buffers.h"

static imf_device device_of(int role) {
    return role >= IMF_GPU_PLANES ? IMF_GPU : IMF_CPU;
}

bool imf_piece_buffers_suffice(const imf_piece_buffers *buffers, const imf_piece *piece,
                               imf_device device) {
    for (int role = 0; role < IMF_BUFFER_COUNT; role++)
        if (device_of(role) == device && buffers->of[role].bytes < piece->bytes[role])
            return false;
    return true;
}

imf_status imf_piece_buffers_reserve(imf_piece_buffers *buffers, const imf_piece *piece,
                                     imf_device device, imf_error *error) {
    const imf_residence residence = device == IMF_GPU ? IMF_ON_GPU : IMF_ON_HOST;
    for (int role = 0; role < IMF_BUFFER_COUNT; role++)
        if (device_of(role) == device && piece->bytes[role] > 0)
            IMF_TRY(imf_buffer_fit(&buffers->of[role], residence, piece->bytes[role], error));
    return IMF_OK;
}

void imf_piece_buffers_trim(imf_piece_buffers *buffers, const imf_piece *piece, size_t memory) {
    size_t grown[IMF_BUFFER_COUNT];
    for (int role = 0; role < IMF_BUFFER_COUNT; role++)
        grown[role] = IMF_MAX(buffers->of[role].bytes, piece->bytes[role]);
    for (int role = 0; role < IMF_BUFFER_COUNT; role++)
        if (imf_piece_bytes(grown, device_of(role)) > memory)
            imf_buffer_free(&buffers->of[role]);
}

void imf_piece_buffers_free(imf_piece_buffers *buffers) {
    for (int role = 0; role < IMF_BUFFER_COUNT; role++)
        imf_buffer_free(&buffers->of[role]);
}

imf_planes imf_piece_buffers_planes(const imf_piece_buffers *buffers, const imf_chain *chain,
                                    const imf_piece *piece, int group, imf_device device) {
    const int last = imf_group_last(&chain->schedule.groups[group]);
    return imf_planes_over(buffers->of[imf_planes_role(device, group)].data,
                           piece->windows.out[last], chain->steps[last].shape.planes);
}
