#include "pipeline/core/options.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/path.h"
#include "pipeline/core/jobs.h"
#include "pipeline/core/view.h"
#include "pipeline/core/words.h"

/* Steps `*index` over a table. Returns the parameter that it lands on, if it is in this table. */
static const imf_param *step_over(const imf_param *table, size_t *index) {
    for (; table && table->name; table++)
        if ((*index)-- == 0)
            return table;
    return NULL;
}

/* A job's parameters are those of its stages and then those of its groups. */
static const imf_param *param_at(const imf_job *job, size_t index, const char **group) {
    const imf_param *param = NULL;
    for (const imf_stage *const *stage = job->stages; *stage && !param; stage++) {
        param = step_over((*stage)->params, &index);
        *group = (*stage)->name;
    }
    for (const imf_param_group *const *next = job->groups; *next && !param; next++) {
        param = step_over((*next)->params, &index);
        *group = (*next)->name;
    }
    return param;
}

bool imform_option_at(imform_job job, size_t index, imform_option *option) {
    const char *group = NULL;
    const imf_param *param = imf_job_of(job) ? param_at(imf_job_of(job), index, &group) : NULL;
    if (param)
        *option = (imform_option){param->name, group, param->value, param->fallback, param->help};
    return param != NULL;
}

static void forget_texts(imf_option *option) {
    for (; option->count > 0; option->count--)
        free(option->texts[option->count - 1]);
    free(option->array.data);
    option->array = (imform_array){0};
}

static void reset(imf_option *option) {
    forget_texts(option);
    option->from_preset = false;
    option->number = 0;
    imf_error unused; /* a test checks that every default parses */
    if (option->param->fallback)
        (void)imf_param_parse(option->param, option->param->fallback, &option->number, &unused);
}

imform_options *imf_options_create(const imf_job *job) {
    const char *group;
    size_t count = 0;
    while (job && param_at(job, count, &group))
        count++;
    imform_options *options = malloc(sizeof *options);
    imf_option *entries = calloc(count + 1, sizeof *entries);
    if (!job || !options || !entries) {
        free(options);
        free(entries);
        return NULL;
    }
    *options = (imform_options){.job = job, .entries = entries, .count = count};
    for (size_t i = 0; i < count; i++) {
        entries[i].param = param_at(job, i, &group);
        if (entries[i].param)
            reset(&entries[i]);
    }
    return options;
}

imform_options *imform_options_create(imform_job job) {
    return imf_options_create(imf_job_of(job));
}

void imform_options_destroy(imform_options *options) {
    if (!options)
        return;
    for (size_t i = 0; i < options->count; i++) {
        forget_texts(&options->entries[i]);
        free(options->entries[i].texts);
    }
    imf_text_free(&options->error);
    free(options->entries);
    free(options);
}

static imf_option *find(const imform_options *options, const char *name) {
    for (size_t i = 0; i < options->count; i++)
        if (strcmp(options->entries[i].param->name, name) == 0)
            return &options->entries[i];
    return NULL;
}

const imf_option *imf_option_find(const imform_options *options, const char *name) {
    return find(options, name);
}

static imf_status fail_unknown(const imform_options *options, const char *name, imf_error *error) {
    imf_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < options->count; i++)
        imf_suggest_from(&suggestion, options->entries[i].param->name);
    if (suggestion.best[0])
        return IMF_FAIL(error, IMF_ERROR_USAGE, "unknown option --%s; did you mean --%s?", name,
                        suggestion.best);
    return IMF_FAIL(error, IMF_ERROR_USAGE, "unknown option --%s; `imform %s --help` lists them",
                    name, options->job->name);
}

static imf_status store(imform_options *options, imf_option *option, const char *text,
                        double number, imf_error *error) {
    char **texts = realloc(option->texts, (option->count + 1) * sizeof *texts);
    if (!texts)
        return IMF_FAIL_MEMORY(error);
    option->texts = texts;
    char *copy = strdup(text);
    if (!copy)
        return IMF_FAIL_MEMORY(error);
    if (!imf_param_repeats(option->param))
        forget_texts(option);
    option->from_preset = false;
    texts[option->count++] = copy;
    option->number = number;
    options->revision++;
    return IMF_OK;
}

imf_status imf_option_set(imform_options *options, const char *name, const char *value,
                          imf_error *error) {
    imf_option *option = find(options, name);
    if (!option)
        return fail_unknown(options, name, error);
    if (!value && option->param->type != IMF_PARAM_FLAG)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "--%s needs a value: %s", name,
                        option->param->value);
    value = value ? value : "true";
    double number;
    IMF_TRY(imf_param_parse(option->param, value, &number, error));
    if (option->param->type != IMF_PARAM_CHOICE)
        return store(options, option, value, number, error);
    const char *choice = option->param->value;
    for (int skipped = 0; skipped < (int)number; skipped++)
        choice += strcspn(choice, "|") + 1;
    char word[64];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(choice, "|"), choice);
    return store(options, option, word, number, error);
}

