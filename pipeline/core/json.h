/* Building JSON with Jansson. Running out of memory anywhere makes the whole value NULL, so that a
 * document is complete or not written at all. */
#ifndef IMF_PIPELINE_CORE_JSON_H
#define IMF_PIPELINE_CORE_JSON_H

#include <jansson.h>

#include "pipeline/core/text.h"

/* A string from any bytes; those that are not UTF-8 are written as \xNN. NULL gives null. */
json_t *imf_json_text(const char *outside);
json_t *imf_json_texts(const char *const *outside, size_t count);
/* null for NaN and the infinities, which JSON cannot hold. */
json_t *imf_json_number(double number);

/* Stands for an infinity where null could be taken for "none": it fails every threshold. */
#define IMF_JSON_ENDLESS 1e308

/* These take over `value`. */
void imf_json_set(json_t **object, const char *key, json_t *value);
void imf_json_append(json_t **array, json_t *value);
void imf_json_write(imf_text *text, json_t *value);

#endif
