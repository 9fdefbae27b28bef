#include "pipeline/raw/sinks/encode.h"

#include "io/path.h"

static const imf_param params[] = {
    {"format", IMF_PARAM_CHOICE, "png|tiff|jpeg",
     .help = "The pictures' file format. By default that of the output's extension, else PNG."},
    {"depth", IMF_PARAM_CHOICE, "8|16|32",
     .help = "Bits a sample; 32 is float TIFF. By default 16 for TIFF, else 8."},
    {"compress", IMF_PARAM_CHOICE, "none|fast|small",
     .help = "Lossless compression. By default fast for PNG and none for TIFF."},
    {"quality", IMF_PARAM_INTEGER, "N", "90", .low = 1, .high = 100,
     .help = "JPEG's quality. Above 90, colour is kept at full resolution too."},
    {"metadata", IMF_PARAM_CHOICE, "all|no-location|none", "all",
     .help = "How much of the capture's EXIF to copy. The colour profile is always written."},
    {0},
};

const imf_stage imf_stage_encode = {"encode", "picture", "file", params, .host_only = true};

static const struct {
    const char *title, *extension, *extensions;
    imf_sample_type usual, deepest;
    imf_compression compression;
} FORMATS[] = {
    [IMF_FORMAT_PNG] = {"PNG", "png", "png", IMF_U8, IMF_U16, IMF_COMPRESS_FAST},
    [IMF_FORMAT_TIFF] = {"TIFF", "tif", "tif|tiff", IMF_U16, IMF_F32, IMF_COMPRESS_NONE},
    [IMF_FORMAT_JPEG] = {"JPEG", "jpg", "jpg|jpeg", IMF_U8, IMF_U8, IMF_COMPRESS_NONE},
};

static int format_of_name(const char *path) {
    for (int format = 0; format < (int)IMF_COUNT(FORMATS); format++)
        if (imf_path_has_extension(path, FORMATS[format].extensions))
            return format;
    return -1;
}

bool imf_names_picture(const char *path) {
    return format_of_name(path) >= 0 ||
           imf_path_has_extension(path, "avif|bmp|dng|exr|gif|heic|jxl|npy|pfm|pgm|ppm|webp");
}

static int chosen_or(const imform_options *options, const char *name, int fallback) {
    return imf_option_given(options, name) ? (int)imf_option_integer(options, name) : fallback;
}

static imf_status choose_format(const imform_options *options, const char *file, int *format,
                                imf_error *error) {
    const bool floats = chosen_or(options, "depth", IMF_U8) == IMF_F32;
    const int implied = file ? format_of_name(file) : floats ? IMF_FORMAT_TIFF : IMF_FORMAT_PNG;
    if (implied < 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: imform does not write that format; end the name in .png, .tif or .jpg",
                        file);
    *format = chosen_or(options, "format", implied);
    if (file && *format != implied)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: is named as %s, but --format is %s; change one of them", file,
                        FORMATS[implied].title, imf_option_text(options, "format"));
    return IMF_OK;
}

imf_status imf_output_kind_read(imf_run *run, const char *file, imf_output_kind *kind,
                                imf_error *error) {
    const imform_options *options = run->options;
    int format;
    IMF_TRY(choose_format(options, file, &format, error));
    *kind = (imf_output_kind){.encoding = {.format = (imf_file_format)format,
                                           .compression = FORMATS[format].compression,
                                           .quality = (int)imf_option_integer(options, "quality"),
                                           .threads = 1,
                                           .replace = imf_option_flag(options, "overwrite")},
                              .type = chosen_or(options, "depth", FORMATS[format].usual),
                              .metadata = (imf_metadata)imf_option_integer(options, "metadata"),
                              .extension = FORMATS[format].extension};
    if (kind->type > FORMATS[format].deepest)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--depth %s: %s holds at most %zu bits; write a TIFF, or lower the depth",
                        imf_option_text(options, "depth"), FORMATS[format].title,
                        8 * imf_sample_size(FORMATS[format].deepest));
    if (format != IMF_FORMAT_JPEG)
        kind->encoding.compression = chosen_or(options, "compress", FORMATS[format].compression);
    const char *unused = format == IMF_FORMAT_JPEG ? "compress" : "quality";
    if (imf_option_given(options, unused))
        imf_run_warn(run, "--%s has no effect on %s", unused, FORMATS[format].title);
    return IMF_OK;
}

imf_encoding imf_output_encoding(const imf_output_kind *kind, imf_capture *capture) {
    imf_encoding encoding = kind->encoding;
    if (kind->metadata != IMF_METADATA_ALL)
        capture->has_location = false;
    encoding.capture = kind->metadata == IMF_METADATA_NONE ? NULL : capture;
    return encoding;
}

void imf_output_describe(const imf_output_kind *kind, imf_text *text) {
    static const char *const compressions[] = {"no", "fast", "small"};
    imf_text_add(text, "%s, %zu bits, ", FORMATS[kind->encoding.format].title,
                 8 * imf_sample_size(kind->type));
    if (kind->encoding.format == IMF_FORMAT_JPEG)
        imf_text_add(text, "quality %d\n", kind->encoding.quality);
    else
        imf_text_add(text, "%s compression\n", compressions[kind->encoding.compression]);
}
