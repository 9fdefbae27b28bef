#include "io/camera/libraw_version.h"

#include <ctype.h>
#include <libraw/libraw.h>
#include <string.h>

#include "base/types.h"

const char *imf_libraw_version(void) {
    return libraw_version();
}

typedef struct {
    char text[96];
} plain_name;

static bool ends_with(const char *text, const char *end) {
    const size_t length = strlen(text), end_length = strlen(end);
    return end_length > 0 && length >= end_length && strcmp(text + length - end_length, end) == 0;
}

/* Small letters and digits alone, with a generation as one digit: the list's "Z 6 II" is "Z 6_2" in
 * files, and its "R6 Mark II" is "R6m2". */
static plain_name plain(const char *name, size_t length) {
    static const char *const generations[][2] = {
        {"markiv", "4"}, {"markiii", "3"}, {"markii", "2"}, {"mkii", "2"},
        {"vii", "7"},    {"vi", "6"},      {"iv", "4"},     {"v", "5"},
        {"iii", "3"},    {"ii", "2"},      {"m2", "2"},     {"m3", "3"},
        {"m4", "4"},     {"m5", "5"},      {"m6", "6"},     {"m7", "7"}};
    plain_name result = {""};
    size_t used = 0;
    for (size_t i = 0; i < length && used + 1 < sizeof result.text; i++)
        if (isalnum((unsigned char)name[i]))
            result.text[used++] = (char)tolower((unsigned char)name[i]);
    for (size_t i = 0; i < IMF_COUNT(generations); i++)
        if (ends_with(result.text, generations[i][0])) {
            memcpy(result.text + used - strlen(generations[i][0]), generations[i][1], 2);
            break;
        }
    return result;
}

/* An entry may hold several names, as "Panasonic DMC-FZ70 / FZ72" and "Sony SLT-A55(V)" do. */
static bool names_model(const char *entry, const char *model) {
    if (ends_with(plain(entry, strlen(entry)).text, model))
        return true;
    while (*entry) {
        const size_t length = strcspn(entry, "/,()");
        const plain_name name = plain(entry, length);
        if (ends_with(name.text, model) || (strlen(name.text) > 3 && ends_with(model, name.text)))
            return true;
        entry += length + (entry[length] != 0);
    }
    return false;
}

bool imf_libraw_lists(const char *make, const char *model) {
    const plain_name maker = plain(make, strlen(make)), wanted = plain(model, strlen(model));
    for (const char **entry = libraw_cameraList(); *entry; entry++)
        if (strstr(plain(*entry, strlen(*entry)).text, maker.text) &&
            names_model(*entry, wanted.text))
            return true;
    return false;
}
