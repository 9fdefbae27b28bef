/* One Huffman-coded difference, as both devices read it. */
#ifndef IMF_KERNELS_RAW_DECODE_HUFFMAN_H
#define IMF_KERNELS_RAW_DECODE_HUFFMAN_H

#include "base/coded_frame.h"

enum { IMF_LOOKUP_BITS = 10, IMF_LOOKUP_SIZE = 1 << IMF_LOOKUP_BITS };

/* Damage throws the codes out of step, so that data is missing or left over. Encoders may pad a
 * JPEG stream with any number of bytes of 0 and 0xff, and with this many others. */
enum { IMF_SURPLUS_BYTES = 8 };

/* An entry says how to read the next difference. Its low byte is the length of the code and the
 * difference together, at most 31. Those bits, taken as a number, plus the entry's upper half are
 * the difference, modulo 65536. Flags lie between. */
enum {
    IMF_ENTRY_LONG = 1 << 8,    /* in a lookup table: its bits are too few to tell */
    IMF_ENTRY_INVALID = 1 << 10 /* no such code exists; the length is 31 */
};

IMF_INLINE uint32_t imf_entry_length(uint32_t entry) {
    return entry & 0xff;
}

/* `window` holds the next bits, the first one highest. Only the low 16 bits of the result count. */
IMF_INLINE uint32_t imf_entry_difference(uint32_t entry, uint32_t window) {
    return (window >> (32 - imf_entry_length(entry))) + (entry >> 16);
}

/* The entry for a symbol whose code has `length` bits. `deciding` gets the number of the window's
 * bits that the entry depends on. */
IMF_INLINE uint32_t imf_symbol_entry(uint32_t symbol, int length, uint32_t window, int *deciding) {
    const int size = (int)(symbol & 15), dropped = size ? (int)(symbol >> 4) : 0;
    const int total = length + size - dropped;
    const uint32_t taken = window >> (32 - total);
    const uint32_t stored = taken & ((1u << (size - dropped)) - 1);
    uint32_t difference = (2 * stored + 1) << dropped >> 1;
    if (size && difference >> (size - 1) == 0)
        difference -= (1u << size) - (dropped == 0);
    if (symbol == IMF_SYMBOL_HALF_RANGE)
        difference = 0x8000;
    *deciding = dropped ? total : IMF_MIN(total, length + 1);
    return (uint32_t)total | (difference - taken) << 16;
}

IMF_INLINE uint32_t imf_search_entry(const imf_huffman_code *code, uint32_t window, int *deciding) {
    for (int length = 1, first = 0, index = 0; length <= 16; length++) {
        const int count = code->counts[length - 1], rank = (int)(window >> (32 - length)) - first;
        if (rank < count && code->symbols[index + rank] == IMF_SYMBOL_INVALID)
            break;
        if (rank < count)
            return imf_symbol_entry(code->symbols[index + rank], length, window, deciding);
        index += count;
        first = 2 * (first + count);
    }
    *deciding = 32;
    return IMF_ENTRY_INVALID | 31;
}

/* The entry at `index` of a lookup table. From the first index that has it, it repeats `run` times.
 */
IMF_INLINE uint32_t imf_lookup_entry(const imf_huffman_code *code, uint32_t index, int *run) {
    int deciding;
    const uint32_t entry = imf_search_entry(code, index << (32 - IMF_LOOKUP_BITS), &deciding);
    *run = 1 << IMF_MAX(IMF_LOOKUP_BITS - deciding, 0);
    return deciding <= IMF_LOOKUP_BITS ? entry : (uint32_t)IMF_ENTRY_LONG;
}

IMF_INLINE uint32_t imf_next_entry(const imf_huffman_code *code, const uint32_t *lookup,
                                   uint32_t window) {
    int deciding;
    const uint32_t entry = lookup[window >> (32 - IMF_LOOKUP_BITS)];
    return entry & IMF_ENTRY_LONG ? imf_search_entry(code, window, &deciding) : entry;
}

#endif
