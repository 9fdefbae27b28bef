#include "pipeline/raw/sinks/fingerprint.h"

#include <inttypes.h>
#include <isa-l/crc64.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "io/file_reader.h"
#include "io/file_writer.h"
#include "pipeline/core/view.h"
#include "pipeline/core/words.h"

#define MARK "imform fingerprint: "

enum {
    WHOLE_FILE_BYTES = 1 << 20,
    HEAD_BYTES = 64 << 10,
    PIECE_BYTES = 8 << 10,
    PIECES = 16,
    HASH_DIGITS = 16
};

static uint64_t hash_text(uint64_t hash, const char *text) {
    return crc64_ecma_refl(hash, (const uint8_t *)text, strlen(text) + 1);
}

static imf_status hash_range(const imf_file *file, uint64_t offset, uint64_t size, uint64_t *hash,
                             imf_error *error) {
    uint8_t bytes[HEAD_BYTES];
    for (uint64_t done = 0; done < size; done += sizeof bytes) {
        const size_t count = IMF_MIN(size - done, sizeof bytes);
        IMF_TRY(imf_file_read(file, offset + done, bytes, count, error));
        *hash = crc64_ecma_refl(*hash, bytes, count);
    }
    return IMF_OK;
}

/* Reading all of a large file would take as long as developing it on a GPU. Its head holds the
 * time of the capture, and any piece of its samples holds noise that no other exposure has. */
static imf_status hash_open_file(const imf_file *file, uint64_t *hash, imf_error *error) {
    *hash = file->size;
    if (file->size <= WHOLE_FILE_BYTES)
        return hash_range(file, 0, file->size, hash, error);
    IMF_TRY(hash_range(file, 0, HEAD_BYTES, hash, error));
    for (uint64_t piece = 1; piece <= PIECES; piece++)
        IMF_TRY(hash_range(file, (file->size - PIECE_BYTES) * piece / PIECES, PIECE_BYTES, hash,
                           error));
    return IMF_OK;
}

static imf_status hash_file(const char *path, uint64_t *hash, imf_error *error) {
    imf_file file;
    IMF_TRY(imf_file_open(&file, path, error));
    const imf_status status = hash_open_file(&file, hash, error);
    imf_file_close(&file);
    return status;
}

static bool is_listed(const imf_param *params, const imf_param *param) {
    while (params->name && params != param)
        params++;
    return params->name;
}

/* The encode stage's options count as they were resolved, and so not here. */
static bool changes_picture(const imf_job *job, const imf_param *param) {
    for (const imf_param_group *const *group = job->groups; *group; group++)
        if (strcmp((*group)->name, "running") == 0 && is_listed((*group)->params, param))
            return false;
    return !param->not_in_presets && !is_listed(imf_stage_encode.params, param) &&
           imf_word_index("decoder|decode-timeout", param->name) < 0;
}

/* Numbers count by their values, and a file by its contents, so that it may be moved. */
static uint64_t hash_value(uint64_t hash, const imf_param *param, const char *text) {
    double numbers[16];
    uint64_t contents;
    imf_error unused; /* The stage that reads a file says what is wrong with it. */
    if (param->type == IMF_PARAM_FILE && hash_file(text, &contents, &unused) == IMF_OK)
        return crc64_ecma_refl(hash, (const uint8_t *)&contents, sizeof contents);
    const int count = param->type == IMF_PARAM_FLAG
                          ? imf_param_parse(param, text, numbers, &unused) == IMF_OK
                          : imf_parse_numbers(text, ',', numbers, IMF_COUNT(numbers));
    return count > 0 ? crc64_ecma_refl(hash, (const uint8_t *)numbers, count * sizeof *numbers)
                     : hash_text(hash, text);
}

static bool has_default(const imf_option *option) {
    const imf_param *param = option->param;
    const char *fallback = param->type == IMF_PARAM_FLAG ? "false" : param->fallback;
    return fallback && hash_value(0, param, option->texts[0]) == hash_value(0, param, fallback);
}

static uint64_t hash_option(const imf_option *option) {
    uint64_t hash = hash_text(0, option->param->name);
    for (size_t i = 0; i < option->count; i++)
        hash = hash_value(hash, option->param, option->texts[i]);
    return hash;
}

