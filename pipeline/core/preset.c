/* Presets: {"version": 1, "job": "raw", "options": {"demosaic": "fast", "neutral": true}}.
 * A plain object of options, as people write by hand, is read too. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/file_writer.h"
#include "io/number_text.h"
#include "io/path.h"
#include "io/text_file.h"
#include "pipeline/core/data.h"
#include "pipeline/core/json.h"
#include "pipeline/core/outputs.h"

enum { PRESET_VERSION = 1, PRESET_MAX_BYTES = 1 << 20 };

static imf_status parse_json(const char *text, json_t **root, imf_error *error) {
    json_error_t problem;
    *root = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
    if (!*root)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "is not valid JSON (line %d: %s); correct it, or make a new one with "
                        "--save-preset",
                        problem.line, problem.text);
    return IMF_OK;
}

static imf_status read_json(const char *path, json_t **root, imf_error *error) {
    char *text;
    IMF_TRY(imf_text_file_read(path, PRESET_MAX_BYTES, &text, error));
    const imf_status status = parse_json(text, root, error);
    free(text);
    return status;
}

static imf_status fail_unknown_name(imf_error *error) {
    char names[512] = "";
    for (const imf_data_file *file = imf_data_files; file->path; file++) {
        char name[64];
        const size_t used = strlen(names);
        if (sscanf(file->path, "presets/%63[^.]", name) == 1)
            snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", name);
    }
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "is neither a file nor a built-in preset; those are: %s", names);
}

/* A word with no dot or slash names a built-in preset, unless a file has that name. */
static imf_status read_preset(const char *name, json_t **root, imf_error *error) {
    struct stat file;
    if (strpbrk(name, "./") || (stat(name, &file) == 0 && !S_ISDIR(file.st_mode)))
        return read_json(name, root, error);
    const imf_data_file *built_in = imf_data_find("presets/%s.json", name);
    return built_in ? parse_json(built_in->bytes, root, error) : fail_unknown_name(error);
}

/* 0.2 stays 0.2 in reports and saved presets, and 16.0 is the choice 16. */
static imf_number_text as_written(double number) {
    const imf_number_text brief = imf_write_number(number, 15);
    double back;
    return imf_read_number(brief.text, &back) && back == number ? brief
                                                                : imf_write_number(number, 17);
}

static imf_status set_from_json(imform_options *options, const char *name, json_t *value,
                                imf_error *error) {
    if (json_is_string(value))
        return imf_option_set(options, name, json_string_value(value), error);
    if (json_is_real(value))
        return imf_option_set(options, name, as_written(json_real_value(value)).text, error);
    if (!json_is_boolean(value) && !json_is_integer(value))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "\"%s\" must be a string as on the command line, a number, true or false",
                        name);
    char text[64] = {0};
    json_dumpb(value, text, sizeof text - 1, JSON_ENCODE_ANY);
    return imf_option_set(options, name, text, error);
}

static imf_status take_option(imform_options *options, const char *name, json_t *value,
                              imf_error *error) {
    const imf_option *option = imf_option_find(options, name);
    if (option && option->param->not_in_presets)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "\"%s\" concerns a single run; give it on the command line", name);
    if (!option || option->param->type != IMF_PARAM_LIST || !json_is_array(value))
        return set_from_json(options, name, value, error);
    for (size_t i = 0; i < json_array_size(value); i++)
        IMF_TRY(set_from_json(options, name, json_array_get(value, i), error));
    return IMF_OK;
}

static imf_status take_options(imform_options *options, json_t *root, imf_error *error) {
    json_t *values = json_object_get(root, "options");
    const char *job = json_string_value(json_object_get(root, "job"));
    if (json_number_value(json_object_get(root, "version")) > PRESET_VERSION)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "was written by a newer imform; update this one");
    if (job && strcmp(job, options->job->name) != 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "is a preset for `imform %s`, not for `imform %s`",
                        job, options->job->name);
    values = values ? values : root;
    if (!json_is_object(values))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "must hold an object: {\"option\": \"value\"}");
    const char *name;
    json_t *value;
    json_object_foreach(root, name, value) {
        if (values != root && imf_option_find(options, name))
            return IMF_FAIL(error, IMF_ERROR_USAGE, "\"%s\" stands outside \"options\"; move it in",
                            name);
    }
    json_object_foreach(values, name, value) IMF_TRY(take_option(options, name, value, error));
    for (size_t i = 0; i < options->count; i++)
        options->entries[i].from_preset = options->entries[i].count > 0;
    return IMF_OK;
}

