#include "io/camera/dng_streams.h"

#include "io/camera/ljpeg.h"
#include "io/camera/raw_info.h"

/* The JPEG's own shape is free: its samples simply fill the block in order. */
imf_status imf_dng_add_jpeg(const imf_dng *dng, uint64_t offset, uint64_t size, imf_rect block,
                            imf_coded_frame *frame, imf_error *error) {
    const imf_dng_layout *layout = &dng->layout;
    imf_ljpeg_header header;
    IMF_TRY(imf_ljpeg_read_header(dng->file, offset, size, &header, error));
    const uint64_t total = imf_ljpeg_samples(&header), rows = total / block.width;
    if (header.supported && (total % block.width != 0 || rows < (uint64_t)block.height ||
                             rows > (uint64_t)layout->block_height + 16))
        return IMF_FAIL_DAMAGED(error, "a lossless JPEG does not have the size of its block");
    return imf_ljpeg_add_streams(frame, dng->file, &header, block, error);
}

static imf_rect in_samples(imf_rect pixels, int channels) {
    return (imf_rect){pixels.x * channels, pixels.y, pixels.width * channels, pixels.height};
}

imf_status imf_dng_find_streams(const imf_dng *dng, imf_coded_frame *frame, imf_error *error) {
    const imf_dng_layout *layout = &dng->layout;
    uint16_t *const *tables = dng->levels.tables;
    const bool jpeg = layout->compression == IMF_DNG_LOSSLESS_JPEG;
    const bool low_first = layout->bits == 16 && !layout->big_endian;
    *frame = (imf_coded_frame){jpeg        ? IMF_CODING_JPEG
                               : low_first ? IMF_CODING_LOW_BIT_FIRST
                                           : IMF_CODING_HIGH_BIT_FIRST,
                               layout->bits, (uint32_t)imf_dng_row_bytes(layout),
                               .window = in_samples(layout->active, layout->channels),
                               .curves = tables[0]};
    if (tables[0])
        frame->curve_count = layout->channels > 1 && tables[1] != tables[0] ? layout->channels : 1;
    for (size_t i = 0; i < layout->block_count; i++) {
        const imf_rect block = in_samples(imf_dng_block(layout, i), layout->channels);
        const uint64_t offset = imf_tiff_offset(layout->offsets[i]);
        IMF_TRY(jpeg ? imf_dng_add_jpeg(dng, offset, imf_tiff_offset(layout->sizes[i]), block,
                                        frame, error)
                     : imf_streams_add_rows(frame, offset, block, IMF_CURVE_SIZE, error));
    }
    return IMF_OK;
}
