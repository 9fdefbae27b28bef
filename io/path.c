#include "io/path.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

const char *imf_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *imf_path_extension(const char *path) {
    const char *name = imf_path_name(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot + 1 : name + strlen(name);
}

bool imf_path_has_extension(const char *path, const char *extensions) {
    const char *extension = imf_path_extension(path);
    for (const char *next = extensions; *next;) {
        const size_t length = strcspn(next, "|");
        if (length == strlen(extension) && strncasecmp(next, extension, length) == 0)
            return true;
        next += length + (next[length] == '|');
    }
    return false;
}

const char *imf_separator_after(const char *directory) {
    return imf_path_name(directory)[0] ? "/" : "";
}

bool imf_path_exists(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0;
}

bool imf_path_is_directory(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

bool imf_path_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Makes a path absolute a name at a time, following links for as long as the names exist. */
static bool resolve(const char *path, char resolved[PATH_MAX]) {
    if (!realpath(path[0] == '/' ? "/" : ".", resolved))
        return false;
    for (const char *name = path + strspn(path, "/"); *name; name += strspn(name, "/")) {
        const int length = (int)strcspn(name, "/");
        char longer[PATH_MAX];
        if (length == 2 && strncmp(name, "..", 2) == 0) {
            char *slash = strrchr(resolved, '/');
            slash[slash == resolved] = 0;
        } else if (length != 1 || name[0] != '.') {
            if (snprintf(longer, PATH_MAX, "%s%s%.*s", resolved, imf_separator_after(resolved),
                         length, name) >= PATH_MAX)
                return false;
            if (!realpath(longer, resolved))
                memcpy(resolved, longer, strlen(longer) + 1);
        }
        name += length;
    }
    return true;
}

bool imf_path_same_place(const char *a, const char *b) {
    char first[PATH_MAX], second[PATH_MAX];
    return strcmp(a, b) == 0 || imf_path_same_file(a, b) ||
           (resolve(a, first) && resolve(b, second) && strcmp(first, second) == 0);
}