/* A sum does not depend on the options' order, or on options that later versions add. */
void imf_fingerprint_options(const imform_options *options, imf_output_kind *kind) {
    const int quality = kind->sink == &imf_sink_jpeg ? kind->encoding.quality : 0;
    const uint8_t resolved[] = {kind->type, kind->metadata, quality};
    kind->options_hash = crc64_ecma_refl(0, resolved, sizeof resolved);
    /* Under --neutral, naming a default brings back what --neutral took away. */
    const bool neutral = imf_option_flag(options, "neutral");
    for (size_t i = 0; i < options->count; i++) {
        const imf_option *option = &options->entries[i];
        if (option->count > 0 && changes_picture(options->job, option->param) &&
            (neutral || !has_default(option)))
            kind->options_hash += hash_option(option);
    }
}

imf_status imf_fingerprint_make(const imf_frame_source *source, const imf_output_kind *kind,
                                imf_fingerprint *fingerprint, imf_error *error) {
    uint64_t hash;
    const imf_file bytes = source->array ? imf_view_file(source->array) : (imf_file){0};
    IMF_TRY(source->array ? hash_open_file(&bytes, &hash, error)
                          : hash_file(source->path, &hash, error));
    hash += (uint64_t)IMF_MAX(source->frame, 0);
    snprintf(fingerprint->text, sizeof fingerprint->text, MARK "%016" PRIx64 "-%016" PRIx64, hash,
             kind->options_hash);
    return IMF_OK;
}

static bool search_range(const imf_file *file, uint64_t offset, size_t size,
                         imf_fingerprint *found) {
    const size_t length = strlen(MARK) + 2 * HASH_DIGITS + 1;
    uint8_t *bytes;
    imf_error unused;
    if (imf_file_load(file, offset, size, &bytes, &unused) != IMF_OK)
        return false;
    const uint8_t *mark = memmem(bytes, size, MARK, strlen(MARK));
    const bool whole = mark && length <= size - (size_t)(mark - bytes);
    if (whole)
        memcpy(found->text, mark, length);
    free(bytes);
    return whole;
}

/* The text stands among a picture's metadata, which is at its start or, in a TIFF, at its end. A
 * search also finds it after another program has rearranged the metadata. */
static bool read_fingerprint(const char *picture, imf_fingerprint *found) {
    static const size_t reaches[] = {16 << 10, 1 << 20};
    imf_file file;
    imf_error unused;
    if (imf_file_open(&file, picture, &unused) != IMF_OK)
        return false;
    bool any = false;
    for (size_t i = 0; i < IMF_COUNT(reaches) && !any; i++) {
        const size_t size = IMF_MIN(reaches[i], file.size);
        any = search_range(&file, 0, size, found) ||
              search_range(&file, file.size - size, size, found);
    }
    imf_file_close(&file);
    return any;
}

/* A power cut can leave an empty file under a picture's name. */
static imf_status check_unmarked(const char *picture, const imf_output_kind *kind,
                                 const imf_warnings *warnings, imf_error *error) {
    struct stat facts;
    IMF_TRY(imf_about(picture, imf_writer_check_kind(picture, error), error));
    if (stat(picture, &facts) != 0 || facts.st_size == 0)
        imf_warn(warnings, "%s is empty, and is kept; --overwrite replaces it", picture);
    else if (kind->sink == &imf_sink_rgb)
        imf_warn(warnings, "it is skipped, but the .rgb file of its name cannot tell whether it "
                           "was made from another; choose another folder, or give --overwrite");
    return IMF_OK;
}

imf_status imf_fingerprint_check(imf_task *task, const imf_frame_source *source,
                                 const char *picture, const imf_output_kind *kind,
                                 imf_error *error) {
    imf_fingerprint found = {{0}}, wanted;
    const imf_warnings warnings = imf_task_warnings(task);
    if (!read_fingerprint(picture, &found))
        return check_unmarked(picture, kind, &warnings, error);
    IMF_TRY(imf_fingerprint_make(source, kind, &wanted, error));
    if (strncmp(found.text, wanted.text, strlen(MARK) + HASH_DIGITS) != 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is not developed, since %s was made from another file; choose another "
                        "output folder or --name, or replace that picture with --overwrite",
                        picture);
    if (strcmp(found.text, wanted.text) != 0)
        imf_warn(&warnings, "%s was made with other options, and is kept; --overwrite replaces it",
                 picture);
    return IMF_OK;
}
