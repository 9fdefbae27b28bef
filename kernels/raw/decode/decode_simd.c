#include "kernels/raw/decode/decode_cpu.h"

#include <endian.h>

#include "kernels/cpu/vec.h"

/* ---- Huffman codes ---- */

static void build_tables(imf_huffman_tables *tables, const imf_coded_stream *stream) {
    tables->codes = stream->codes;
    tables->count = stream->code_count;
    for (int c = 0; c < stream->code_count; c++) {
        for (int index = 0, run; index < IMF_LOOKUP_SIZE; index += run) {
            const uint32_t entry = imf_lookup_entry(&stream->codes[c], index, &run);
            for (int i = 0; i < run; i++)
                tables->lookups[c][index + i] = entry;
        }
    }
}

/* At least 57 bits, the first one highest: enough for two differences with short codes. */
IMF_INLINE uint64_t window_at(const uint8_t *bytes, size_t bit) {
    uint64_t word;
    memcpy(&word, bytes + bit / 8, sizeof word);
    return be64toh(word) << bit % 8;
}

/* Reads any one difference, and returns its entry. */
IMF_INLINE uint32_t read_one(const imf_stretch *stretch, int code, size_t bit, uint16_t *out) {
    const imf_huffman_tables *tables = stretch->tables;
    const uint32_t window = (uint32_t)(window_at(stretch->bytes, bit) >> 32);
    const uint32_t entry = imf_next_entry(&tables->codes[code], tables->lookups[code], window);
    *out = (uint16_t)imf_entry_difference(entry, window);
    return entry;
}

/* Reads the two differences at `out`, and returns their length. Padding may look like an invalid
 * code, but a mark past the stretch is never used. */
static __attribute__((noinline, cold)) size_t read_long_pair(imf_stretch *stretch, size_t bit,
                                                             uint16_t *out) {
    const size_t reader =
        (size_t)(out - stretch->differences[0]) / IMF_COUNT(stretch->differences[0]);
    const int index = (int)(out - stretch->differences[reader]);
    size_t end = bit;
    for (int i = 0; i < 2; i++) {
        const uint32_t entry =
            read_one(stretch, (index + i) % stretch->tables->count, end, out + i);
        end += imf_entry_length(entry);
        if (entry & IMF_ENTRY_INVALID && end <= stretch->bits)
            stretch->first_valid[reader] = index / IMF_MARK_SAMPLES + 1;
    }
    return end - bit;
}

IMF_INLINE size_t read_pair(imf_stretch *stretch, const uint8_t *bytes, const uint32_t *first,
                            const uint32_t *second, size_t bit, uint16_t *out) {
    const uint64_t window = window_at(bytes, bit);
    const uint32_t a = first[window >> (64 - IMF_LOOKUP_BITS)];
    const uint64_t rest = window << (a & 63);
    const uint32_t b = second[rest >> (64 - IMF_LOOKUP_BITS)];
    out[0] = (uint16_t)((window >> (-a & 63)) + (a >> 16));
    out[1] = (uint16_t)((rest >> (-b & 63)) + (b >> 16));
    if (__builtin_expect((a + b) & 3 * IMF_ENTRY_LONG, 0))
        return read_long_pair(stretch, bit, out);
    return imf_entry_length(a + b);
}

/* Readers run on until all but one have reached their successors' starts. What is left then costs
 * less to read alone. */
IMF_INLINE void run_readers(imf_stretch *stretch, int code_count) {
    const uint8_t *bytes = stretch->bytes;
    const uint32_t (*lookups)[IMF_LOOKUP_SIZE] = stretch->tables->lookups;
    const size_t share = stretch->bits / IMF_READERS;
    size_t at[IMF_READERS];
#pragma GCC unroll 8
    for (int r = 0; r < IMF_READERS; r++)
        at[r] = r * share;
    for (int mark = 0;; mark++) {
        int behind = 0;
#pragma GCC unroll 8
        for (int r = 0; r < IMF_READERS; r++) {
            stretch->marks[mark][r] = (uint32_t)at[r];
            behind += at[r] < (r + 1) * share;
            at[r] = IMF_MIN(at[r], stretch->bits);
        }
        stretch->mark_count = mark + 1;
        if (behind <= 1 || mark + 1 == IMF_MARKS)
            return;
        uint16_t *out = stretch->differences[0] + mark * IMF_MARK_SAMPLES;
#pragma GCC unroll 1
        for (int i = 0; i < IMF_MARK_SAMPLES; i += 2, out += 2) {
#pragma GCC unroll 8
            for (int r = 0; r < IMF_READERS; r++)
                at[r] += read_pair(stretch, bytes, lookups[code_count <= 2 ? 0 : i % code_count],
                                   lookups[code_count <= 2 ? code_count - 1 : (i + 1) % code_count],
                                   at[r], out + r * IMF_COUNT(stretch->differences[0]));
        }
    }
}

static void read_ahead(imf_stretch *stretch) {
    memset(stretch->first_valid, 0, sizeof stretch->first_valid);
    if (stretch->tables->count == 1)
        run_readers(stretch, 1);
    else if (stretch->tables->count == 2)
        run_readers(stretch, 2);
    else
        run_readers(stretch, stretch->tables->count);
}

