#include "pipeline/raw/batch/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/path.h"
#include "pipeline/raw/batch/frames.h"

static const imf_param params[] = {
    {"recursive", IMF_PARAM_FLAG,
     .help = "Look in subdirectories too, and mirror them in the output directory."},
    {"frames", IMF_PARAM_TEXT, "all|A:B", .check = imf_check_frame_range, .not_in_presets = true,
     .help = "Develop all frames of a dump, a TIFF stack or a DNG, or frames A to B-1, counted "
             "from 0. Either end may be left out. By default the first, or all with --format rgb."},
    {"name", IMF_PARAM_TEXT, "TEMPLATE", .check = imf_check_name_template,
     .help = "What pictures in the output directory are called, as in {date}/{time}-{name}. The "
             "fields are {name}, {date}, {time}, {year}, {month}, {day}, {camera}, {seq} and "
             "{frame}; {seq:3} has three digits."},
    {0},
};
const imf_param_group imf_params_finding = {"running", params};

/* With those that cannot be developed, so that they fail by name and are not passed over. */
#define CAMERA_EXTENSIONS                                                                          \
    "3fr|ari|arq|arw|bay|bmq|braw|cap|cine|cr2|cr3|crm|crw|cs1|dc2|dcr|dcs|dng|drf|eip|erf|fff|"   \
    "gpr|iiq|k25|kc2|kdc|lfp|lfr|mcraw|mdc|mef|mlv|mos|mrw|nef|nev|nrw|orf|ori|pef|ptx|pxn|qtk|"   \
    "r3d|raf|raw|rdc|rw2|rwl|rwz|sr2|srf|srw|sti|x3f|x3i"
#define MOSAIC_EXTENSIONS "pgm|png|tif|tiff"
#define DUMP_EXTENSIONS "bayer|bin|dat|data|dump|mipi|mipi10|mipi12|raw8|raw10|raw12|raw14|raw16"

typedef struct {
    imf_run *run;
    imf_input_files *found;
    imf_input_files directories,
        links;    /* still to be listed; links only when no directory is left */
    void *listed; /* a tree of identities */
    imf_file_identity output;
    bool recursive, takes_mosaics, takes_dumps;
    size_t not_entered; /* subdirectories, without --recursive */
} search;

int imf_compare_identities(const void *a, const void *b) {
    return memcmp(a, b, sizeof(imf_file_identity));
}

imf_file_identity imf_identity_of(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 ? (imf_file_identity){facts.st_dev, facts.st_ino}
                                   : (imf_file_identity){0};
}

static void free_source(imf_input_file *source) {
    free(source->path);
    free(source->problem);
    free(source->stem);
    free(source->output);
}

void imf_input_files_free(imf_input_files *found) {
    for (size_t i = 0; i < found->count; i++)
        free_source(&found->items[i]);
    free(found->items);
    *found = (imf_input_files){0};
}

imf_status imf_input_files_add(imf_input_files *list, const imf_input_file *source,
                               imf_error *error) {
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 16;
        imf_input_file *items = reallocarray(list->items, capacity, sizeof *items);
        if (!items)
            return IMF_FAIL_MEMORY(error);
        list->items = items;
        list->capacity = capacity;
    }
    imf_input_file *copy = &list->items[list->count++];
    *copy = *source;
    copy->path = strdup(source->path);
    copy->problem = source->problem ? strdup(source->problem) : NULL;
    copy->stem = source->stem ? strdup(source->stem) : NULL;
    copy->output = NULL;
    return copy->path && (copy->problem || !source->problem) && (copy->stem || !source->stem)
               ? IMF_OK
               : IMF_FAIL_MEMORY(error);
}

static imf_status add_problem(search *state, imf_input_file source, imf_error *problem,
                              imf_error *error) {
    source.problem = problem->message;
    return imf_input_files_add(state->found, &source, error);
}

/* Fills in the identity and size, and tells whether it is a directory. */
static bool examine(imf_input_file *source) {
    struct stat facts;
    if (stat(source->path, &facts) != 0)
        return false;
    source->identity = (imf_file_identity){facts.st_dev, facts.st_ino};
    source->size = (uint64_t)facts.st_size;
    return S_ISDIR(facts.st_mode);
}

static bool is_raw_name(const search *state, const char *name) {
    if (strncmp(name, "._", 2) == 0) /* macOS keeps a file's attributes under such a name */
        return false;
    return imf_path_has_extension(name, CAMERA_EXTENSIONS) ||
           (state->takes_mosaics && imf_path_has_extension(name, MOSAIC_EXTENSIONS)) ||
           (state->takes_dumps && imf_path_has_extension(name, DUMP_EXTENSIONS));
}

static imf_status take_entry(search *state, imf_input_file *entry, imf_error *error) {
    if (!examine(entry)) {
        if (is_raw_name(state, imf_path_name(entry->path)))
            return imf_input_files_add(state->found, entry, error);
        state->found->passed_over++;
        return IMF_OK;
    }
    if (imf_compare_identities(&entry->identity, &state->output) == 0)
        return IMF_OK;
    if (!state->recursive) {
        state->not_entered++;
        return IMF_OK;
    }
    struct stat facts;
    const bool link = lstat(entry->path, &facts) == 0 && S_ISLNK(facts.st_mode);
    return imf_input_files_add(link ? &state->links : &state->directories, entry, error);
}

