#include "io/camera/other_formats.h"

/* Lines of ASCII. A bare dump of a dim scene can be printable too, but has no line ends. */
static bool is_text(const char *start, size_t size) {
    const size_t mark = strncmp(start, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    for (size_t i = mark; i < size; i++)
        if ((start[i] < ' ' || start[i] > '~') && !(start[i] && strchr("\t\r\n", start[i])))
            return false;
    return memchr(start, '\n', size) != NULL;
}

imf_status imf_refuse_other_format(const imf_file *file, imf_error *error) {
    static const struct {
        const char *start, *message;
    } formats[] = {
        {"CPHD/", "holds radar echoes (CPHD); form their image with `imform sar`"},
        {"MATLAB ", "is a MAT file; `imform sar` reads radar samples from those"},
        {"\x89HDF", "is an HDF5 file, not a camera's; if it holds radar samples, see "
                    "`imform sar --help`"},
        {"CRSD/", "holds radar echoes as CRSD, which imform does not read; convert it to CPHD"},
        {"NITF0", "is a NITF file, such as a radar image that is already formed; give the echoes"},
        {"PK\x03\x04", "is a ZIP or .npz archive; unpack it"},
        {"\x1F\x8B\x08", "is compressed with gzip; unpack it"},
    };
    char start[1024] = "";
    const size_t size = IMF_MIN(file->size, sizeof start);
    IMF_TRY(imf_file_read(file, 0, start, size, error));
    for (size_t i = 0; i < IMF_COUNT(formats); i++)
        if (strncmp(start, formats[i].start, strlen(formats[i].start)) == 0)
            return IMF_FAIL(error, IMF_ERROR_INPUT, "%s", formats[i].message);
    if (is_text(start, size))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is text, and holds no samples that imform reads; a radar's track or table "
                        "goes beside its samples, as in `imform sar SAMPLES --positions FILE`");
    return IMF_OK;
}
