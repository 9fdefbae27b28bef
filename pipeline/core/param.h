/* The only definition of an option. The command line, presets, help and the reference page are all
 * made from tables of these. */
#ifndef IMF_PIPELINE_CORE_PARAM_H
#define IMF_PIPELINE_CORE_PARAM_H

#include "base/error.h"
#include "base/types.h"

typedef enum {
    IMF_PARAM_FLAG,
    IMF_PARAM_INTEGER,
    IMF_PARAM_REAL,
    IMF_PARAM_SIZE,   /* bytes, such as 512M */
    IMF_PARAM_CHOICE, /* one of the words in `value` */
    IMF_PARAM_TEXT,
    IMF_PARAM_FILE, /* a file that the job reads, and so must never write */
    IMF_PARAM_LIST  /* text that may be given several times */
} imf_param_type;

typedef struct {
    const char *name; /* NULL ends a table */
    imf_param_type type;
    const char *value;    /* its form or unit, such as "EV"; for a choice "png|tiff|jpeg" */
    const char *fallback; /* the default, as it would be typed; NULL for none */
    double low, high;     /* the range of a number, ends included */
    /* Checks the syntax of a text, so that a mistake is an error before any work. May be NULL.
     * Its message follows "--name value: ". */
    imf_status (*check)(const char *text, imf_error *error);
    bool not_in_presets; /* it concerns one run, not how images are formed */
    const char *help;
    bool repeats;      /* a file that may be given several times */
    bool names_output; /* a file that the job writes */
} imf_param;

/* Checks `text` and gives its number: 0 or 1 for a flag, the position of a choice, 0 for text. */
imf_status imf_param_parse(const imf_param *param, const char *text, double *number,
                           imf_error *error);

/* Whether a further value adds to the earlier ones, and does not replace them. */
static inline bool imf_param_repeats(const imf_param *param) {
    return param->type == IMF_PARAM_LIST || param->repeats;
}

/* Fails with a message that lists `choices` ("a|b|c") and suggests the nearest to `typed`. */
imf_status imf_fail_choice(const char *choices, const char *typed, imf_error *error);

#endif