static imf_status take_name(search *state, const imf_input_file *directory, const char *name,
                            imf_error *error) {
    imf_input_file entry = {.mirrored = directory->mirrored};
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return IMF_OK;
    if (asprintf(&entry.path, "%s%s%s", directory->path, imf_separator_after(directory->path),
                 name) < 0)
        return IMF_FAIL_MEMORY(error);
    const imf_status status = take_entry(state, &entry, error);
    free(entry.path);
    return status;
}

static int by_falling_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*b)->d_name, (*a)->d_name);
}

/* Only one directory is open at a time, however deep the tree. */
static imf_status list_directory(search *state, const imf_input_file *directory, imf_error *error) {
    struct dirent **entries;
    const int count = scandir(directory->path, &entries, NULL, by_falling_name);
    if (count < 0 && errno == ENOMEM)
        return IMF_FAIL_MEMORY(error);
    if (count < 0) {
        imf_error problem;
        imf_error_set(&problem, "cannot be listed (%s); check its permissions", strerror(errno));
        return add_problem(state, *directory, &problem, error);
    }
    imf_status status = IMF_OK;
    for (int i = 0; i < count; i++) {
        if (status == IMF_OK)
            status = take_name(state, directory, entries[i]->d_name, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}

/* A directory that links lead to again is listed only once, which also ends loops. */
static imf_status list_once(search *state, const imf_input_file *directory, imf_error *error) {
    if (tfind(&directory->identity, &state->listed, imf_compare_identities))
        return IMF_OK;
    imf_file_identity *identity = malloc(sizeof *identity);
    if (identity)
        *identity = directory->identity;
    if (!identity || !tsearch(identity, &state->listed, imf_compare_identities)) {
        free(identity);
        return IMF_FAIL_MEMORY(error);
    }
    return list_directory(state, directory, error);
}

static imf_status walk(search *state, const imf_input_file *top, imf_error *error) {
    imf_status status = list_once(state, top, error);
    while (status == IMF_OK && state->directories.count + state->links.count > 0) {
        imf_input_files *waiting =
            state->directories.count > 0 ? &state->directories : &state->links;
        imf_input_file next = waiting->items[--waiting->count];
        status = list_once(state, &next, error);
        free_source(&next);
        if (status == IMF_OK)
            status = imf_run_progress(state->run, 0, error);
    }
    tdestroy(state->listed, free);
    state->listed = NULL;
    return status;
}

static imf_status take_input(search *state, const char *path, imf_error *error) {
    imf_input_file input = {.path = (char *)path, .mirrored = (size_t)(imf_path_name(path) - path)};
    if (imf_is_standard_stream(path) || !examine(&input))
        return imf_input_files_add(state->found, &input, error);
    const size_t count_before = state->found->count, passed_before = state->found->passed_over;
    input.mirrored = strlen(path) + strlen(imf_separator_after(path));
    state->not_entered = 0;
    IMF_TRY(walk(state, &input, error));
    if (state->found->count > count_before)
        return IMF_OK;
    imf_error problem;
    imf_error_set(&problem, "holds no raw files (%zu other files were passed over); %s",
                  state->found->passed_over - passed_before,
                  state->not_entered > 0 ? "add --recursive to look in its subdirectories"
                                         : "mosaics in pictures need --cfa, and dumps --size");
    return add_problem(state, input, &problem, error);
}

/* A file that is named twice under the same name is one file. Missing files have no identity. */
static int by_file(const imf_input_file *a, const imf_input_file *b) {
    const int order = imf_compare_identities(&a->identity, &b->identity);
    if (order != 0 || a->problem || b->problem || a->identity.inode == 0)
        return order != 0 ? order : strcmp(a->path, b->path);
    return strcmp(a->path + a->mirrored, b->path + b->mirrored);
}

static int by_path(const void *first, const void *second) {
    const imf_input_file *a = first, *b = second;
    const int order = strcmp(a->path, b->path);
    return order != 0 ? order : (a->mirrored > b->mirrored) - (a->mirrored < b->mirrored);
}

static int by_file_then_path(const void *a, const void *b) {
    const int order = by_file(a, b);
    return order != 0 ? order : by_path(a, b);
}

static void sort_without_repeats(imf_input_files *found) {
    imf_input_file *items = found->items;
    qsort(items, found->count, sizeof *items, by_file_then_path);
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        if (kept > 0 && by_file(&items[kept - 1], &items[i]) == 0)
            free_source(&items[i]);
        else
            items[kept++] = items[i];
    }
    found->count = kept;
    qsort(items, kept, sizeof *items, by_path);
}

imf_status imf_input_files_find(imf_input_files *found, imf_run *run, const char *output,
                                imf_error *error) {
    const bool dumps = imf_option_given(run->options, "size");
    search state = {.run = run,
                    .found = found,
                    .output = output ? imf_identity_of(output) : (imf_file_identity){0},
                    .recursive = imf_option_flag(run->options, "recursive"),
                    .takes_mosaics = !dumps && imf_option_given(run->options, "cfa"),
                    .takes_dumps = dumps};
    imf_status status = IMF_OK;
    size_t not_entered = 0;
    for (size_t i = 0; i < run->inputs.count && status == IMF_OK; i++) {
        status = take_input(&state, run->inputs.items[i], error);
        not_entered += state.not_entered;
    }
    imf_input_files_free(&state.directories);
    imf_input_files_free(&state.links);
    if (status == IMF_OK && not_entered > 0)
        imf_run_note(run, "subdirectories were not entered; --recursive develops them too");
    if (status == IMF_OK && found->count > 0)
        sort_without_repeats(found);
    return status;
}
