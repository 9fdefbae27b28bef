/* The values of one job's options, as stages read them. */
#ifndef IMF_PIPELINE_CORE_OPTIONS_H
#define IMF_PIPELINE_CORE_OPTIONS_H

#include "imform/imform.h"
#include "pipeline/core/stage.h"
#include "pipeline/core/text.h"

typedef struct {
    const imf_param *param;
    char **texts;  /* as given, but a choice as its table spells it; several only if it repeats */
    size_t count;  /* 0 while it has its default */
    double number; /* of the last text or of the default, as imf_param_parse gives it */
    /* If it has data, a packed copy on the host that stands for the file; the text is "<name>". */
    imform_array array;
    bool from_preset;
} imf_option;

struct imform_options {
    const imf_job *job;
    imf_option *entries;
    size_t count;
    uint64_t revision; /* counts the changes */
    imf_text error;
};

/* NULL if the job is NULL or memory runs out. */
imform_options *imf_options_create(const imf_job *job);
/* NULL if the job has no such option. */
const imf_option *imf_option_find(const imform_options *options, const char *name);
imf_status imf_option_set(imform_options *options, const char *name, const char *value,
                          imf_error *error);
/* Copies an array, wherever it lies, to packed memory on the host. */
typedef imf_status imf_array_read_fn(const imform_array *array, void *packed, imf_error *error);
imf_status imf_option_set_array(imform_options *options, const char *name,
                                const imform_array *array, imf_array_read_fn *read_array,
                                imf_error *error);
/* Copies the options that are set in `from` and not yet in `options`, which are of the same job. */
imf_status imf_options_fill_in(imform_options *options, const imform_options *from,
                               imf_error *error);
/* Whether an option names this existing file as one to read. */
bool imf_options_read_file(const imform_options *options, const char *path);
/* An object of the options that are set, as a preset holds them; NULL if memory runs out. */
struct json_t *imf_options_given_json(const imform_options *options);
/* The same of the others that have a default. */
struct json_t *imf_options_defaults_json(const imform_options *options);
/* Keeps a failure's message for imform_options_error, and returns the public status. */
imform_status imf_options_outcome(imform_options *options, imf_status status,
                                  const imf_error *error);

/* These give the value set, or else the default. An option that the job lacks is never given and
 * reads as 0 or NULL, so that jobs can share code. */
bool imf_option_given(const imform_options *options, const char *name);
/* Whether it was given, and not by a preset, whose values yield to what was asked for outright. */
bool imf_option_given_outright(const imform_options *options, const char *name);
bool imf_option_flag(const imform_options *options, const char *name);
double imf_option_real(const imform_options *options, const char *name);
/* An integer, a size in bytes, or the position of a choice in its list. */
int64_t imf_option_integer(const imform_options *options, const char *name);
const char *imf_option_text(const imform_options *options, const char *name);
imform_paths imf_option_list(const imform_options *options, const char *name);
/* The array that a text from imf_option_text stands for; NULL if it is a file's name. */
const imform_array *imf_option_array(const imform_options *options, const char *text);

#endif
