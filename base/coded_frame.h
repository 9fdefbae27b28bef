/* Where a camera file keeps its samples and how they are coded, in the same terms for every format
 * that imform unpacks itself. io/ describes a file so, and either device decodes it.
 *
 * Streams fill blocks of the stored picture, which includes the sensor's margins. All widths and
 * columns count samples, so a pixel of three channels takes three columns. */
#ifndef IMF_BASE_CODED_FRAME_H
#define IMF_BASE_CODED_FRAME_H

#include "base/raw_frame.h"

enum { IMF_COMPONENTS_MAX = 4, IMF_MASKS_MAX = 8, IMF_CURVE_SIZE = 1 << 16 };

typedef enum {
    IMF_CODING_HIGH_BIT_FIRST, /* rows of `bits` bits a sample; with 16, big-endian words */
    IMF_CODING_LOW_BIT_FIRST,  /* the same from each byte's lowest bit; with 16, little-endian */
    IMF_CODING_SONY_BLOCKS,    /* 16 samples of one colour in 16 bytes */
    IMF_CODING_JPEG,           /* Huffman-coded differences, with a zero after each byte of 0xff */
    IMF_CODING_NIKON /* the same without those zeros; a row follows from the last but one */
} imf_coding;

/* A symbol's low four bits are the number of bits in a difference. Its high four say how many of
 * the lowest of those are not stored, which only Nikon uses. These two symbols are special. */
enum { IMF_SYMBOL_HALF_RANGE = 16, IMF_SYMBOL_INVALID = 0xff };

/* A canonical Huffman code. */
typedef struct {
    uint8_t counts[16]; /* of the codes of 1 to 16 bits */
    uint8_t symbols[32];
} imf_huffman_code;

typedef struct {
    uint64_t offset, size; /* bytes of the file; the samples may end sooner */
    int rows, row_samples;
    /* A sample is impossible unless it is below `limit` after `bias` is added modulo 65536. */
    uint32_t limit, bias;

    /* The stream's samples fill this block row by row, from its sample `skipped` on, whatever the
     * length of the stream's own rows. Those past the block's last row are dropped. */
    imf_rect block;
    uint32_t skipped;

    /* The rest is for Huffman coding. */
    int first_bit;  /* of the first byte, counted from the highest */
    int components; /* which take turns along a row; each is predicted from its own samples */
    int predictor;  /* 1 to 7, as in ITU-T T.81; 1 is the sample to the left */
    /* What the first pixel is predicted from; for Nikon, that of each of the first two rows. */
    uint16_t initial[IMF_COMPONENTS_MAX];
    int code_count; /* the codes take turns too; 1 if all components share one */
    imf_huffman_code codes[IMF_COMPONENTS_MAX];
} imf_coded_stream;

typedef struct {
    imf_coding coding;
    int bits;           /* this and `row_bytes` are for the codings without Huffman codes */
    uint32_t row_bytes; /* from one row to the next */
    /* Canon fills a block slice by slice: this many of `slice_width`, and then the remainder. */
    int slices, slice_width;
    bool squares; /* Sony's four components are the samples of a 2 x 2 square */
    /* Nikon may change its code in mid-frame. The second stream then starts where the first ends,
     * which only decoding finds. */
    bool chained;

    imf_rect window; /* the part of the stored picture that is wanted */
    int mask_count;  /* of the areas that see no light, and so give the black level */
    imf_rect masks[IMF_MASKS_MAX];

    int curve_count;        /* 0, or one for each channel */
    const uint16_t *curves; /* IMF_CURVE_SIZE entries each, from a stored value to the frame's */
    size_t stream_count;
    imf_coded_stream *streams;
} imf_coded_frame;

IMF_INLINE bool imf_coding_is_huffman(imf_coding coding) {
    return coding == IMF_CODING_JPEG || coding == IMF_CODING_NIKON;
}

#endif
