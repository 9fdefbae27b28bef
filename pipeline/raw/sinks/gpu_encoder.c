#include "pipeline/raw/sinks/gpu_encoder.h"

imf_status imf_encoder_fit(const imf_gpu_strip *strip, imf_buffer *buffer, imf_device device,
                           size_t bytes, imf_error *error) {
    const size_t room = bytes <= buffer->bytes ? buffer->bytes : bytes + bytes / 4;
    return device == IMF_GPU ? imf_buffer_fit(buffer, IMF_ON_GPU, room, error)
                             : imf_buffer_fit_for_copies(buffer, room, strip->gpu_copies, error);
}

imf_status imf_encoder_make_room(const imf_gpu_strip *strip, imf_compressed_strip *compressed,
                                 imf_error *error) {
    imf_buffer *host = &strip->kept->strip;
    IMF_TRY(imf_encoder_fit(strip, host, IMF_CPU, compressed->size + 2 * IMF_STRIP_MARGIN, error));
    compressed->bytes = (uint8_t *)host->data + IMF_STRIP_MARGIN;
    return IMF_OK;
}

void imf_encoder_scratch_free(imf_encoder_scratch *kept) {
    imf_buffer *buffers[] = {&kept->band, &kept->work, &kept->output, &kept->tables, &kept->strip};
    for (size_t i = 0; i < IMF_COUNT(buffers); i++)
        imf_buffer_free(buffers[i]);
    imf_nvjpeg_destroy(kept->nvjpeg);
    kept->nvjpeg = NULL;
}
