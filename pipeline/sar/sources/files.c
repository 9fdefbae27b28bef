#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "io/path.h"
#include "io/radar/grid_record.h"
#include "pipeline/sar/sources/sources.h"

/* A trajectory or a calibration may lie beside the samples. */
static bool is_named_by_option(const imform_options *options, const char *path) {
    for (size_t i = 0; i < options->count; i++) {
        const imf_option *option = &options->entries[i];
        if (option->param->type == IMF_PARAM_FILE && option->count > 0 &&
            imf_path_same_file(path, option->texts[0]))
            return true;
    }
    return false;
}

static int compare_names(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static imf_status add_matches(const imf_run *run, const char *directory, const char *extensions,
                              imf_strings *files, imf_error *error) {
    DIR *listing = opendir(directory);
    if (!listing)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "cannot be listed (%s); check its permissions",
                        strerror(errno));
    const size_t before = files->count;
    const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
    bool added = true;
    for (const struct dirent *entry = readdir(listing); added && entry; entry = readdir(listing)) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%s%s", directory, slash, entry->d_name);
        if (entry->d_name[0] != '.' && imf_path_has_extension(path, extensions) &&
            !imf_path_is_directory(path) && !is_named_by_option(run->options, path) &&
            !imf_has_grid_record(path))
            added = imf_strings_add(files, path);
    }
    closedir(listing);
    if (files->count > before)
        qsort(files->items + before, files->count - before, sizeof *files->items, compare_names);
    return added ? IMF_OK : IMF_FAIL_MEMORY(error);
}

/* Takes only one kind of file, so that images written beside the recordings are passed over. */
static imf_status add_directory(const imf_run *run, const char *directory, imf_strings *files,
                                imf_error *error) {
    const size_t before = files->count;
    const bool bare = imf_option_given(run->options, "sample-type");
    if (bare)
        IMF_TRY(add_matches(run, directory, "bin|dat|iq|raw", files, error));
    for (const imf_radar_source *const *source = imf_radar_sources; !bare && *source; source++)
        for (const char *const *kind = (*source)->extensions; *kind && files->count == before;
             kind++)
            IMF_TRY(add_matches(run, directory, *kind, files, error));
    if (files->count == before)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds no .cphd, .mat, .npy, .npz, .wav or .h5 file (or, with "
                        "--sample-type, no .bin, .dat, "
                        ".iq or .raw file); name the files themselves");
    return IMF_OK;
}

imf_status imf_radar_files_list(const imf_run *run, imform_paths inputs, imf_strings *files,
                                imf_error *error) {
    *files = (imf_strings){0};
    for (size_t i = 0; i < inputs.count; i++) {
        const char *input = inputs.items[i];
        if (imf_path_is_directory(input))
            IMF_TRY(imf_about(input, add_directory(run, input, files, error), error));
        else if (!imf_strings_add(files, input))
            return IMF_FAIL_MEMORY(error);
    }
    return IMF_OK;
}

bool imf_is_radar_input(const imf_run *run, const char *name) {
    imf_error ignored;
    if (imf_option_given(run->options, "sample-type"))
        return true;
    if (imf_path_is_directory(name)) {
        imf_strings files = {0};
        const bool found = add_directory(run, name, &files, &ignored) == IMF_OK;
        imf_strings_free(&files);
        return found;
    }
    imf_named_file named = {0};
    named.variable = imf_split_name(name, named.path);
    const bool known = imf_file_open(&named.file, named.path, &ignored) == IMF_OK &&
                       (imf_file_contents_of(&named.file, named.path) != IMF_HOLDS_UNKNOWN ||
                        imf_radar_source_of(&named)->recognises);
    imf_named_file_close(&named);
    return known;
}
