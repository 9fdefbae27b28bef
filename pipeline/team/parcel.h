/* A message between two ranks: an outcome, and values that are read in the order of writing.
 * Running out of memory on either side becomes its outcome, so that an exchange always ends. */
#ifndef IMF_PIPELINE_TEAM_PARCEL_H
#define IMF_PIPELINE_TEAM_PARCEL_H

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
} imf_parcel;

/* The first failure is kept. IMF_OK changes nothing. */
void imf_parcel_fail(imf_parcel *parcel, imf_status status, const imf_error *error);
imf_status imf_parcel_outcome(const imf_parcel *parcel, imf_error *error);
void imf_parcel_free(imf_parcel *parcel);

void imf_parcel_put(imf_parcel *parcel, const void *bytes, size_t size);
/* These two accept NULL, and give it back. */
void imf_parcel_put_text(imf_parcel *parcel, const char *text);
void imf_parcel_put_json(imf_parcel *parcel, const json_t *value);

/* Beyond the parcel's end it returns false, and leaves `bytes` as they are. */
bool imf_parcel_take(imf_parcel *parcel, void *bytes, size_t size);
/* Valid until the parcel is freed. */
const char *imf_parcel_take_text(imf_parcel *parcel);
json_t *imf_parcel_take_json(imf_parcel *parcel);

#define IMF_PARCEL_PUT(parcel, variable) imf_parcel_put(parcel, &(variable), sizeof(variable))
#define IMF_PARCEL_TAKE(parcel, variable) imf_parcel_take(parcel, &(variable), sizeof(variable))

void imf_parcel_send(const imf_parcel *parcel, const imform_team *team, int to);
/* imf_parcel_free must follow. */
void imf_parcel_receive(imf_parcel *parcel, const imform_team *team, int from);

#endif
