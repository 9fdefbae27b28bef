#include "io/camera/unpacker.h"

#include <stdlib.h>
#include <string.h>

#include "io/camera/raw_info.h"

static bool within(int value, int low, int high) {
    return value >= low && value <= high;
}

/* A decoder that has run wild may have written anything into the shared page. */
static bool is_sound(const imf_libraw_facts *facts) {
    const imf_raw_info *info = &facts->info;
    const imf_rect whole = {0, 0, info->width, info->height};
    bool sound = within(info->width, 1, UINT16_MAX) && within(info->height, 1, UINT16_MAX) &&
                 info->type == IMF_U16 && within(info->kind, 0, IMF_SENSOR_RGB) &&
                 within(info->colours, 1, 4) && within(info->orientation, 1, 8) &&
                 within(info->pattern_width, 1, IMF_PATTERN_MAX) &&
                 within(info->pattern_height, 1, IMF_PATTERN_MAX) &&
                 within(info->black_width, 1, IMF_PATTERN_MAX) &&
                 within(info->black_height, 1, IMF_PATTERN_MAX) &&
                 within(info->colour.illuminant_count, 0, 1) &&
                 memcmp(&info->crop, &whole, sizeof whole) == 0;
    for (int y = 0; y < IMF_PATTERN_MAX; y++)
        for (int x = 0; x < IMF_PATTERN_MAX; x++)
            sound &= info->pattern[y][x] < info->colours;
    return sound;
}

static imf_status ask_for_facts(imf_unpacker *u, imf_worker_request request, imf_error *error) {
    const imf_status status = imf_worker_ask(u->worker, request, u->patience, error);
    if (u->worker->process == 0)
        return status;
    u->facts = u->worker->page->facts;
    IMF_TRY(status);
    return is_sound(&u->facts) ? IMF_OK
                               : IMF_FAIL_DAMAGED(error, "LibRaw's account of it makes no sense");
}

static imf_status open_in_worker(imf_unpacker *u, imf_error *error) {
    memcpy(u->worker->page->path, u->path, sizeof u->path);
    u->worker->page->stamp = u->file->stamp;
    u->worker->page->trust_size = u->trust_size;
    return ask_for_facts(u, IMF_ASK_OPEN, error);
}

/* Copies one of LibRaw's rows, or with `difference` only compares it. */
static void take_row(const uint16_t *row, const imf_picture *samples, int y, int *difference) {
    uint16_t *own = imf_picture_row(samples, y);
    const size_t count = (size_t)samples->width * samples->channels;
    if (!difference)
        memcpy(own, row, count * sizeof *row);
    else if (memcmp(own, row, count * sizeof *row) != 0)
        for (size_t i = 0; i < count; i++)
            *difference = IMF_MAX(*difference, abs(own[i] - row[i]));
}

static imf_status read_in_worker(imf_unpacker *u, int threads, const imf_picture *samples,
                                 int *difference, imf_error *error) {
    imf_worker_page *page = u->worker->page;
    page->threads = threads;
    IMF_TRY(ask_for_facts(u, IMF_ASK_UNPACK, error));
    const imf_picture band = imf_raw_samples_at(&u->facts.info, page->band);
    if (band.width != samples->width || band.height != samples->height ||
        band.channels != samples->channels)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "changed while it was read; try it again");
    const int most = (int)(sizeof page->band / band.stride);
    for (int top = 0; top < samples->height; top += most) {
        const int rows = page->rows = IMF_MIN(most, samples->height - top);
        page->first_row = top;
        IMF_TRY(imf_worker_ask(u->worker, IMF_ASK_BAND, u->patience, error));
        for (int y = 0; y < rows; y++)
            take_row(imf_picture_row(&band, y), samples, top + y, difference);
    }
    return IMF_OK;
}

/* An earlier file may have left the damage that crashed a worker, so this one gets a fresh one. */
static bool deserves_another_try(const imf_unpacker *u) {
    return u->worker->crashed && u->worker->used;
}

static imf_status open_in_fresh_worker(imf_unpacker *u, imf_error *error) {
    imf_worker_give_back(u->pool, u->worker);
    IMF_TRY(imf_worker_take(u->pool, true, &u->worker, error));
    return open_in_worker(u, error);
}

imf_status imf_unpacker_open(imf_unpacker *u, const imf_file *file, const char *path,
                             const imf_warnings *warnings, imf_error *error) {
    u->file = file;
    /* A worker has another working directory, and other descriptors under /dev/fd. */
    if (u->pool && file->is_open && realpath(path, u->path)) {
        if (imf_worker_take(u->pool, false, &u->worker, error) == IMF_OK) {
            const imf_status status = open_in_worker(u, error);
            return deserves_another_try(u) ? open_in_fresh_worker(u, error) : status;
        }
        imf_warn(warnings, "%s, so a crash in LibRaw would end the run", error->message);
    }
    return imf_libraw_open(&u->local, file, u->trust_size, &u->facts, error);
}

static imf_status read_here(imf_unpacker *u, int threads, const imf_picture *samples,
                            int *difference, imf_error *error) {
    IMF_TRY(imf_libraw_unpack(u->local, threads, &u->facts, error));
    imf_picture row = imf_raw_samples_at(&u->facts.info, NULL);
    row.height = 1;
    row.data = malloc(row.stride);
    if (!row.data)
        return IMF_FAIL_MEMORY(error);
    for (int y = 0; y < samples->height; y++) {
        imf_libraw_copy(u->local, y, &row);
        take_row(row.data, samples, y, difference);
    }
    free(row.data);
    return IMF_OK;
}

imf_status imf_unpacker_compare(imf_unpacker *u, int threads, const imf_picture *samples,
                                int *difference, imf_error *error) {
    if (u->local)
        return read_here(u, threads, samples, difference, error);
    const imf_status status = read_in_worker(u, threads, samples, difference, error);
    if (!deserves_another_try(u))
        return status;
    IMF_TRY(open_in_fresh_worker(u, error));
    return read_in_worker(u, threads, samples, difference, error);
}

imf_status imf_unpacker_read(imf_unpacker *u, int threads, const imf_picture *samples,
                             imf_error *error) {
    return imf_unpacker_compare(u, threads, samples, NULL, error);
}

void imf_unpacker_close(imf_unpacker *u) {
    imf_libraw_close(u->local);
    imf_worker_give_back(u->pool, u->worker);
    u->local = NULL;
    u->worker = NULL;
}
