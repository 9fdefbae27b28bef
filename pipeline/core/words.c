#include "pipeline/core/words.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "imform/imform.h"
#include "io/number_text.h"

int imf_word_index(const char *list, const char *word) {
    for (int index = 0; *list; index++) {
        const size_t length = strcspn(list, "|");
        if (length == strlen(word) && strncasecmp(list, word, length) == 0)
            return index;
        list += length + (list[length] == '|');
    }
    return -1;
}

enum { LONGEST_WORD = 48 };

/* Insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            const int differs = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
            int least = IMF_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            least = IMF_MIN(least, cost[i - 1][j - 1] + differs);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = IMF_MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[a_length][b_length];
}

static void consider(imf_suggestion *suggestion, const char *word, size_t length) {
    const size_t typed_length = strlen(suggestion->typed);
    if (typed_length > LONGEST_WORD || length > LONGEST_WORD)
        return;
    const size_t distance = edit_distance(suggestion->typed, typed_length, word, length);
    const bool shortened = typed_length >= 3 && typed_length < length &&
                           strncasecmp(suggestion->typed, word, typed_length) == 0;
    const bool close = shortened || (distance <= 1 + length / 4 && distance < length);
    if (close && (!suggestion->best[0] || distance < suggestion->distance)) {
        snprintf(suggestion->best, sizeof suggestion->best, "%.*s", (int)length, word);
        suggestion->distance = distance;
    }
}

void imf_suggest_from(imf_suggestion *suggestion, const char *list) {
    while (*list) {
        const size_t length = strcspn(list, "|");
        consider(suggestion, list, length);
        list += length + (list[length] == '|');
    }
}

const char *imform_nearest_word(const char *typed, const char *const *words, size_t count) {
    imf_suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < count; i++)
        consider(&suggestion, words[i], strlen(words[i]));
    for (size_t i = 0; i < count; i++)
        if (strcmp(words[i], suggestion.best) == 0)
            return words[i];
    return NULL;
}

/* Returns the text after the number, or NULL if it does not start with a finite one. */
static const char *parse_number(const char *text, double *number) {
    const char *end = imf_read_number(text, number);
    return end ? end + strspn(end, " ") : NULL;
}

int imf_parse_numbers(const char *text, char separator, double *numbers, int most) {
    for (int count = 1; count <= most; count++) {
        text = parse_number(text, &numbers[count - 1]);
        if (!text || (*text && *text != separator))
            return 0;
        if (!*text++)
            return count;
    }
    return 0;
}

bool imf_parse_size(const char *text, double *bytes) {
    static const char *const suffixes[] = {"|B", "K|KB|KiB", "M|MB|MiB", "G|GB|GiB", "T|TB|TiB"};
    const char *suffix = parse_number(text, bytes);
    for (size_t power = 0; suffix && power < IMF_COUNT(suffixes); power++) {
        if (imf_word_index(suffixes[power], suffix) >= 0) {
            *bytes = floor(ldexp(*bytes, 10 * (int)power));
            return *bytes >= 0 && *bytes < 0x1p62;
        }
    }
    return false;
}
