/* A message between two ranks: an outcome, and values that are read in the order of writing.
 * Running out of memory on either side becomes its outcome, so that an exchange always ends. */
#ifndef IMF_PIPELINE_TEAM_MESSAGE_H
#define IMF_PIPELINE_TEAM_MESSAGE_H

#include <jansson.h>

#include "base/error.h"
#include "base/types.h"
#include "imform/team.h"

/* Starts zeroed. */
typedef struct {
    imf_status status;
    imf_error error;
    bool last; /* the sender expects no answer, and will send no more */
    char *data;
    size_t size, capacity, taken;
} imf_message;

/* The first failure is kept. IMF_OK changes nothing. */
void imf_message_fail(imf_message *message, imf_status status, const imf_error *error);
imf_status imf_message_outcome(const imf_message *message, imf_error *error);
void imf_message_free(imf_message *message);

void imf_message_put(imf_message *message, const void *bytes, size_t size);
/* These two accept NULL, and give it back. */
void imf_message_put_text(imf_message *message, const char *text);
void imf_message_put_json(imf_message *message, const json_t *value);

/* Beyond the message's end it returns false, and leaves `bytes` as they are. */
bool imf_message_take(imf_message *message, void *bytes, size_t size);
/* Valid until the message is freed. */
const char *imf_message_take_text(imf_message *message);
json_t *imf_message_take_json(imf_message *message);

#define IMF_MESSAGE_PUT(message, variable) imf_message_put(message, &(variable), sizeof(variable))
#define IMF_MESSAGE_TAKE(message, variable) imf_message_take(message, &(variable), sizeof(variable))

void imf_message_send(const imf_message *message, const imform_team *team, int to);
/* imf_message_free must follow. */
void imf_message_receive(imf_message *message, const imform_team *team, int from);

#endif
