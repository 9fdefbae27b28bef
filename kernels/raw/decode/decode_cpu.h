/* The CPU's part in decoding a stream, a stretch of its bytes at a time.
 *
 * One reader of Huffman codes mostly waits for its own last result, so several start at even
 * distances and take turns. A reader that starts at a wrong bit soon falls into step by itself.
 * Each leaves marks, and its differences count from the first mark that the true path reaches. */
#ifndef IMF_KERNELS_RAW_DECODE_DECODE_CPU_H
#define IMF_KERNELS_RAW_DECODE_DECODE_CPU_H

#include "kernels/cpu/isa.h"
#include "kernels/raw/decode/huffman.h"
#include "kernels/raw/decode/samples.h"

enum {
    IMF_READERS = 6,
    IMF_MARK_SAMPLES = 24, /* from mark to mark; a whole number of turns of the codes */
    IMF_MARKS = 770,       /* the most that a reader leaves */
    IMF_STRETCH_SLACK = 4 * IMF_MARK_SAMPLES + 16 /* bytes that may be read past a stretch */
};

typedef struct {
    const imf_huffman_code *codes;
    int count;
    uint32_t lookups[IMF_COMPONENTS_MAX][IMF_LOOKUP_SIZE];
} imf_huffman_tables;

/* The differences that start in the first `bits` bits belong to the stretch. */
typedef struct {
    const imf_huffman_tables *tables;
    const uint8_t *bytes;
    size_t bits;

    int mark_count;
    int first_valid[IMF_READERS]; /* the first mark after the reader's last invalid code */
    uint32_t marks[IMF_MARKS][IMF_READERS];
    uint16_t differences[IMF_READERS][IMF_MARKS * IMF_MARK_SAMPLES];
} imf_stretch;

typedef struct {
    const uint16_t *values;
    size_t count;
} imf_span;

/* The true path through a stretch. */
typedef struct {
    size_t bit;
    uint64_t done, total; /* differences of the whole stream */
    uint16_t *spare;      /* for those that no reader has; needs room for one a bit */
    imf_span *next;       /* gets at most 2 * IMF_READERS + 1 spans */
    bool invalid;
} imf_huffman_path;

typedef struct {
    void (*build_tables)(imf_huffman_tables *tables, const imf_coded_stream *stream);
    /* Runs the readers. It needs nothing from earlier stretches. */
    void (*read_ahead)(imf_stretch *stretch);
    /* Extends the path to the end of the stretch, or to the total, or to an invalid code. */
    void (*follow)(const imf_stretch *stretch, imf_huffman_path *path);
    /* Copies `size` bytes without their stuffed zeros, up to any marker, and returns how many it
     * wrote. `used` gets how many it read: size + 1 after a last 0xff, for which it looks at the
     * next byte, and less than `size` at a marker. The target needs 64 bytes to spare, and the
     * source as many that may be read. */
    size_t (*unstuff)(const uint8_t *source, size_t size, uint8_t *target, size_t *used);
    /* Turns a row of differences into values. Its first pixel already holds values. `above` is NULL
     * for prediction from the left. The row needs 8 samples to spare. */
    void (*predict)(const imf_coded_stream *stream, uint16_t *row, const uint16_t *above);
    /* A row's bytes need 2 to spare. */
    void (*expand_sony)(const uint8_t *bytes, int count, uint16_t *row);
    /* Puts row `y` of the stream in its places. Returns false if it holds an impossible value. With
     * squares, the row needs room for itself twice. */
    bool (*store)(const imf_coded_frame *frame, const imf_coded_stream *stream, int y,
                  uint16_t *row, const imf_picture *target, imf_decode_findings *findings);
    /* For bytes that only the GPU will read. Both sides are aligned to 64 bytes. */
    void (*copy_past_cache)(uint8_t *target, const uint8_t *source, size_t size);
} imf_decode_kernels;

IMF_SIMD_DECLARE(extern const imf_decode_kernels, imf_decode_kernels);

#endif
