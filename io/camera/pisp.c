/* A word's two lowest bits choose how coarse its four levels are. */
#include "io/camera/pisp.h"

#include <string.h>

enum { OFFSET = 2048, COARSEST = 3 };

static int field(uint32_t word, int first_bit, int bits) {
    return (int)(word >> first_bit & ((1u << bits) - 1));
}

/* The inner levels are the lower of the two and their difference, and each outer one lies in a
 * window of 128 around its neighbour. In mode 2 the windows stop at the top of the range. */
static void read_near_levels(uint32_t word, int mode, int levels[4]) {
    const int lower = field(word, 2, 9), rise = field(word, 11, 7) - 64;
    const int top_window = mode == 2 ? 384 : 512;
    const bool both_high = lower >= top_window;
    levels[1] = both_high ? lower : lower + IMF_MAX(-rise, 0);
    levels[2] = both_high ? top_window + 64 + rise : lower + IMF_MAX(rise, 0);
    levels[0] = IMF_CLAMP(levels[1] - 64, 0, top_window) + field(word, 18, 7);
    levels[3] = IMF_CLAMP(levels[2] - 64, 0, top_window) + field(word, 25, 7);
}

/* Each 15 bits hold two levels below 176, as digits in the bases 16, 176 and 11. */
static void read_free_levels(uint32_t word, int levels[4]) {
    for (int pair = 0; pair < 2; pair++) {
        const int digits = field(word, 2 + 15 * pair, 15);
        levels[2 * pair] = digits % 16 + digits / (16 * 176) * 16;
        levels[2 * pair + 1] = digits / 16 % 176;
    }
}

/* The finest and the coarsest steps double in the highlights. */
static uint16_t sample_of(int level, int mode) {
    const int value = mode == 0          ? 16 * IMF_MAX(level, 2 * level - 320)
                      : mode == COARSEST ? 256 * IMF_MAX(level, 2 * level - 94)
                                         : 64 * mode * level;
    return (uint16_t)IMF_MIN(value + OFFSET, UINT16_MAX);
}

void imf_unpack_pisp(const uint8_t *bytes, uint16_t *samples, size_t count) {
    for (size_t index = 0; index < 2 * IMF_DIV_UP(count, 8); index++) {
        uint32_t word;
        memcpy(&word, bytes + 4 * index, sizeof word);
        const int mode = field(word, 0, 2);
        int levels[4];
        if (mode == COARSEST)
            read_free_levels(word, levels);
        else
            read_near_levels(word, mode, levels);
        for (size_t i = 0, x = index / 2 * 8 + index % 2; i < 4 && x < count; i++, x += 2)
            samples[x] = sample_of(levels[i], mode);
    }
}
