#include "io/text_file.h"

#include <iconv.h>
#include <stdlib.h>

static bool is_utf16(const uint8_t *bytes, size_t size) {
    return size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0);
}

/* Replaces `*text` by its UTF-8 form. */
static imf_status convert_utf16(char **text, size_t *size, imf_error *error) {
    size_t room = *size * 2, left = *size;
    char *converted = calloc(room + 1, 1), *source = *text, *target = converted;
    if (!converted)
        return IMF_FAIL_MEMORY(error);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    const bool opened = (intptr_t)converter != -1;
    const bool done = opened && iconv(converter, &source, &left, &target, &room) != (size_t)-1;
    if (opened)
        iconv_close(converter);
    free(*text);
    *text = converted;
    *size = (size_t)(target - converted);
    return done ? IMF_OK : IMF_FAIL(error, IMF_ERROR_INPUT, "is broken UTF-16; save it as UTF-8");
}

imf_status imf_text_file_load(const imf_file *file, size_t most_bytes, char **text,
                              imf_error *error) {
    *text = NULL;
    if (file->size > most_bytes)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is larger than the limit of %zu MiB for such a text; check its name",
                        most_bytes >> 20);
    size_t size = (size_t)file->size;
    uint8_t *bytes;
    IMF_TRY(imf_file_load(file, 0, size, &bytes, error));
    char *loaded = (char *)bytes;
    imf_status status = is_utf16(bytes, size) ? convert_utf16(&loaded, &size, error) : IMF_OK;
    if (status == IMF_OK && strlen(loaded) != size)
        status = IMF_FAIL(error, IMF_ERROR_INPUT, "is not a text file; save it as UTF-8 text");
    if (status != IMF_OK) {
        free(loaded);
        return status;
    }
    if (strncmp(loaded, "\xEF\xBB\xBF", 3) == 0)
        memmove(loaded, loaded + 3, size - 2);
    *text = loaded;
    return IMF_OK;
}

imf_status imf_text_file_read(const char *path, size_t most_bytes, char **text, imf_error *error) {
    imf_file file;
    *text = NULL;
    IMF_TRY(imf_file_open(&file, path, error));
    const imf_status status = imf_text_file_load(&file, most_bytes, text, error);
    imf_file_close(&file);
    return status;
}
