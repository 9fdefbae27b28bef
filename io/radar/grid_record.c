#include "io/radar/grid_record.h"

#include <stdlib.h>

#include "io/text_file.h"

imf_record_name imf_grid_record_name(const char *image_path) {
    imf_record_name name;
    snprintf(name.text, sizeof name.text, "%s.json", image_path);
    return name;
}

bool imf_has_grid_record(const char *image_path) {
    char *text;
    imf_error ignored;
    if (imf_text_file_read(imf_grid_record_name(image_path).text, 1 << 20, &text, &ignored) !=
        IMF_OK)
        return false;
    const bool ours = strstr(text, IMF_GRID_RECORD_KEY);
    free(text);
    return ours;
}
