/* A stream is cut into stretches that fit a core's cache. Threads read ahead in them at once, then
 * take turns to join each to the one before, and then finish its rows at once again. */
#include "pipeline/raw/unpack/huffman.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>

#include "io/camera/raw_info.h"

enum {
    READER_SAMPLES = 12000, /* what a stretch is to hold for each reader */
    MOST_BYTES = 128 << 10, /* of a stretch */
    OVERLAP = 16,           /* bytes of the next stretch, into which the last difference may run */
    SPARE = 128             /* bytes or samples past a buffer's contents, for the kernels */
};

/* Differences, in pieces. */
typedef struct {
    const imf_span *span;
    size_t used; /* of that span */
} span_reader;

/* How far the rows have been started. */
typedef struct {
    int y;
    uint16_t first_pixels[IMF_COMPONENTS_MAX];
} row_cursor;

/* The fields from `status` on change only in a thread's turn. */
typedef struct {
    const imf_unpacking *job;
    const imf_coded_stream *stream;
    const imf_decode_kernels *kernels;
    imf_huffman_tables tables;
    size_t stretch_bytes, stretch_count;

    imf_status status;
    imf_error error;
    _Atomic bool complete, over; /* all differences are read; no later stretch matters */
    size_t entry_bit, surplus;
    uint64_t done, bits_used;
    row_cursor cursor;
    size_t leftover_count;
    uint16_t *leftover, *above; /* a row's first differences; the last row's values */
} stream_state;

/* One thread's work on one stretch. */
typedef struct {
    imf_stretch stretch;
    size_t available; /* bits, with the overlap */
    imf_status status;
    imf_error error;
    imf_span spans[2 * IMF_READERS + 2];
    row_cursor cursor;
    int row_count;
    bool impossible;
    imf_decode_findings findings;

    uint8_t stored[MOST_BYTES + OVERLAP + SPARE], bytes[MOST_BYTES + OVERLAP + SPARE];
    uint16_t spare[8 * MOST_BYTES];
    uint16_t rows[]; /* the start of a row from the stretch before; then room for two rows */
} worker;

/* Copies the next differences, or with a NULL `target` skips them. */
static void take(span_reader *reader, uint16_t *target, size_t count) {
    for (size_t done = 0; done < count;) {
        if (reader->used == reader->span->count)
            *reader = (span_reader){reader->span + 1};
        const size_t now = IMF_MIN(count - done, reader->span->count - reader->used);
        if (target)
            memcpy(target + done, reader->span->values + reader->used, now * sizeof *target);
        reader->used += now;
        done += now;
    }
}

/* ---- Reading ahead ---- */

static void remove_stuffing(const stream_state *state, worker *own, size_t size, size_t overlap) {
    const size_t skipped = own->stored[0] == 0xff; /* Its zero ends the stretch before. */
    const uint8_t *source = own->stored + 1 + skipped;
    memset(own->stored + 1 + size + overlap, 0xff, SPARE - 1);
    size_t used, unused;
    const size_t count = state->kernels->unstuff(source, size - skipped, own->bytes, &used);
    const size_t rest = used < size - skipped ? 0 : size - skipped + overlap - used;
    own->stretch.bits = 8 * count;
    own->available =
        8 * (count + state->kernels->unstuff(source + used, rest, own->bytes + count, &unused));
}

static imf_status read_ahead(const stream_state *state, worker *own, size_t index) {
    const imf_coded_stream *stream = state->stream;
    const uint64_t start = index * state->stretch_bytes;
    const size_t size = IMF_MIN(state->stretch_bytes, stream->size - start);
    const size_t overlap = IMF_MIN(stream->size - start - size, OVERLAP);
    if (state->job->frame->coding == IMF_CODING_JPEG) {
        const size_t before = index > 0;
        own->stored[0] = 0;
        IMF_TRY(imf_file_read(state->job->file, stream->offset + start - before,
                              own->stored + 1 - before, before + size + overlap, &own->error));
        remove_stuffing(state, own, size, overlap);
    } else {
        IMF_TRY(imf_file_read(state->job->file, stream->offset + start, own->bytes, size + overlap,
                              &own->error));
        own->stretch.bits = 8 * size;
        own->available = 8 * (size + overlap);
    }
    memset(own->bytes + own->available / 8, 0, IMF_STRETCH_SLACK);
    if (!state->complete)
        state->kernels->read_ahead(&own->stretch);
    return IMF_OK;
}