/* The whole preset is checked before any of it is taken. */
static imf_status load(imform_options *options, const char *name, imf_error *error) {
    json_t *root = NULL;
    imform_options *preset = imf_options_create(options->job);
    imf_status status = preset ? read_preset(name, &root, error) : IMF_FAIL_MEMORY(error);
    if (status == IMF_OK)
        status = take_options(preset, root, error);
    if (status == IMF_OK)
        status = imf_options_fill_in(options, preset, error);
    imform_options_destroy(preset);
    json_decref(root);
    return imf_about(name, status == IMF_ERROR_INPUT ? IMF_ERROR_USAGE : status, error);
}

imform_status imform_options_load(imform_options *options, const char *path) {
    imf_error error;
    const imform_paths presets =
        path ? (imform_paths){&path, 1} : imf_option_list(options, "preset");
    imf_status status = IMF_OK;
    for (size_t i = presets.count; i-- > 0 && status == IMF_OK;)
        status = load(options, presets.items[i], &error);
    return imf_options_outcome(options, status, &error);
}

static json_t *option_json(const imf_option *option) {
    if (option->param->type == IMF_PARAM_FLAG)
        return json_boolean(option->number != 0);
    if (option->param->type != IMF_PARAM_LIST)
        return imf_json_text(option->texts[0]);
    return imf_json_texts((const char *const *)option->texts, option->count);
}

json_t *imf_options_given_json(const imform_options *options) {
    json_t *values = json_object();
    for (size_t i = 0; i < options->count; i++) {
        const imf_option *option = &options->entries[i];
        if (option->count > 0 && !option->param->not_in_presets)
            imf_json_set(&values, option->param->name, option_json(option));
    }
    return values;
}

json_t *imf_options_defaults_json(const imform_options *options) {
    json_t *values = json_object();
    for (size_t i = 0; i < options->count; i++) {
        const imf_param *param = options->entries[i].param;
        if (options->entries[i].count == 0 && param->fallback && !param->not_in_presets)
            imf_json_set(&values, param->name, json_string(param->fallback));
    }
    return values;
}

static json_t *preset_json(const imform_options *options) {
    return json_pack("{s:i, s:s, s:o}", "version", PRESET_VERSION, "job", options->job->name,
                     "options", imf_options_given_json(options));
}

/* A report has options too. */
static bool is_saved_preset(const char *path) {
    imf_error unused;
    json_t *root = NULL;
    const bool is = read_json(path, &root, &unused) == IMF_OK && json_object_get(root, "options") &&
                    !json_object_get(root, "files");
    json_decref(root);
    return is;
}

static imf_status save(const imform_options *options, const char *path, imf_error *error) {
    for (size_t i = 0; i < options->count; i++)
        if (options->entries[i].array.data)
            return IMF_FAIL(error, IMF_ERROR_USAGE,
                            "a preset cannot hold the array in --%s; name a file instead",
                            options->entries[i].param->name);
    if (imf_path_exists(path) && !is_saved_preset(path))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "is already there and is not a saved preset; choose another name");
    if (imf_options_read_file(options, path))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "is an input, and is never replaced; choose another name");
    const bool replace = imf_option_flag(options, "overwrite");
    if (imf_path_exists(path) && !replace)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "is already there; use --overwrite, or choose another name");
    imf_text text = {0};
    imf_json_write(&text, preset_json(options));
    const imf_status status = text.failed
                                  ? IMF_FAIL_MEMORY(error)
                                  : imf_write_file(path, replace, text.data, text.length, error);
    imf_text_free(&text);
    return status;
}

imform_status imform_options_save(imform_options *options, const char *path) {
    imf_error error;
    const char *named = imf_option_text(options, "save-preset");
    imf_status status =
        imf_check_written_once(options, named && strcmp(named, path) == 0 ? named : path, &error);
    if (status == IMF_OK)
        status = imf_about(path, save(options, path, &error), &error);
    return imf_options_outcome(options, status, &error);
}
