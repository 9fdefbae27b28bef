#include "io/radar/hdf5_rows.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "base/memory.h"

enum { PLAIN_BAND_BYTES = 4 << 20, MOST_BAND_BYTES = 1 << 30 };

static size_t element_bytes(const imf_array *array) {
    return imf_number_size(array->type) * (1 + array->is_complex);
}

static imf_status survey(imf_hdf5_rows *self, imf_error *error) {
    const imf_array *whole = &self->matrix.array;
    const size_t row_bytes = whole->shape[1] * element_bytes(whole);
    size_t *chunk = self->chunking.shape;
    self->inflates =
        imf_hdf5_find_chunking(self->file, self->matrix.name, &self->chunking) &&
        imf_size_mul(chunk[0], IMF_MAX(row_bytes, imf_size_mul(chunk[1], element_bytes(whole)))) <=
            MOST_BAND_BYTES;
    chunk[0] = self->inflates ? chunk[0] : IMF_DIV_UP((size_t)PLAIN_BAND_BYTES, row_bytes);
    self->bytes = imf_host_alloc(chunk[0], row_bytes);
    self->surveyed = self->bytes != NULL;
    return self->bytes ? IMF_OK : IMF_FAIL_MEMORY(error);
}

/* Shuffled chunks hold the first bytes of all their elements, then the second, and so on. */
static void place_chunk(const imf_hdf5_rows *self, size_t column, const uint8_t *chunk) {
    const size_t size = element_bytes(&self->band), *shape = self->chunking.shape;
    const size_t width = IMF_MIN(shape[1], self->band.shape[1] - column);
    for (size_t row = 0; row < self->band.shape[0]; row++) {
        char *target = self->bytes + (row * self->band.shape[1] + column) * size;
        if (!self->chunking.shuffled)
            memcpy(target, chunk + row * shape[1] * size, width * size);
        for (size_t byte = 0; self->chunking.shuffled && byte < size; byte++) {
            const uint8_t *source = chunk + (byte * shape[0] + row) * shape[1];
            for (size_t i = 0; i < width; i++)
                target[i * size + byte] = (char)source[i];
        }
    }
}

static bool inflate_chunk(const imf_hdf5_rows *self, size_t column) {
    const size_t size =
        self->chunking.shape[0] * self->chunking.shape[1] * element_bytes(&self->band);
    size_t stored_size = 0;
    uint8_t *stored =
        imf_hdf5_load_chunk(self->file, self->matrix.name, self->first_row, column, &stored_size);
    uint8_t *chunk = malloc(size);
    struct inflate_state *state = malloc(sizeof *state);
    bool done = stored && chunk && state;
    if (done) {
        isal_inflate_init(state);
        state->crc_flag = ISAL_ZLIB;
        state->next_in = stored;
        state->avail_in = (uint32_t)stored_size;
        state->next_out = chunk;
        state->avail_out = (uint32_t)size;
        done = isal_inflate(state) == ISAL_DECOMP_OK && state->block_state == ISAL_BLOCK_FINISH &&
               state->avail_out == 0;
    }
    if (done)
        place_chunk(self, column, chunk);
    free(stored);
    free(chunk);
    free(state);
    return done;
}

/* A band with a chunk that is missing, stored in another way or damaged is left to libhdf5. */
imf_status imf_hdf5_rows_seek(imf_hdf5_rows *self, size_t row, imf_error *error) {
    if (row - self->first_row < self->band.shape[0])
        return IMF_OK;
    if (!self->surveyed)
        IMF_TRY(survey(self, error));
    const size_t *chunk = self->chunking.shape;
    self->first_row = row / chunk[0] * chunk[0];
    self->band = self->matrix.array;
    self->band.offset = 0;
    self->band.shape[0] = IMF_MIN(chunk[0], self->band.shape[0] - self->first_row);
    bool done = self->inflates;
    const size_t chunks = done ? IMF_DIV_UP(self->band.shape[1], chunk[1]) : 0;
#pragma omp parallel for num_threads(self->threads) schedule(dynamic)                              \
    reduction(&& : done) if (chunks > 1)
    for (size_t i = 0; i < chunks; i++)
        done = done && inflate_chunk(self, i * chunk[1]);
    const imf_status status =
        done ? IMF_OK
             : imf_hdf5_read_rows(self->file, self->matrix.name, self->first_row,
                                  self->band.shape[0], self->bytes, error);
    if (status != IMF_OK)
        self->band.shape[0] = 0;
    return status;
}

void imf_hdf5_rows_free(imf_hdf5_rows *self) {
    free(self->bytes);
    *self = (imf_hdf5_rows){0};
}