/* Reads alone up to the bit `end`, and returns whether the path may go on. */
static bool read_alone(const imf_stretch *stretch, imf_huffman_path *path, size_t end) {
    const int code_count = stretch->tables->count;
    const uint64_t most = path->total - path->done;
    size_t bit = path->bit, count = 0;
    uint32_t flags = 0;
    for (int code = (int)(path->done % code_count); bit < end && count < most;) {
        const uint32_t entry = read_one(stretch, code, bit, path->spare + count++);
        flags |= entry;
        bit += imf_entry_length(entry);
        code = code + 1 == code_count ? 0 : code + 1;
    }
    path->done += count;
    path->spare += count;
    path->bit = bit;
    path->invalid |= (flags & IMF_ENTRY_INVALID) != 0;
    return !path->invalid && path->done < path->total;
}

/* Reads alone until the path meets one of the reader's marks before `last`, with the first code
 * next. Returns that mark, or `last`. */
static int meet(const imf_stretch *stretch, int reader, int last, imf_huffman_path *path) {
    for (int mark = stretch->first_valid[reader]; mark < last; mark++) {
        const size_t bit = stretch->marks[mark][reader];
        if (bit < path->bit)
            continue;
        if (!read_alone(stretch, path, bit))
            break;
        if (path->bit == bit && path->done % stretch->tables->count == 0)
            return mark;
    }
    return last;
}

static void follow(const imf_stretch *stretch, imf_huffman_path *path) {
    const uint16_t *alone = path->spare;
    for (int reader = 0; reader < IMF_READERS; reader++) {
        int last = stretch->mark_count - 1;
        while (last > 0 && stretch->marks[last][reader] > stretch->bits)
            last--;
        const int first = meet(stretch, reader, last, path);
        const size_t steps =
            IMF_MIN((uint64_t)(last - first), (path->total - path->done) / IMF_MARK_SAMPLES);
        if (steps == 0)
            continue;
        *path->next++ = (imf_span){alone, path->spare - alone};
        *path->next++ = (imf_span){stretch->differences[reader] + first * IMF_MARK_SAMPLES,
                                   steps * IMF_MARK_SAMPLES};
        alone = path->spare;
        path->done += steps * IMF_MARK_SAMPLES;
        path->bit = stretch->marks[first + steps][reader];
    }
    read_alone(stretch, path, stretch->bits);
    *path->next++ = (imf_span){alone, path->spare - alone};
}

/* ---- Stuffed bytes ---- */

/* How many of 64 bytes come before the first 0xff. */
IMF_INLINE size_t plain_bytes(const uint8_t *bytes) {
#if IMF_LANES == 16
    return _tzcnt_u64(_mm512_cmpeq_epi8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8(-1)));
#else
    const uint8_t *found = memchr(bytes, 0xff, 64);
    return found ? (size_t)(found - bytes) : 64;
#endif
}

static size_t unstuff(const uint8_t *source, size_t size, uint8_t *target, size_t *used) {
    size_t from = 0, to = 0;
    while (from < size) {
        memcpy(target + to, source + from, 64);
        const size_t run = IMF_MIN(plain_bytes(source + from), size - from);
        if (run == 64) { /* A branch lets the processor run ahead of the comparison. */
            from += 64;
            to += 64;
            continue;
        }
        from += run;
        to += run;
        if (from == size || source[from + 1] != 0)
            break;
        from += 2;
        to++;
    }
    *used = from;
    return to;
}

/* ---- Rows ---- */

typedef uint16_t words __attribute__((vector_size(16)));

#ifdef __clang__
#define PICK(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK(a, b, ...) __builtin_shuffle(a, b, (words){__VA_ARGS__})
#endif
/* Moves the words `by` places up, and fills in zeros. */
#define RAISE(value, by)                                                                           \
    PICK((words){0}, value, 8 - (by), 9 - (by), 10 - (by), 11 - (by), 12 - (by), 13 - (by),        \
         14 - (by), 15 - (by))

/* For 1, 2 or 4 components. */
IMF_INLINE void add_up(uint16_t *row, int count, int components) {
    words before = {0};
    for (int i = 0; i < count; i += 8) {
        words sums;
        memcpy(&sums, row + i, sizeof sums);
        if (components == 1)
            sums += RAISE(sums, 1);
        if (components <= 2)
            sums += RAISE(sums, 2);
        sums += RAISE(sums, 4);
        const words values = sums + before;
        memcpy(row + i, &values, sizeof values);
        before += components == 1   ? PICK(sums, sums, 7, 7, 7, 7, 7, 7, 7, 7)
                  : components == 2 ? PICK(sums, sums, 6, 7, 6, 7, 6, 7, 6, 7)
                                    : PICK(sums, sums, 4, 5, 6, 7, 4, 5, 6, 7);
    }
}

