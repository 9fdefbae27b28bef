/* Text files as editors and spreadsheets save them. */
#ifndef IMF_IO_TEXT_FILE_H
#define IMF_IO_TEXT_FILE_H

#include "io/file_reader.h"

/* Reads a whole file as one string, which the caller frees. A byte-order mark is dropped, and
 * UTF-16 becomes UTF-8. Other bytes and line ends are left as they are. */
imf_status imf_text_file_load(const imf_file *file, size_t most_bytes, char **text,
                              imf_error *error);
imf_status imf_text_file_read(const char *path, size_t most_bytes, char **text, imf_error *error);

#endif
