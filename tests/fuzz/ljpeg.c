/* Fuzzes lossless JPEG: its header, its restart markers and the Huffman decoder. */
#include <stdlib.h>

#include "io/camera/ljpeg.h"
#include "io/camera/streams.h"
#include "pipeline/raw/unpack/unpack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const imf_file file = imf_file_over(data, size);
    imf_ljpeg_header header;
    imf_error error;
    if (imf_ljpeg_read_header(&file, 0, size, &header, &error) != IMF_OK || !header.supported ||
        imf_ljpeg_samples(&header) > 1 << 20)
        return 0;
    const imf_rect whole = {0, 0, header.width * header.components, header.height};
    imf_coded_frame frame = {IMF_CODING_JPEG, .window = whole};
    const imf_picture target = {calloc(imf_ljpeg_samples(&header), 2),
                                whole.width,
                                whole.height,
                                1,
                                IMF_U16,
                                2 * (size_t)whole.width};
    if (target.data && imf_ljpeg_add_streams(&frame, &file, &header, whole, &error) == IMF_OK)
        imf_unpack_for_reader(&frame, &file, 1, &target, &error);
    imf_streams_free(&frame);
    free(target.data);
    return 0;
}
