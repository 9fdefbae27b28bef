/* From a stream's values to their places in the frame, as both devices compute it. */
#ifndef IMF_KERNELS_RAW_DECODE_SAMPLES_H
#define IMF_KERNELS_RAW_DECODE_SAMPLES_H

#include "base/coded_frame.h"

/* What decoding finds besides the samples. It starts zeroed. */
typedef struct {
    /* Of the masked samples: their sums by 2 * (y % 2) + x % 2, and how many are 0. */
    uint32_t mask_sums[4], mask_zeros;
    uint32_t doubtful; /* on the GPU: a stream is damaged, or took too long to follow */
    /* Of a lone Nikon stream: its length, and the first pixels of its last even and odd rows. */
    uint64_t bits_used;
    uint16_t last_pixels[IMF_COMPONENTS_MAX];
} imf_decode_findings;

typedef struct {
    uint64_t sum;
    uint32_t highest;
} imf_row_summary;

/* Which of a stream's `initial` values the first component of a row follows from. */
IMF_INLINE int imf_first_chain(imf_coding coding, int row) {
    return coding == IMF_CODING_NIKON ? 2 * (row & 1) : 0;
}

/* Each of T.81's predictors is half of a weighted sum of three neighbours, rounded down. */
typedef struct {
    int left, above, corner;
} imf_predictor;

IMF_INLINE imf_predictor imf_predictor_of(int number) {
    const imf_predictor all[] = {{2, 0, 0},  {0, 2, 0},  {0, 0, 2}, {2, 2, -2},
                                 {2, 1, -1}, {1, 2, -1}, {1, 1, 0}};
    return all[number - 1];
}

IMF_INLINE int imf_predict(imf_predictor weights, int left, int above, int corner) {
    return (weights.above * above + weights.corner * corner + weights.left * left) >> 1;
}

/* Where sample `i` of a row of squares goes, when its upper and lower rows follow each other. */
IMF_INLINE uint32_t imf_unfold_square(uint32_t i, uint32_t row_samples) {
    return (i >> 1 & 1) * (row_samples / 2) + (i >> 2) * 2 + (i & 1);
}

/* The place in the stored picture of a stream's sample. The width is that of the run of samples
 * which follow it in the same row, and the height is 0 if they are dropped. */
IMF_INLINE imf_rect imf_place_of(const imf_coded_frame *frame, imf_rect block, uint32_t index) {
    uint32_t width = (uint32_t)block.width, left = 0;
    if (frame->slices > 0) {
        const uint32_t area = (uint32_t)frame->slice_width * (uint32_t)block.height;
        const uint32_t slice = IMF_MIN(index / area, (uint32_t)frame->slices);
        index -= slice * area;
        left = slice * (uint32_t)frame->slice_width;
        width = slice < (uint32_t)frame->slices ? (uint32_t)frame->slice_width : width - left;
    }
    const uint32_t y = index / width, x = index - y * width;
    const bool kept = y < (uint32_t)block.height;
    const imf_rect run = {block.x + (int)(left + x), block.y + (kept ? (int)y : 0),
                          (int)(width - x), kept};
    return run;
}

/* Sony keeps the highest and lowest of 16 samples whole, with their places, and the others in 7
 * bits each as steps above the lowest. A row alternates blocks of even and of odd columns. */
typedef struct {
    uint32_t highest, lowest, highest_at, lowest_at, shift;
} imf_sony_block;

IMF_INLINE imf_sony_block imf_sony_block_at(const uint8_t *bytes) {
    const uint32_t head = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    const int span = (int)(head & 0x7ff) - (int)(head >> 11 & 0x7ff);
    const imf_sony_block block = {
        head & 0x7ff, head >> 11 & 0x7ff, head >> 22 & 15, head >> 26 & 15,
        (uint32_t)((span >= 0x80) + (span >= 0x100) + (span >= 0x200) + (span >= 0x400))};
    return block;
}

/* If both places are one, the last step lies past the block, in `bytes[16]`. */
IMF_INLINE uint32_t imf_sony_sample(imf_sony_block block, const uint8_t *bytes, uint32_t i,
                                    bool ends_row) {
    const uint32_t before =
        (i > block.highest_at) + (i > block.lowest_at && block.lowest_at != block.highest_at);
    const uint32_t bit = 30 + 7 * (i - before), at = IMF_MIN(bit / 8, 16u);
    const uint32_t pair = at == 16 && ends_row ? 0 : bytes[at] | bytes[at + 1] << 8;
    const uint32_t value = ((pair >> bit % 8 & 0x7f) << block.shift) + block.lowest;
    return i == block.highest_at  ? block.highest
           : i == block.lowest_at ? block.lowest
                                  : IMF_MIN(value, 0x7ffu);
}

#endif
