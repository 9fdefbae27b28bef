/* Names the pictures of a batch. When names clash, every one of them takes a longer form, so that
 * no name passes from one input to another as inputs are added. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/path.h"
#include "pipeline/raw/batch/inputs.h"

enum { BY_STEM, BY_WHOLE_NAME, BY_FOLDER }; /* c.png, c.nef.png, c.100NIKON.png; then by a hash */

/* FNV-1a */
static uint32_t hash_of(const char *text, uint32_t salt) {
    uint32_t hash = 2166136261u + salt;
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 16777619u;
    return hash;
}

/* What tells this file from others of its stem: "" or a part such as ".nef". */
static void write_mark(const imf_input_file *source, char *mark, size_t size) {
    const char *path = source->path, *name = imf_path_name(path);
    const char *folder_end = name > path ? name - 1 : name, *folder = folder_end;
    while (folder > path && folder[-1] != '/')
        folder--;
    const char *extension = imf_path_extension(name);
    mark[0] = 0;
    if (source->naming == BY_WHOLE_NAME && source->stem)
        snprintf(mark, size, ".%s", name);
    else if (source->naming == BY_WHOLE_NAME && extension[0])
        snprintf(mark, size, ".%s", extension);
    else if (source->naming == BY_FOLDER && folder < folder_end && folder[0] != '.')
        snprintf(mark, size, ".%.*s", (int)(folder_end - folder), folder);
    else if (source->naming > BY_FOLDER)
        snprintf(mark, size, ".%08" PRIx32,
                 hash_of(path, (uint32_t)source->naming + ((uint32_t)source->frame << 16) +
                                   ((uint32_t)source->mirrored << 8)));
}

static bool name_picture(imf_input_file *source, const char *directory, const char *extension) {
    const char *relative = source->path + source->mirrored, *old = imf_path_extension(relative);
    const int stem_length = source->stem ? (int)(imf_path_name(relative) - relative)
                                         : (int)(old - relative) - (old[0] != 0);
    char mark[64], *output;
    write_mark(source, mark, sizeof mark);
    if (asprintf(&output, "%s%s%.*s%s%s.%s", directory, imf_separator_after(directory), stem_length,
                 relative, source->stem ? source->stem : "", mark, extension) < 0)
        return false;
    free(source->output);
    source->output = output;
    return true;
}

/* Letter case is ignored, as memory cards and many shared drives ignore it. */
static int by_output(const void *a, const void *b) {
    return strcasecmp((*(imf_input_file *const *)a)->output, (*(imf_input_file *const *)b)->output);
}

static bool settle_clashes(imf_input_file **files, size_t count, const char *directory,
                           const char *extension) {
    for (bool clashed = true; clashed;) {
        clashed = false;
        qsort(files, count, sizeof(imf_input_file *), by_output);
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && by_output(&files[first], &files[end]) == 0)
                end++;
            for (size_t i = first; i < end && end - first > 1; i++) {
                clashed = true;
                files[i]->naming++;
                if (!name_picture(files[i], directory, extension))
                    return false;
            }
        }
    }
    return true;
}

imf_status imf_input_files_name(imf_input_files *found, const char *directory,
                                const char *extension, imf_error *error) {
    imf_input_file **files = calloc(found->count + 1, sizeof(imf_input_file *));
    bool named = files != NULL;
    size_t count = 0;
    for (size_t i = 0; i < found->count && named; i++) {
        if (found->items[i].problem)
            continue;
        files[count++] = &found->items[i];
        named = name_picture(&found->items[i], directory, extension);
    }
    named = named && settle_clashes(files, count, directory, extension);
    free(files);
    return named ? IMF_OK : IMF_FAIL_MEMORY(error);
}