imform_status imform_options_unset(imform_options *options, const char *name) {
    imf_error error;
    imf_option *option = find(options, name);
    if (!option)
        return imf_options_outcome(options, fail_unknown(options, name, &error), &error);
    reset(option);
    for (size_t i = 0; i < options->count && strcmp(name, "preset") == 0; i++)
        if (options->entries[i].from_preset)
            reset(&options->entries[i]);
    options->revision++;
    return imf_options_outcome(options, IMF_OK, &error);
}

static imf_status copy_option(imform_options *options, imf_option *option, const imf_option *from,
                              imf_error *error) {
    for (size_t i = 0; i < from->count; i++)
        IMF_TRY(store(options, option, from->texts[i], from->number, error));
    option->from_preset = from->from_preset;
    if (!from->array.data)
        return IMF_OK;
    const size_t bytes = imf_view_bytes(&from->array);
    option->array = imf_view_packed_at(&from->array, imf_host_alloc(bytes, 1));
    if (!option->array.data)
        return IMF_FAIL_MEMORY(error);
    memcpy(option->array.data, from->array.data, bytes);
    return IMF_OK;
}

imf_status imf_options_fill_in(imform_options *options, const imform_options *from,
                               imf_error *error) {
    for (size_t i = 0; i < options->count; i++) {
        imf_option *option = &options->entries[i];
        if (option->count == 0 &&
            copy_option(options, option, &from->entries[i], error) != IMF_OK) {
            reset(option);
            return IMF_ERROR_MEMORY;
        }
    }
    return IMF_OK;
}

imform_status imform_options_inherit(imform_options *options, const imform_options *from) {
    imf_error error;
    const imf_status status =
        options->job == from->job
            ? imf_options_fill_in(options, from, &error)
            : IMF_FAIL(&error, IMF_ERROR_USAGE, "the options were created for different jobs");
    return imf_options_outcome(options, status, &error);
}

bool imf_options_read_file(const imform_options *options, const char *path) {
    for (size_t i = 0; i < options->count; i++) {
        const imf_option *option = &options->entries[i];
        for (size_t j = 0; option->param->type == IMF_PARAM_FILE && j < option->count; j++)
            if (imf_path_same_file(path, option->texts[j]))
                return true;
    }
    return false;
}

imf_status imf_option_set_array(imform_options *options, const char *name,
                                const imform_array *array, imf_array_read_fn *read_array,
                                imf_error *error) {
    imf_option *option = find(options, name);
    if (!option)
        return fail_unknown(options, name, error);
    if (option->param->type != IMF_PARAM_FILE || option->param->not_in_presets)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "--%s takes no array; give it %s", name,
                        option->param->value ? option->param->value : "true or false");
    char label[64];
    snprintf(label, sizeof label, "<%s>", name);
    IMF_TRY(imf_about(label, imf_view_check(array, error), error));
    const imform_array copy = imf_view_packed_at(array, imf_host_alloc(imf_view_bytes(array), 1));
    imf_status status = copy.data ? read_array(array, copy.data, error) : IMF_FAIL_MEMORY(error);
    if (status == IMF_OK)
        status = store(options, option, label, 0, error);
    if (status == IMF_OK)
        option->array = copy;
    else
        free(copy.data);
    return imf_about(label, status, error);
}

imform_status imf_options_outcome(imform_options *options, imf_status status,
                                  const imf_error *error) {
    imf_text_free(&options->error);
    if (status != IMF_OK)
        imf_text_add_printable(&options->error, error->message);
    return (imform_status)status;
}

imform_status imform_options_set(imform_options *options, const char *name, const char *value) {
    imf_error error;
    return imf_options_outcome(options, imf_option_set(options, name, value, &error), &error);
}

const char *imform_options_error(const imform_options *options) {
    return options->error.failed ? "out of memory" : imf_text_string(&options->error);
}

const char *imform_options_get(const imform_options *options, const char *name) {
    const imf_option *option = find(options, name);
    if (!option)
        return NULL;
    if (option->param->type == IMF_PARAM_FLAG)
        return option->number != 0 ? "true" : "false";
    return option->count ? option->texts[option->count - 1] : option->param->fallback;
}

bool imf_option_given(const imform_options *options, const char *name) {
    return imf_option_list(options, name).count > 0;
}

bool imf_option_given_outright(const imform_options *options, const char *name) {
    const imf_option *option = find(options, name);
    return option && imf_option_given(options, name) && !option->from_preset;
}

bool imf_option_flag(const imform_options *options, const char *name) {
    return imf_option_real(options, name) != 0;
}

double imf_option_real(const imform_options *options, const char *name) {
    const imf_option *option = find(options, name);
    return option ? option->number : 0;
}

int64_t imf_option_integer(const imform_options *options, const char *name) {
    return (int64_t)imf_option_real(options, name);
}

const char *imf_option_text(const imform_options *options, const char *name) {
    return imform_options_get(options, name);
}

imform_paths imf_option_list(const imform_options *options, const char *name) {
    const imf_option *option = find(options, name);
    return option ? (imform_paths){(const char *const *)option->texts, option->count}
                  : (imform_paths){0};
}

const imform_array *imf_option_array(const imform_options *options, const char *text) {
    for (size_t i = 0; i < options->count; i++) {
        const imf_option *option = &options->entries[i];
        if (option->array.data && option->texts[0] == text) /* a file might have the same name */
            return &option->array;
    }
    return NULL;
}