/* ---- Rows ---- */

/* Turns the row's first pixel from differences into values. */
static void start_row(const stream_state *state, row_cursor *cursor, uint16_t *row) {
    uint16_t *before =
        cursor->first_pixels + imf_first_chain(state->job->frame->coding, cursor->y++);
    for (int c = 0; c < state->stream->components; c++)
        row[c] = before[c] += row[c];
}

static void finish_rows(const stream_state *state, worker *own) {
    const imf_coded_stream *stream = state->stream;
    uint16_t *row = own->rows + stream->row_samples;
    for (span_reader reader = {own->spans}; own->row_count > 0; own->row_count--) {
        const int y = own->cursor.y;
        take(&reader, row, stream->row_samples);
        start_row(state, &own->cursor, row);
        state->kernels->predict(stream, row, stream->predictor > 1 && y > 0 ? state->above : NULL);
        if (stream->predictor > 1)
            memcpy(state->above, row, stream->row_samples * sizeof *row);
        own->impossible |= !state->kernels->store(state->job->frame, stream, y, row,
                                                  &state->job->target, &own->findings);
    }
}

/* Gives the worker the rows that its `count` differences complete, and keeps what is left over. */
static void hand_over_rows(stream_state *state, worker *own, size_t count) {
    const size_t length = state->stream->row_samples, components = state->stream->components;
    memcpy(own->rows, state->leftover, state->leftover_count * sizeof *own->rows);
    own->spans[0] = (imf_span){own->rows, state->leftover_count};
    own->cursor = state->cursor;
    own->row_count = (int)((state->leftover_count + count) / length);
    state->leftover_count = (state->leftover_count + count) % length;
    span_reader reader = {own->spans};
    for (int i = 0; i < own->row_count; i++) {
        uint16_t pixel[IMF_COMPONENTS_MAX] = {0};
        take(&reader, pixel, components);
        take(&reader, NULL, length - components);
        start_row(state, &state->cursor, pixel);
    }
    take(&reader, state->leftover, state->leftover_count);
    if (state->stream->predictor > 1) /* Each row needs the one above. */
        finish_rows(state, own);
}

/* ---- Joining ---- */

static imf_status fail_as_damaged(const stream_state *state, const char *fault, imf_error *error) {
    char what[64];
    snprintf(what, sizeof what, "its %s data %s",
             state->job->frame->coding == IMF_CODING_JPEG ? "lossless JPEG" : "compressed", fault);
    return IMF_FAIL_DAMAGED(error, what);
}

static imf_status join(stream_state *state, worker *own, size_t index) {
    const imf_stretch *stretch = &own->stretch;
    const uint64_t total = (uint64_t)state->stream->rows * state->stream->row_samples;
    const bool last = own->available <= stretch->bits;
    const bool jpeg = state->job->frame->coding == IMF_CODING_JPEG;
    imf_huffman_path path = {state->entry_bit, state->done, total, own->spare, own->spans + 1};
    if (!state->complete) {
        state->kernels->follow(stretch, &path);
        if (path.bit > own->available || (last && !path.invalid && path.done < total))
            return fail_as_damaged(state, "ends early", &state->error);
        if (path.invalid)
            return fail_as_damaged(state, "holds impossible values", &state->error);
        hand_over_rows(state, own, path.done - state->done);
        state->done = path.done;
        state->complete = path.done == total;
        state->bits_used = 8 * index * state->stretch_bytes + path.bit;
    }
    state->entry_bit = path.bit - IMF_MIN(path.bit, stretch->bits);
    state->over = last || (state->complete && !jpeg);
    for (size_t i = IMF_DIV_UP(path.bit, 8); jpeg && i < stretch->bits / 8; i++)
        state->surplus += stretch->bytes[i] != 0 && stretch->bytes[i] != 0xff;
    return state->surplus > IMF_SURPLUS_BYTES
               ? fail_as_damaged(state, "is out of step", &state->error)
               : IMF_OK;
}

