/* Parsing the words and numbers that users type. */
#ifndef IMF_PIPELINE_CORE_WORDS_H
#define IMF_PIPELINE_CORE_WORDS_H

#include "base/types.h"

/* The position of `word` in a list such as "png|tiff|jpeg", ignoring letter case; or -1. */
int imf_word_index(const char *list, const char *word);

/* Finds what a mistyped word was meant to be. Starts as {.typed = word}. */
typedef struct {
    const char *typed;
    char best[64]; /* empty while nothing is close */
    size_t distance;
} imf_suggestion;

/* Considers each word of a list such as "png|tiff|jpeg". */
void imf_suggest_from(imf_suggestion *suggestion, const char *list);

/* Parses up to `most` finite numbers with `separator` between them, such as "-50:50:0.2", with a
 * decimal point whatever the locale. Returns how many, or 0 if the text is anything else. */
int imf_parse_numbers(const char *text, char separator, double *numbers, int most);
/* Parses a count of bytes such as "512M" or "1.5GiB". K, M, G and T are powers of 1024. */
bool imf_parse_size(const char *text, double *bytes);

#endif
