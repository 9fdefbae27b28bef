#include "pipeline/raw/sources/trust.h"

#include <stdlib.h>

#include "base/memory.h"

typedef enum { UNDECIDED, TRUSTED, DISTRUSTED } verdict;

typedef struct {
    pthread_mutex_t lock; /* is held while a file is judged */
    verdict verdict;
    char kind[256];
} entry;

typedef struct {
    size_t count;
    entry entries[256];
} table;

/* NULL if there is no room, so that each such file is judged. */
static entry *find_entry(imf_run_store *store, const char *kind) {
    entry *found = NULL;
    pthread_mutex_lock(&store->lock);
    if (!store->items[IMF_STORED_TRUST])
        store->items[IMF_STORED_TRUST] = calloc(1, sizeof(table));
    table *known = store->items[IMF_STORED_TRUST];
    for (size_t i = 0; known && !found && i < known->count; i++)
        found = strcmp(known->entries[i].kind, kind) == 0 ? &known->entries[i] : NULL;
    if (known && !found && known->count < IMF_COUNT(known->entries)) {
        found = &known->entries[known->count++];
        pthread_mutex_init(&found->lock, NULL);
        snprintf(found->kind, sizeof found->kind, "%s", kind);
    }
    pthread_mutex_unlock(&store->lock);
    return found;
}

static imf_status judge_in(imf_decoder *d, const imf_picture *samples, verdict *outcome,
                           imf_error *error) {
    imf_queue queue = imf_queue_over(NULL, d->run->isa, d->run->threads);
    imf_raw_info info = d->info;
    imf_error objection;
    const imf_status ours = imf_unpack_coded(d, &queue, NULL, samples, &info, NULL, &objection);
    if (ours == IMF_ERROR_MEMORY)
        return IMF_FAIL_MEMORY(error);
    if (ours != IMF_OK)
        memset(samples->data, 0, samples->stride * samples->height);
    int difference = 0;
    IMF_TRY(d->source->judge(d, samples, &info, &difference, error));
    IMF_TRY(imf_file_check_unchanged(&d->file, error));
    *outcome = ours == IMF_OK && difference == 0 ? TRUSTED : DISTRUSTED;
    if (ours != IMF_OK)
        imf_warn(&d->warnings,
                 "LibRaw reads it, and so reads this camera's other files too, but imform's own "
                 "reader finds that it %s",
                 objection.message);
    else if (difference > 0)
        imf_warn(&d->warnings,
                 "imform's own reader differs from LibRaw on it by up to %d levels, so this "
                 "camera's files stay with LibRaw, which is slower",
                 difference);
    return IMF_OK;
}

static imf_status judge(imf_decoder *d, verdict *outcome, imf_error *error) {
    IMF_TRY(d->run->cancelled ? IMF_FAIL(error, IMF_CANCELLED, "stopped on request") : IMF_OK);
    imf_picture samples = imf_raw_samples_at(&d->info, NULL);
    samples.data = imf_host_alloc(samples.height, samples.stride);
    const imf_status status =
        samples.data ? judge_in(d, &samples, outcome, error) : IMF_FAIL_MEMORY(error);
    free(samples.data);
    return status;
}

imf_status imf_trust_own_reader(imf_decoder *d, const char *kind, bool *trusted, imf_error *error) {
    entry lone = {PTHREAD_MUTEX_INITIALIZER}, *found = find_entry(d->run->store, kind);
    entry *it = found ? found : &lone;
    pthread_mutex_lock(&it->lock);
    const imf_status status = it->verdict == UNDECIDED ? judge(d, &it->verdict, error) : IMF_OK;
    *trusted = it->verdict == TRUSTED;
    pthread_mutex_unlock(&it->lock);
    return status;
}
