#include "pipeline/raw/batch/name_template.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "io/path.h"
#include "pipeline/core/param.h"
#include "pipeline/core/words.h"
#include "pipeline/raw/sinks/encode.h"

#define FIELDS "name|seq|frame|camera|date|time|year|month|day"
enum { NAME, SEQUENCE, FRAME, CAMERA, DATE, TIME, YEAR, MONTH, DAY };

typedef struct {
    int kind;   /* -1 if there is no such field */
    int digits; /* the fewest, of a number */
    char word[16];
    const char *end;
} field;

/* `text` starts with a brace, as in "{date}" or "{seq:3}". */
static field read_field(const char *text) {
    field found = {-1, 0, "", text + 1 + strcspn(text + 1, ":}")};
    snprintf(found.word, sizeof found.word, "%.*s", (int)(found.end - text - 1), text + 1);
    const int kind = imf_word_index(FIELDS, found.word);
    found.digits = kind == FRAME ? 6 : 4;
    if ((kind == SEQUENCE || kind == FRAME) && found.end[0] == ':' && found.end[1] >= '1' &&
        found.end[1] <= '9') {
        found.digits = found.end[1] - '0';
        found.end += 2;
    }
    if (*found.end == '}')
        found.kind = kind, found.end++;
    return found;
}

/* The bit of each kind of field that a checked template holds. */
static unsigned kinds_in(const char *pattern) {
    unsigned kinds = 0;
    for (const char *brace = strchr(pattern, '{'); brace; brace = strchr(brace + 1, '{'))
        kinds |= 1U << IMF_MAX(read_field(brace).kind, 0);
    return kinds;
}

static imf_status check_folders(const char *pattern, imf_error *error) {
    for (const char *part = pattern;; part += strcspn(part, "/") + 1) {
        const size_t length = strcspn(part, "/");
        if (strspn(part, ".") == length)
            return IMF_FAIL(error, IMF_ERROR_USAGE,
                            "expected a name inside the output folder, such as {date}/{name}");
        if (!part[length])
            return IMF_OK;
    }
}

imf_status imf_check_name_template(const char *pattern, imf_error *error) {
    for (const char *brace = strpbrk(pattern, "{}"); brace;) {
        const field found = *brace == '{' ? read_field(brace) : (field){-1};
        if (found.kind < 0 && *brace == '{' && imf_word_index(FIELDS, found.word) < 0)
            return imf_fail_choice(FIELDS, found.word, error);
        if (found.kind < 0)
            return IMF_FAIL(error, IMF_ERROR_USAGE, "expected fields such as {date} or {seq:3}");
        brace = strpbrk(found.end, "{}");
    }
    if (imf_names_picture(pattern))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "leave the extension out, and give --format");
    return check_folders(pattern, error);
}

bool imf_name_template_reads_capture(const char *pattern) {
    return kinds_in(pattern) >> CAMERA != 0;
}

imf_capture_label imf_capture_label_of(const imf_capture *capture) {
    imf_capture_label label;
    snprintf(label.time, sizeof label.time, "%s", capture->time);
    snprintf(label.make, sizeof label.make, "%s", capture->make);
    snprintf(label.model, sizeof label.model, "%s", capture->model);
    return label;
}

/* A file's own text keeps only letters, digits and a few signs, which every file system takes. */
static void add_harmless(imf_text *name, const char *text) {
    for (; *text; text++) {
        const bool letter = (*text | 32) >= 'a' && (*text | 32) <= 'z';
        imf_text_add(name, "%c", letter || strchr("0123456789-+", *text) ? *text : '_');
    }
}

/* Many models' names already start with the first word of their maker's. */
static void add_camera(imf_text *name, const imf_capture_label *capture) {
    const size_t word = strcspn(capture->make, " ");
    char camera[sizeof capture->make + sizeof capture->model];
    const bool repeats = strncasecmp(capture->make, capture->model, word) == 0;
    snprintf(camera, sizeof camera, "%.*s%s%s", repeats ? 0 : (int)word, capture->make,
             repeats || !capture->model[0] ? "" : " ", capture->model);
    add_harmless(name, camera[0] ? camera : "unknown");
}

/* A letter stands for a place in "YYYY:MM:DD HH:MM:SS", counted from 'a'. */
static void add_time(imf_text *name, int kind, const char *time) {
    static const char *const layouts[] = {"abcd-fg-ij", "lmoprs", "abcd", "fg", "ij"};
    bool recorded = strlen(time) == 19 && time[0] != '0';
    for (const char *place = "abcdfgijlmoprs"; *place && recorded; place++)
        recorded = time[*place - 'a'] >= '0' && time[*place - 'a'] <= '9';
    if (!recorded)
        imf_text_add(name, "undated");
    for (const char *place = layouts[kind - DATE]; *place && recorded; place++)
        imf_text_add(name, "%c", *place == '-' ? '-' : time[*place - 'a']);
}

/* The stem of "...dng" would lead upward. */
static void add_stem(imf_text *name, const char *source) {
    const char *stem = imf_path_name(source), *extension = imf_path_extension(stem);
    const int length = (int)(extension - stem) - (extension[0] != 0);
    imf_text_add(name, "%s%.*s", (int)strspn(stem, ".") >= length ? "_" : "", length, stem);
}

static void add_field(imf_text *name, field found, const imf_name_facts *facts) {
    if (found.kind == NAME)
        add_stem(name, facts->source);
    else if (found.kind == SEQUENCE)
        imf_text_add(name, "%0*zu", found.digits, facts->sequence);
    else if (found.kind == FRAME)
        imf_text_add(name, "%0*" PRId64, found.digits, facts->frame);
    else if (found.kind == CAMERA)
        add_camera(name, facts->capture);
    else if (found.kind >= DATE)
        add_time(name, found.kind, facts->capture->time);
}

void imf_name_template_fill(const char *pattern, const imf_name_facts *facts, imf_text *name) {
    for (const char *next = pattern; *next;) {
        const size_t plain = strcspn(next, "{");
        imf_text_add(name, "%.*s", (int)plain, next);
        if (!next[plain])
            break;
        const field found = read_field(next + plain);
        add_field(name, found, facts);
        next = found.end;
    }
    if (facts->one_of_several && !(kinds_in(pattern) & (1U << SEQUENCE | 1U << FRAME)))
        imf_text_add(name, "-%06" PRId64, facts->frame);
}
