/* Questions about file names. */
#ifndef IMF_IO_PATH_H
#define IMF_IO_PATH_H

#include <stdbool.h>

/* The part after the last slash. */
const char *imf_path_name(const char *path);
/* The part of the name after its last dot; the empty end of `path` if there is none. */
const char *imf_path_extension(const char *path);
/* Whether the extension, in any letter case, is in a list such as "tif|tiff". */
bool imf_path_has_extension(const char *path, const char *extensions);

/* What goes between a directory's path and a name in it. */
const char *imf_separator_after(const char *directory);

/* True for a dangling symbolic link too. */
bool imf_path_exists(const char *path);
bool imf_path_is_directory(const char *path);
/* Whether both lead to one existing file, through whatever links. */
bool imf_path_same_file(const char *a, const char *b);
/* Whether writing to both would write to one file. It and its folders need not exist yet. */
bool imf_path_same_place(const char *a, const char *b);

#endif
