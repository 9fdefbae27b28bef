#include "pipeline/core/data.h"

#include <string.h>

const imf_data_file *imf_data_find(const char *format, ...) {
    char path[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    for (const imf_data_file *file = imf_data_files; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return file;
    return NULL;
}
