#include "pipeline/core/param.h"

#include <math.h>

#include "io/path.h"
#include "pipeline/core/text.h"
#include "pipeline/core/words.h"

imf_status imf_fail_choice(const char *choices, const char *typed, imf_error *error) {
    imf_suggestion suggestion = {.typed = typed};
    imf_suggest_from(&suggestion, choices);
    if (suggestion.best[0])
        return IMF_FAIL(error, IMF_ERROR_USAGE, "expected %s; did you mean '%s'?", choices,
                        suggestion.best);
    return IMF_FAIL(error, IMF_ERROR_USAGE, "expected %s", choices);
}

static imf_status parse_choice(const char *choices, const char *text, double *number,
                               imf_error *error) {
    static const char *const synonyms[][2] = {{"jpg", "jpeg"}, {"tif", "tiff"}, {"grey", "gray"}};
    *number = imf_word_index(choices, text);
    for (size_t i = 0; i < IMF_COUNT(synonyms) && *number < 0; i++)
        if (imf_word_index(synonyms[i][0], text) == 0)
            *number = imf_word_index(choices, synonyms[i][1]);
    return *number >= 0 ? IMF_OK : imf_fail_choice(choices, text, error);
}

static imf_status parse_in_range(const imf_param *param, const char *text, double *number,
                                 imf_error *error) {
    const bool whole = param->type == IMF_PARAM_INTEGER;
    if (imf_parse_numbers(text, 0, number, 1) == 1 && *number >= param->low &&
        *number <= param->high && (!whole || *number == floor(*number)))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE, "expected a %snumber from %.12g to %.12g",
                    whole ? "whole " : "", param->low, param->high);
}

static imf_status parse_size(const imf_param *param, const char *text, double *number,
                             imf_error *error) {
    if (imf_parse_size(text, number) && *number >= param->low)
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE, "expected a size such as 512M or 4G, of at least %s",
                    imf_phrase_bytes(param->low).text);
}

/* A value's form, such as "zero|origin|FILE", has the words that it takes in lower case. */
static imf_suggestion nearest_word_in(const char *form, const char *typed) {
    imf_suggestion suggestion = {.typed = typed};
    imf_suggest_from(&suggestion, form);
    if (suggestion.distance == 0 || suggestion.best[0] < 'a')
        suggestion.best[0] = 0;
    return suggestion;
}

static imf_status check_text(const imf_param *param, const char *text, imf_error *error) {
    if (!text[0])
        return IMF_FAIL(error, IMF_ERROR_USAGE, "expected %s", param->value);
    const imf_status status = param->check ? param->check(text, error) : IMF_OK;
    const bool no_such_file = param->type == IMF_PARAM_FILE && !imf_path_exists(text);
    if ((status != IMF_OK || no_such_file) && nearest_word_in(param->value, text).best[0])
        return imf_fail_choice(param->value, text, error);
    return status;
}

static imf_status parse_by_type(const imf_param *param, const char *text, double *number,
                                imf_error *error) {
    switch (param->type) {
    case IMF_PARAM_FLAG:
        return parse_choice("false|true", text, number, error);
    case IMF_PARAM_CHOICE:
        return parse_choice(param->value, text, number, error);
    case IMF_PARAM_INTEGER:
    case IMF_PARAM_REAL:
        return parse_in_range(param, text, number, error);
    case IMF_PARAM_SIZE:
        return parse_size(param, text, number, error);
    default:
        *number = 0;
        return check_text(param, text, error);
    }
}

imf_status imf_param_parse(const imf_param *param, const char *text, double *number,
                           imf_error *error) {
    const imf_status status = parse_by_type(param, text, number, error);
    if (status != IMF_OK)
        imf_error_set(error, "--%s %s: %s", param->name, text[0] ? text : "''", error->message);
    return status;
}
