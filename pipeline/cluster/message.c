#include "pipeline/cluster/message.h"

#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 32 << 10 }; /* a receiver without memory drains pieces onto its stack */

typedef struct {
    uint64_t size;
    uint32_t status, last;
} envelope;

void imf_message_fail(imf_message *message, imf_status status, const imf_error *error) {
    if (message->status != IMF_OK || status == IMF_OK)
        return;
    message->status = status;
    snprintf(message->error.message, sizeof message->error.message, "%s", error->message);
}

static void run_out_of_memory(imf_message *message) {
    imf_error error;
    imf_message_fail(message, IMF_FAIL_MEMORY(&error), &error);
    free(message->data);
    message->data = NULL;
    message->size = message->taken = 0;
    message->capacity = SIZE_MAX; /* with no data: it takes nothing more */
}

imf_status imf_message_outcome(const imf_message *message, imf_error *error) {
    if (message->status != IMF_OK)
        *error = message->error;
    return message->status;
}

void imf_message_free(imf_message *message) {
    free(message->data);
    *message = (imf_message){0};
}

void imf_message_put(imf_message *message, const void *bytes, size_t size) {
    if (size > message->capacity - message->size) {
        message->capacity = 2 * message->capacity + size;
        char *data = realloc(message->data, message->capacity);
        if (data)
            message->data = data;
        else
            run_out_of_memory(message);
    }
    if (!message->data || size == 0)
        return;
    memcpy(message->data + message->size, bytes, size);
    message->size += size;
}

void imf_message_put_text(imf_message *message, const char *text) {
    const size_t size = text ? strlen(text) + 1 : 0;
    IMF_MESSAGE_PUT(message, size);
    imf_message_put(message, text, size);
}

void imf_message_put_json(imf_message *message, const json_t *value) {
    char *text = value ? json_dumps(value, JSON_COMPACT) : NULL;
    if (value && !text)
        run_out_of_memory(message);
    imf_message_put_text(message, text);
    free(text);
}

static const char *step_over(imf_message *message, size_t size) {
    if (size == 0 || size > message->size - message->taken)
        return NULL;
    message->taken += size;
    return message->data + message->taken - size;
}

bool imf_message_take(imf_message *message, void *bytes, size_t size) {
    const char *source = step_over(message, size);
    if (source)
        memcpy(bytes, source, size);
    return source || size == 0;
}

const char *imf_message_take_text(imf_message *message) {
    size_t size = 0;
    IMF_MESSAGE_TAKE(message, size);
    return step_over(message, size);
}

json_t *imf_message_take_json(imf_message *message) {
    const char *text = imf_message_take_text(message);
    json_t *value = text ? json_loads(text, 0, NULL) : NULL;
    imf_error error;
    if (text && !value)
        imf_message_fail(message, IMF_FAIL_MEMORY(&error), &error);
    return value;
}

void imf_message_send(const imf_message *message, const imform_team *team, int to) {
    const envelope head = {message->size, message->status, message->last};
    team->send(team->user, to, &head, sizeof head);
    if (message->status != IMF_OK)
        team->send(team->user, to, &message->error, sizeof message->error);
    for (size_t done = 0; done < message->size; done += PIECE_BYTES)
        team->send(team->user, to, message->data + done,
                   IMF_MIN(message->size - done, PIECE_BYTES));
}

void imf_message_receive(imf_message *message, const imform_team *team, int from) {
    envelope head;
    team->receive(team->user, from, &head, sizeof head);
    *message = (imf_message){.status = (imf_status)head.status, .last = head.last};
    if (message->status != IMF_OK)
        team->receive(team->user, from, &message->error, sizeof message->error);
    for (size_t done = 0; done < head.size; done += PIECE_BYTES) {
        char piece[PIECE_BYTES];
        const size_t size = IMF_MIN(head.size - done, PIECE_BYTES);
        team->receive(team->user, from, piece, size);
        imf_message_put(message, piece, size);
    }
}
