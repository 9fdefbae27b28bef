#include "pipeline/team/parcel.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 32 << 10 }; /* a receiver without memory drains pieces onto its stack */

typedef struct {
    uint64_t size;
    uint32_t status, last;
} envelope;

void imf_parcel_fail(imf_parcel *parcel, imf_status status, const imf_error *error) {
    if (parcel->status != IMF_OK || status == IMF_OK)
        return;
    parcel->status = status;
    snprintf(parcel->error.message, sizeof parcel->error.message, "%s", error->message);
}

static void run_out_of_memory(imf_parcel *parcel) {
    imf_error error;
    imf_parcel_fail(parcel, IMF_FAIL_MEMORY(&error), &error);
    free(parcel->data);
    parcel->data = NULL;
    parcel->size = parcel->taken = 0;
    parcel->capacity = SIZE_MAX; /* with no data: it takes nothing more */
}

imf_status imf_parcel_outcome(const imf_parcel *parcel, imf_error *error) {
    if (parcel->status != IMF_OK)
        *error = parcel->error;
    return parcel->status;
}

void imf_parcel_free(imf_parcel *parcel) {
    free(parcel->data);
    *parcel = (imf_parcel){0};
}

void imf_parcel_put(imf_parcel *parcel, const void *bytes, size_t size) {
    if (size > parcel->capacity - parcel->size) {
        parcel->capacity = 2 * parcel->capacity + size;
        char *data = realloc(parcel->data, parcel->capacity);
        if (data)
            parcel->data = data;
        else
            run_out_of_memory(parcel);
    }
    if (!parcel->data || size == 0)
        return;
    memcpy(parcel->data + parcel->size, bytes, size);
    parcel->size += size;
}

void imf_parcel_put_text(imf_parcel *parcel, const char *text) {
    const size_t size = text ? strlen(text) + 1 : 0;
    IMF_PARCEL_PUT(parcel, size);
    imf_parcel_put(parcel, text, size);
}

void imf_parcel_put_json(imf_parcel *parcel, const json_t *value) {
    char *text = value ? json_dumps(value, JSON_COMPACT) : NULL;
    if (value && !text)
        run_out_of_memory(parcel);
    imf_parcel_put_text(parcel, text);
    free(text);
}

static const char *step_over(imf_parcel *parcel, size_t size) {
    if (size == 0 || size > parcel->size - parcel->taken)
        return NULL;
    parcel->taken += size;
    return parcel->data + parcel->taken - size;
}

bool imf_parcel_take(imf_parcel *parcel, void *bytes, size_t size) {
    const char *source = step_over(parcel, size);
    if (source)
        memcpy(bytes, source, size);
    return source || size == 0;
}

const char *imf_parcel_take_text(imf_parcel *parcel) {
    size_t size = 0;
    IMF_PARCEL_TAKE(parcel, size);
    return step_over(parcel, size);
}

json_t *imf_parcel_take_json(imf_parcel *parcel) {
    const char *text = imf_parcel_take_text(parcel);
    json_t *value = text ? json_loads(text, 0, NULL) : NULL;
    imf_error error;
    if (text && !value)
        imf_parcel_fail(parcel, IMF_FAIL_MEMORY(&error), &error);
    return value;
}

void imf_parcel_send(const imf_parcel *parcel, const imform_team *team, int to) {
    const envelope head = {parcel->size, parcel->status, parcel->last};
    team->send(team->user, to, &head, sizeof head);
    if (parcel->status != IMF_OK)
        team->send(team->user, to, &parcel->error, sizeof parcel->error);
    for (size_t done = 0; done < parcel->size; done += PIECE_BYTES)
        team->send(team->user, to, parcel->data + done, IMF_MIN(parcel->size - done, PIECE_BYTES));
}

void imf_parcel_receive(imf_parcel *parcel, const imform_team *team, int from) {
    envelope head;
    team->receive(team->user, from, &head, sizeof head);
    *parcel = (imf_parcel){.status = (imf_status)head.status, .last = head.last};
    if (parcel->status != IMF_OK)
        team->receive(team->user, from, &parcel->error, sizeof parcel->error);
    for (size_t done = 0; done < head.size; done += PIECE_BYTES) {
        char piece[PIECE_BYTES];
        const size_t size = IMF_MIN(head.size - done, PIECE_BYTES);
        team->receive(team->user, from, piece, size);
        imf_parcel_put(parcel, piece, size);
    }
}
