/* Pieces are joined into one stream, which zlib inflates. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "io/encode/deflate.h"
#include "io/encode/huffman.h"
#include "tests/support/testing.h"

typedef enum { ZEROS, NOISE, RUNS, STEEP, REPEATS, CONTENT_COUNT } content;

static uint8_t *make_bytes(content kind, size_t size) {
    uint8_t *bytes = allocate(size + 1, 1);
    random_source source = {size};
    for (size_t i = 0; i < size && kind != ZEROS; i++) {
        const uint64_t bits = random_bits(&source);
        if (kind == RUNS && bits % 40 == 0)
            i += (size_t)random_integer(&source, 0, 600);
        else if (kind == STEEP) /* each value half as common as the last, for the longest codes */
            bytes[i] = (uint8_t)__builtin_ctzll(bits | 1ull << 40);
        else
            bytes[i] = kind == REPEATS && i >= 1000 ? bytes[i - 1000] : (uint8_t)bits;
    }
    return bytes;
}

static void require_inflates_twice(uint8_t *stream, size_t stream_size, const uint8_t *bytes,
                                   size_t size) {
    uint8_t *back = allocate(2 * size + 1, 1);
    z_stream inflater = {.avail_in = (uInt)stream_size, .avail_out = (uInt)(2 * size + 1)};
    inflater.next_in = stream;
    inflater.next_out = back;
    assert_int_equal(inflateInit2(&inflater, -MAX_WBITS), Z_OK);
    assert_int_equal(inflate(&inflater, Z_FINISH), Z_STREAM_END);
    assert_int_equal(inflater.avail_in, 0);
    assert_int_equal(inflater.total_out, 2 * size);
    assert_memory_equal(back, bytes, size);
    assert_memory_equal(back + size, bytes, size);
    inflateEnd(&inflater);
    free(back);
}

/* Returns the compressed size of one piece. */
static size_t check_deflate(imf_compression level, content kind, size_t size) {
    uint8_t *bytes = make_bytes(kind, size), *stream = allocate(2, imf_deflate_bound(size));
    void *memory = allocate(imf_deflate_memory(level, size) + 1, 1);
    const size_t first = imf_deflate(level, bytes, size, false, memory, stream);
    const size_t second = imf_deflate(level, bytes, size, true, memory, stream + first);
    require_inflates_twice(stream, first + second, bytes, size);
    free(bytes);
    free(stream);
    free(memory);
    return second;
}

static const size_t SIZES[] = {1, 15, 16, 17, 33, 1000, 65535, 70001};

TEST(deflate_pieces_join) {
    for (imf_compression level = IMF_COMPRESS_NONE; level <= IMF_COMPRESS_SMALL; level++)
        for (content kind = ZEROS; kind < CONTENT_COUNT; kind++)
            for (size_t i = 0; i < IMF_COUNT(SIZES); i++)
                check_deflate(level, kind, SIZES[i]);
}

TEST(deflate_by_huffman_alone_joins_and_keeps_to_its_room) {
    for (content kind = ZEROS; kind < CONTENT_COUNT; kind++) {
        for (size_t i = 0; i < IMF_COUNT(SIZES); i++) {
            const size_t size = SIZES[i], room = 2 * size + 400;
            uint8_t *bytes = make_bytes(kind, size), *stream = allocate(2, room);
            const size_t first = imf_huffman_deflate(bytes, size, false, stream, room);
            const size_t second = imf_huffman_deflate(bytes, size, true, stream + first, room);
            require_inflates_twice(stream, first + second, bytes, size);
            memset(stream, 0x55, 2 * room);
            assert_int_equal(imf_huffman_deflate(bytes, size, true, stream, second - 1), 0);
            assert_int_equal(stream[second - 1], 0x55);
            free(bytes);
            free(stream);
        }
    }
}

TEST(deflate_fast_suits_its_content) {
    /* The entropy is 2 bits a byte. Codes kept for bytes that the sample missed cost under 5%. */
    assert_in_range(check_deflate(IMF_COMPRESS_FAST, STEEP, 200000), 0, 52500);
    assert_in_range(check_deflate(IMF_COMPRESS_FAST, REPEATS, 200000), 0, 20000); /* else 200000 */
    assert_in_range(check_deflate(IMF_COMPRESS_FAST, ZEROS, 200000), 0, 1000);
}

TEST(deflate_does_not_depend_on_what_its_memory_held) {
    enum { SIZE = 20000 };
    const size_t words = imf_deflate_memory(IMF_COMPRESS_FAST, SIZE) / sizeof(uint16_t) + 1;
    uint16_t *memory = allocate(words, sizeof *memory);
    uint8_t *bytes = make_bytes(REPEATS, SIZE), *clean = allocate(2, imf_deflate_bound(SIZE));
    uint8_t *again = clean + imf_deflate_bound(SIZE);
    const size_t size = imf_deflate(IMF_COMPRESS_FAST, bytes, SIZE, true, memory, clean);
    for (uint16_t leftover = 1; leftover <= 16; leftover++) {
        for (size_t i = 0; i < words; i++)
            memory[i] = leftover;
        assert_int_equal(imf_deflate(IMF_COMPRESS_FAST, bytes, SIZE, true, memory, again), size);
        assert_memory_equal(again, clean, size);
    }
    free(memory);
    free(bytes);
    free(clean);
}

/* Steps over the token at `*at`, as the GPU cuts them. */
static size_t next_token(const uint8_t *bytes, size_t size, size_t *at) {
    static const uint8_t zeros[IMF_TOKEN_PIECE];
    size_t run = 0;
    while (run < IMF_LONGEST_RUN && *at > 0 && bytes[*at - 1] == 0 && *at + sizeof zeros <= size &&
           memcmp(bytes + *at, zeros, sizeof zeros) == 0) {
        *at += sizeof zeros;
        run += sizeof zeros;
    }
    return run > 0 ? 255 + run / sizeof zeros : bytes[(*at)++];
}

/* Plays the GPU's part, into zeros. Returns the block's size. */
static size_t code_elsewhere(const uint8_t *bytes, size_t size, bool last, uint8_t *target) {
    uint32_t counts[IMF_TOKENS] = {0};
    for (size_t at = 0; at < size;)
        counts[next_token(bytes, size, &at)]++;
    imf_huffman_block block;
    imf_token_code code;
    imf_huffman_plan(counts, last, &block, &code);
    for (size_t at = 0, bit = IMF_HUFFMAN_HEADER_BITS; at < size;) {
        const uint32_t entry = code.of[next_token(bytes, size, &at)];
        for (uint32_t i = 0; i < entry >> IMF_TOKEN_LENGTH_SHIFT; i++, bit++)
            target[bit / 8] |= (entry >> i & 1) << bit % 8;
    }
    imf_huffman_frame(&block, target);
    return block.size;
}

TEST(deflate_frames_tokens_that_are_coded_elsewhere) {
    for (content kind = ZEROS; kind < CONTENT_COUNT; kind++)
        for (size_t i = 0; i < IMF_COUNT(SIZES); i++) {
            uint8_t *bytes = make_bytes(kind, SIZES[i]), *stream = allocate(4, SIZES[i] + 256);
            memset(stream, 0, 4 * (SIZES[i] + 256));
            const size_t first = code_elsewhere(bytes, SIZES[i], false, stream);
            const size_t second = code_elsewhere(bytes, SIZES[i], true, stream + first);
            require_inflates_twice(stream, first + second, bytes, SIZES[i]);
            free(bytes);
            free(stream);
        }
}