IMF_INLINE void predict_each(uint16_t *row, const uint16_t *above, int count, int components,
                             int number) {
    const imf_predictor predictor = imf_predictor_of(number);
    for (int c = 0; c < components; c++) {
        uint16_t left = row[c];
        for (int i = c + components; i < count; i += components)
            left = row[i] +=
                (uint16_t)imf_predict(predictor, left, above[i], above[i - components]);
    }
}

static void predict(const imf_coded_stream *stream, uint16_t *row, const uint16_t *above) {
    const int count = stream->row_samples, components = stream->components;
    if (above && stream->predictor == 6)
        predict_each(row, above, count, components, 6);
    else if (above && stream->predictor == 7)
        predict_each(row, above, count, components, 7);
    else if (above)
        predict_each(row, above, count, components, stream->predictor);
    else if (components == 1)
        add_up(row, count, 1);
    else if (components == 2)
        add_up(row, count, 2);
    else if (components == 4)
        add_up(row, count, 4);
    else
        predict_each(row, row, count, components, 1);
}

static void expand_sony(const uint8_t *bytes, int count, uint16_t *row) {
    for (int start = 0; start < count; start += 16) {
        const imf_sony_block block = imf_sony_block_at(bytes + start);
        uint16_t *out = row + start / 32 * 32 + start / 16 % 2;
        for (uint32_t i = 0; i < 16; i++)
            out[2 * i] = (uint16_t)imf_sony_sample(block, bytes + start, i, start + 16 == count);
    }
}

/* The part of a run that lies in an area. Its width may be 0 or less. */
static imf_rect cut_to(imf_rect run, imf_rect area) {
    const int left = IMF_MAX(run.x, area.x);
    const int right = IMF_MIN(run.x + run.width, area.x + area.width);
    const bool inside = run.height && run.y >= area.y && run.y < area.y + area.height;
    return (imf_rect){left, run.y, inside ? right - left : 0, 1};
}

static void apply_curves(const imf_coded_frame *frame, imf_rect run, uint16_t *values) {
    const int count = frame->curve_count;
    for (int c = 0; c < count; c++) {
        const uint16_t *curve = frame->curves + (size_t)((run.x + c) % count) * IMF_CURVE_SIZE;
#pragma GCC unroll 4
        for (int i = c; i < run.width; i += count)
            values[i] = curve[values[i]];
    }
}

static void add_masked(imf_rect part, const uint16_t *values, imf_decode_findings *findings) {
    uint32_t all = 0, odd = 0, zeros = 0;
    for (int i = 0; i < part.width; i++) {
        all += values[i];
        odd += values[i] * ((part.x + i) & 1);
        zeros += values[i] == 0;
    }
    findings->mask_sums[part.y % 2 * 2] += all - odd;
    findings->mask_sums[part.y % 2 * 2 + 1] += odd;
    findings->mask_zeros += zeros;
}

static void store_run(const imf_coded_frame *frame, imf_rect run, uint16_t *values,
                      const imf_picture *target, imf_decode_findings *findings) {
    apply_curves(frame, run, values);
    const imf_rect window = frame->window, seen = cut_to(run, window);
    if (seen.width > 0)
        memcpy((uint16_t *)imf_picture_row(target, seen.y - window.y) + (seen.x - window.x),
               values + (seen.x - run.x), seen.width * sizeof *values);
    for (int m = 0; m < frame->mask_count; m++) {
        const imf_rect part = cut_to(run, frame->masks[m]);
        if (part.width > 0)
            add_masked(part, values + (part.x - run.x), findings);
    }
}

static bool store(const imf_coded_frame *frame, const imf_coded_stream *stream, int y,
                  uint16_t *row, const imf_picture *target, imf_decode_findings *findings) {
    const uint32_t count = stream->row_samples;
    const uint16_t bias = (uint16_t)stream->bias;
    uint16_t highest = 0;
#pragma omp simd reduction(max : highest)
    for (size_t i = 0; i < count; i++)
        highest = IMF_MAX(highest, (uint16_t)(row[i] + bias));
    if (frame->squares) {
        for (uint32_t i = 0; i < count; i += 2)
            memcpy(row + count + imf_unfold_square(i, count), row + i, 2 * sizeof *row);
        row += count;
    }
    for (uint32_t done = 0; done < count;) {
        imf_rect run = imf_place_of(frame, stream->block, stream->skipped + y * count + done);
        run.width = IMF_MIN(run.width, (int)(count - done));
        store_run(frame, run, row + done, target, findings);
        done += run.width;
    }
    return highest < stream->limit;
}

static void copy_past_cache(uint8_t *target, const uint8_t *source, size_t size) {
    size_t done = 0;
#ifdef __x86_64__
    for (; done + sizeof(vfloat) <= size; done += sizeof(vfloat))
        IMF_X86(stream_ps)((float *)(target + done), vf_load((const float *)(source + done)));
    _mm_sfence();
#endif
    memcpy(target + done, source + done, size - done);
}

const imf_decode_kernels IMF_SIMD(imf_decode_kernels) = {
    build_tables, read_ahead, follow, unstuff, predict, expand_sony, store, copy_past_cache};
