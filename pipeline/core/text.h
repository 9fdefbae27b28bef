/* A growing string, and the formatting that tables and messages share. */
#ifndef IMF_PIPELINE_CORE_TEXT_H
#define IMF_PIPELINE_CORE_TEXT_H

#include "base/error.h"
#include "base/types.h"

/* Starts zeroed. If memory runs out it stops growing and sets `failed`. */
typedef struct {
    char *data;
    size_t length, capacity;
    bool failed;
} imf_text;

void imf_text_add(imf_text *text, const char *format, ...) IMF_PRINTF(2, 3);
/* Adds text from outside, such as a file name or metadata, with control characters and bytes that
 * are not UTF-8 written as \xNN, so that it cannot steer a terminal. */
void imf_text_add_printable(imf_text *text, const char *outside);
/* The same, but only the bytes that are not UTF-8 change. */
void imf_text_add_utf8(imf_text *text, const char *outside);
/* Never NULL. */
const char *imf_text_string(const imf_text *text);
void imf_text_free(imf_text *text);

/* A short string returned by value, for use as a printf argument. */
typedef struct {
    char text[32];
} imf_phrase;

/* "512 bytes", "1.5 GiB" */
imf_phrase imf_phrase_bytes(double bytes);
/* "1.2 Gpixel/s" for the unit "pixel" */
imf_phrase imf_phrase_rate(double per_second, const char *unit);

#endif
