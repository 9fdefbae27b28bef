#include "arguments.h"

#include <stdio.h>
#include <string.h>

#include "terminal.h"

static bool find_option(imform_job job, const char *name, imform_option *option) {
    for (size_t i = 0; imform_option_at(job, i, option); i++)
        if (strcmp(option->name, name) == 0)
            return true;
    return false;
}

static bool asks_for_help(int count, char **words) {
    for (int i = 0; i < count && strcmp(words[i], "--") != 0; i++)
        if (strcmp(words[i], "--help") == 0 || strcmp(words[i], "-h") == 0)
            return true;
    return false;
}

static parse_outcome wrong(const command *chosen, const char *problem, const char *word) {
    print_failure(problem, word);
    fprintf(stderr, "usage: imform %s %s\n`imform %s --help` says more.\n", chosen->name,
            chosen->arguments, chosen->name);
    return PARSED_WRONG;
}

static parse_outcome wrong_option(const invocation *call) {
    print_failure(imform_options_error(call->options), "");
    return PARSED_WRONG;
}

/* Sets the option in words[*at], and steps over its value if that is the next word. */
static parse_outcome take_option(const command *chosen, int count, char **words, int *at,
                                 invocation *call) {
    if (!call->options || words[*at][1] != '-')
        return wrong(chosen, "unknown option (put -- before file names that start with a dash): ",
                     words[*at]);
    char *name = words[*at] + 2, *value = strchr(name, '=');
    if (value)
        *value++ = 0;
    imform_option option;
    const bool known = find_option(chosen->job, name, &option);
    if (known && option.value && !value && *at + 1 < count)
        value = words[++*at];
    if (!known && imform_nearest_word(name, &(const char *){"output"}, 1))
        return wrong(chosen, "unknown option (did you mean --output?): --", name);
    return imform_options_set(call->options, name, value) == IMFORM_OK ? PARSED_RUN
                                                                       : wrong_option(call);
}

static parse_outcome take_words(const command *chosen, int count, char **words, const char **paths,
                                invocation *call) {
    const char **inputs = paths, **outputs = paths + count;
    call->inputs.items = inputs;
    call->outputs.items = outputs;
    bool options_ended = false;
    for (int at = 0; at < count; at++) {
        const char *word = words[at];
        if (options_ended || word[0] != '-' || !word[1]) {
            inputs[call->inputs.count++] = word;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "-o") == 0 || strcmp(word, "--output") == 0) {
            if (++at == count)
                return wrong(chosen, "a name must follow ", word);
            outputs[call->outputs.count++] = words[at];
        } else if (strncmp(word, "--output=", strlen("--output=")) == 0) {
            outputs[call->outputs.count++] = strchr(word, '=') + 1;
        } else if (take_option(chosen, count, words, &at, call) != PARSED_RUN) {
            return PARSED_WRONG;
        }
    }
    return PARSED_RUN;
}

const char *option_value(const invocation *call, const char *name) {
    return call->options ? imform_options_get(call->options, name) : NULL;
}

bool flag_is_set(const invocation *call, const char *name) {
    const char *value = option_value(call, name);
    return value && strcmp(value, "true") == 0;
}

static parse_outcome check_counts(const command *chosen, const invocation *call) {
    if (call->inputs.count < chosen->inputs.least)
        return wrong(chosen, "an input is missing", "");
    if (call->inputs.count > chosen->inputs.most)
        return wrong(chosen, "one argument too many: ", call->inputs.items[chosen->inputs.most]);
    if (call->outputs.count < chosen->outputs.least && !flag_is_set(call, "explain"))
        return wrong(chosen, "no output is named; add -o", "");
    if (call->outputs.count > chosen->outputs.most)
        return wrong(chosen, "one -o too many: ", call->outputs.items[chosen->outputs.most]);
    for (size_t i = 0; i < call->outputs.count; i++)
        if (!call->outputs.items[i][0])
            return wrong(chosen, "the name after -o is empty", "");
    return PARSED_RUN;
}

parse_outcome parse_arguments(const command *chosen, int count, char **words, const char **paths,
                              invocation *call) {
    if (asks_for_help(count, words))
        return PARSED_HELP;
    if (take_words(chosen, count, words, paths, call) != PARSED_RUN)
        return PARSED_WRONG;
    if (call->options && imform_options_load(call->options, NULL) != IMFORM_OK)
        return wrong_option(call);
    const char *new_preset = option_value(call, "save-preset");
    const bool only_saving = new_preset && call->inputs.count + call->outputs.count == 0;
    if (!only_saving && check_counts(chosen, call) != PARSED_RUN)
        return PARSED_WRONG;
    if (new_preset && !call->follows && imform_options_save(call->options, new_preset) != IMFORM_OK)
        return wrong_option(call);
    return only_saving ? PARSED_NOTHING_TO_DO : PARSED_RUN;
}