static void take_turn(stream_state *state, worker *own, size_t index) {
    if (state->over)
        return;
    if (own->status != IMF_OK)
        state->error = own->error;
    state->status = own->status != IMF_OK ? own->status : join(state, own, index);
    if (state->status != IMF_OK)
        state->over = true;
}

/* ---- The stream ---- */

/* OpenMP's ordered loops pass the turn on only when a whole iteration ends. A turn takes
 * microseconds, which is less than waking a thread does. */
static void run(stream_state *state, worker *const *workers, int threads) {
    _Atomic size_t taken = 0, turn = 0;
#pragma omp parallel num_threads(threads) if (threads > 1)
    for (size_t i = taken++; i < state->stretch_count; i = taken++) {
        worker *own = workers[omp_get_thread_num()];
        if (!state->over)
            own->status = read_ahead(state, own, i);
        while (turn != i)
            sched_yield();
        take_turn(state, own, i);
        turn++;
        finish_rows(state, own);
    }
}

static void cut_into_stretches(stream_state *state) {
    const imf_coded_stream *stream = state->stream;
    const double sample_bytes = (double)stream->size / stream->rows / stream->row_samples;
    const size_t wanted =
        (size_t)IMF_CLAMP(IMF_READERS * READER_SAMPLES * sample_bytes, 4096, MOST_BYTES);
    const uint64_t size = IMF_MAX(stream->size, 1);
    state->stretch_bytes = IMF_DIV_UP(size, IMF_DIV_UP(size, wanted));
    state->stretch_count = IMF_DIV_UP(size, state->stretch_bytes);
}

static worker *create_worker(const stream_state *state) {
    const size_t samples = 3 * (size_t)state->stream->row_samples + SPARE;
    worker *own = malloc(sizeof *own + samples * sizeof *own->rows);
    if (!own)
        return NULL;
    own->stretch.tables = &state->tables;
    own->stretch.bytes = own->bytes;
    own->status = IMF_OK;
    own->available = own->stretch.bits = 0;
    own->row_count = 0;
    own->impossible = false;
    own->findings = (imf_decode_findings){0};
    return own;
}

imf_status imf_unpack_huffman(const imf_unpacking *job, const imf_coded_stream *stream,
                              const imf_decode_kernels *kernels, int threads,
                              imf_decode_findings *findings, imf_error *error) {
    enum { MOST_THREADS = 64 }; /* More would only wait for their turns. */
    stream_state state = {job, stream, kernels, .entry_bit = stream->first_bit};
    memcpy(state.cursor.first_pixels, stream->initial, sizeof stream->initial);
    kernels->build_tables(&state.tables, stream);
    cut_into_stretches(&state);
    threads = (int)IMF_MIN(state.stretch_count, (size_t)IMF_MIN(threads, MOST_THREADS));
    worker *workers[MOST_THREADS] = {0};
    bool allocated = (state.leftover = calloc(stream->row_samples, 2 * sizeof(uint16_t))) != NULL;
    for (int i = 0; allocated && i < threads; i++)
        allocated = (workers[i] = create_worker(&state)) != NULL;
    if (allocated) {
        state.above = state.leftover + stream->row_samples;
        run(&state, workers, threads);
    }
    bool impossible = false;
    for (int i = 0; i < threads && workers[i]; i++) {
        impossible |= workers[i]->impossible;
        imf_add_masks(findings, &workers[i]->findings);
        free(workers[i]);
    }
    free(state.leftover);
    findings->bits_used = state.bits_used;
    memcpy(findings->last_pixels, state.cursor.first_pixels, sizeof findings->last_pixels);
    if (!allocated)
        return IMF_FAIL_MEMORY(error);
    if (state.status != IMF_OK)
        *error = state.error;
    IMF_TRY(state.status);
    return impossible ? fail_as_damaged(&state, "holds impossible values", error) : IMF_OK;
}
