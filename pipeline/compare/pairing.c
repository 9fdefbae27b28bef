#include "pipeline/compare/pairing.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "io/path.h"

#define EXTENSIONS "png|tif|tiff|jpg|jpeg|pgm|ppm|pnm|npy"
/* Records, reports and notes, which nobody expects to be compared. */
#define TEXTS "json|html|txt|md|log|xmp|xml"

/* A directory, and those that led to it. */
typedef struct trail {
    const char *path;
    const struct trail *parent;
} trail;

static bool leads_back(const trail *directory, const char *path) {
    for (; directory; directory = directory->parent)
        if (imf_path_same_file(directory->path, path))
            return true;
    return false;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static imf_status list(const trail *directory, bool recursive, imf_strings *files,
                       imf_strings *passed_over, imf_error *error) {
    struct dirent **entries;
    const int count = scandir(directory->path, &entries, is_visible, alphasort);
    if (count < 0 && errno == ENOMEM)
        return IMF_FAIL_MEMORY(error);
    if (count < 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "%s: cannot be listed (%s); check its permissions",
                        directory->path, strerror(errno));
    imf_status status = IMF_OK;
    for (int i = 0; i < count && status == IMF_OK; i++) {
        imf_text path = {0};
        imf_text_add(&path, "%s%s%s", directory->path, imf_separator_after(directory->path),
                     entries[i]->d_name);
        const bool is_directory = !path.failed && imf_path_is_directory(path.data);
        if (path.failed) {
            status = IMF_FAIL_MEMORY(error);
        } else if (is_directory && recursive) {
            if (!leads_back(directory, path.data))
                status = list(&(trail){path.data, directory}, true, files, passed_over, error);
        } else if (is_directory || !imf_path_has_extension(path.data, TEXTS)) {
            const bool wanted = !is_directory && imf_path_has_extension(path.data, EXTENSIONS);
            if (!imf_strings_add(wanted ? files : passed_over, path.data))
                status = IMF_FAIL_MEMORY(error);
        }
        imf_text_free(&path);
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return status;
}

static int by_name(const void *first, const void *second) {
    const imf_file_pair *p = first, *q = second;
    const int order = strcmp(p->name, q->name);
    return order != 0 ? order : !p->a - !q->a;
}

static int compare_stems(const imf_file_pair *p, const imf_file_pair *q) {
    const size_t p_length = (size_t)(imf_path_extension(p->name) - p->name);
    const size_t q_length = (size_t)(imf_path_extension(q->name) - q->name);
    const int order = strncmp(p->name, q->name, IMF_MIN(p_length, q_length));
    return order != 0 ? order : (p_length > q_length) - (p_length < q_length);
}

static int by_stem(const void *first, const void *second) {
    const int order = compare_stems(first, second);
    return order != 0 ? order : by_name(first, second);
}

/* Among files of one stem, moves each of B's to the first of A's that is still alone. */
static void join(imf_file_pair *files, size_t count, bool same_name_only) {
    for (imf_file_pair *p = files; p < files + count; p++)
        for (imf_file_pair *q = files; q < files + count && p->a && !p->b; q++)
            if (!q->a && q->b && (!same_name_only || strcmp(p->name, q->name) == 0)) {
                p->b = q->b;
                q->b = NULL;
            }
}

static void pair_up(imf_pairing *pairing) {
    imf_file_pair *pairs = pairing->pairs;
    qsort(pairs, pairing->count, sizeof *pairs, by_stem);
    for (size_t first = 0, end = 0; first < pairing->count; first = end) {
        while (end < pairing->count && compare_stems(&pairs[first], &pairs[end]) == 0)
            end++;
        join(pairs + first, end - first, true);
        join(pairs + first, end - first, false);
    }
    size_t kept = 0;
    for (size_t i = 0; i < pairing->count; i++)
        if (pairs[i].a || pairs[i].b)
            pairs[kept++] = pairs[i];
    pairing->count = kept;
    qsort(pairs, kept, sizeof *pairs, by_name);
}

imf_status imf_pairing_make(imf_pairing *pairing, const char *a, const char *b, bool recursive,
                            imf_error *error) {
    *pairing = (imf_pairing){0};
    const char *const roots[2] = {a, b};
    for (int side = 0; side < 2; side++)
        IMF_TRY(list(&(trail){roots[side]}, recursive, &pairing->files[side], &pairing->passed_over,
                     error));
    const size_t count = pairing->files[0].count + pairing->files[1].count;
    if (count == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "%s and %s hold no pictures and no .npy files%s", a,
                        b, recursive ? "" : "; --recursive looks in their subdirectories");
    pairing->pairs = calloc(count, sizeof *pairing->pairs);
    if (!pairing->pairs)
        return IMF_FAIL_MEMORY(error);
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < pairing->files[side].count; i++) {
            const char *path = pairing->files[side].items[i];
            const char *name =
                path + strlen(roots[side]) + strlen(imf_separator_after(roots[side]));
            pairing->pairs[pairing->count++] =
                (imf_file_pair){side ? NULL : path, side ? path : NULL, name};
        }
    pair_up(pairing);
    return IMF_OK;
}

void imf_pairing_free(imf_pairing *pairing) {
    imf_strings_free(&pairing->files[0]);
    imf_strings_free(&pairing->files[1]);
    imf_strings_free(&pairing->passed_over);
    free(pairing->pairs);
}
