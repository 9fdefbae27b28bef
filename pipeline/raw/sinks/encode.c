#include "pipeline/raw/sinks/encode.h"

#include "io/metadata/metadata.h"
#include "io/path.h"
#include "pipeline/raw/sinks/fingerprint.h"

static const imf_param params[] = {
    {"format", IMF_PARAM_CHOICE, "png|tiff|jpeg|rgb",
     .help = "The pictures' file format. By default that of the output's extension, else PNG. rgb "
             "is bare interleaved frames, as for ffmpeg."},
    {"depth", IMF_PARAM_CHOICE, "8|16|32",
     .help = "Bits a sample; 32 is float, for TIFF and rgb. By default 16 for TIFF, else 8."},
    {"compress", IMF_PARAM_CHOICE, "none|fast|small",
     .help = "Lossless compression. By default fast for PNG and none for TIFF."},
    {"quality", IMF_PARAM_INTEGER, "N", "90", .low = 1, .high = 100,
     .help = "JPEG's quality. Above 90, colour is kept at full resolution too."},
    {"metadata", IMF_PARAM_CHOICE, "all|no-location|none", "all",
     .help = "How much of the EXIF and XMP of the file and its sidecar to copy. The colour "
             "profile is always written."},
    {0},
};

const imf_stage imf_stage_encode = {"encode", "picture", "file", params, .by_format = true};

/* NULL if the name implies no format. */
static const imf_raw_sink *sink_for_name(const char *path) {
    for (const imf_raw_sink *const *sink = imf_raw_sinks; *sink; sink++)
        if ((*sink)->format.extensions && imf_path_has_extension(path, (*sink)->format.extensions))
            return *sink;
    return NULL;
}

bool imf_names_picture(const char *path) {
    return sink_for_name(path) ||
           imf_path_has_extension(path, "avif|bmp|dng|exr|gif|heic|jxl|npy|pfm|pgm|ppm|webp");
}

static int chosen_or(const imform_options *options, const char *name, int fallback) {
    return imf_option_given(options, name) ? (int)imf_option_integer(options, name) : fallback;
}

static imf_status choose_sink(const imform_options *options, const char *file,
                              const imf_raw_sink **sink, imf_error *error) {
    const bool floats = chosen_or(options, "depth", IMF_U8) == IMF_F32;
    const imf_raw_sink *implied = file     ? sink_for_name(file)
                                  : floats ? &imf_sink_tiff
                                           : &imf_sink_png;
    if (!implied)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: imform does not write that format; end the name in .png, .tif or .jpg",
                        file);
    const bool chosen =
        file ? imf_option_given_outright(options, "format") : imf_option_given(options, "format");
    *sink = chosen ? imf_raw_sinks[imf_option_integer(options, "format")] : implied;
    if (file && *sink != implied)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: is named as %s, but --format is %s; change one of them", file,
                        implied->format.title, imf_option_text(options, "format"));
    return IMF_OK;
}

const imf_gpu_encoder *imf_output_gpu_encoder(const imf_output_kind *kind) {
    const bool usual = kind->sink && kind->encoding.compression == kind->sink->format.compression;
    return usual ? kind->sink->format.gpu : NULL;
}

static imf_status check_placement(const imf_run *run, const imf_output_kind *kind,
                                  imf_error *error) {
    const imf_sink_format *format = &kind->sink->format;
    if (imf_output_gpu_encoder(kind) ||
        !imf_placement_demands_gpu(&run->placement, &imf_stage_encode))
        return IMF_OK;
    return IMF_FAIL(error, IMF_ERROR_USAGE,
                    "--device encode=gpu: %s%s has no GPU version; write JPEG, or PNG with "
                    "--compress fast, or leave encode=gpu out",
                    format->title, format->gpu ? " with this --compress" : "");
}

/* A preset's depth was meant for its own format, and yields with it. */
static imf_status fit_depth(imf_run *run, imf_output_kind *kind, imf_error *error) {
    const imf_sink_format *format = &kind->sink->format;
    if (kind->type <= format->deepest)
        return IMF_OK;
    const char *depth = imf_option_text(run->options, "depth");
    const size_t bits = 8 * imf_sample_size(format->deepest);
    if (imf_option_given_outright(run->options, "depth"))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--depth %s: %s holds at most %zu bits; write a TIFF, or lower the depth",
                        depth, format->title, bits);
    imf_run_warn(run, "the preset's depth of %s bits is lowered to the %zu that %s holds", depth,
                 bits, format->title);
    kind->type = format->deepest;
    return IMF_OK;
}

imf_status imf_output_kind_read(imf_run *run, const char *file, imf_output_kind *kind,
                                imf_error *error) {
    const imform_options *options = run->options;
    const imf_raw_sink *sink;
    IMF_TRY(choose_sink(options, imf_is_standard_stream(file) ? NULL : file, &sink, error));
    const imf_sink_format *format = &sink->format;
    *kind =
        (imf_output_kind){.sink = sink,
                          .encoding = {.format = format->codec,
                                       .compression = format->compression,
                                       .quality = (int)imf_option_integer(options, "quality"),
                                       .threads = 1,
                                       .replace = imf_option_flag(options, "overwrite")},
                          .type = chosen_or(options, "depth", format->usual),
                          .metadata = (imf_metadata_level)imf_option_integer(options, "metadata")};
    IMF_TRY(fit_depth(run, kind, error));
    const bool lossy = sink == &imf_sink_jpeg, lossless = !lossy && sink != &imf_sink_rgb;
    if (lossless)
        kind->encoding.compression = chosen_or(options, "compress", format->compression);
    if (!lossless && imf_option_given_outright(options, "compress"))
        imf_run_warn(run, "--compress has no effect on %s", format->title);
    if (!lossy && imf_option_given_outright(options, "quality"))
        imf_run_warn(run, "--quality has no effect on %s", format->title);
    imf_fingerprint_options(options, kind);
    return check_placement(run, kind, error);
}

imf_encoding imf_output_encoding(const imf_output_kind *kind, imf_capture *capture) {
    imf_encoding encoding = kind->encoding;
    if (kind->metadata != IMF_METADATA_ALL)
        capture->has_location = false;
    encoding.capture = kind->metadata == IMF_METADATA_NONE ? NULL : capture;
    return encoding;
}

imf_status imf_output_metadata(const imf_output_kind *kind, imf_task *task,
                               const imf_raw_frame *frame, const imf_picture_format *format,
                               imf_picture_metadata *chosen, imf_error *error) {
    *chosen = (imf_picture_metadata){0};
    if (!kind->sink || kind->metadata == IMF_METADATA_NONE || !frame->metadata)
        return IMF_OK;
    const imform_options *options = task->run->options;
    const imf_raw_info *info = &frame->info;
    const imf_framing framing =
        strcmp(imf_option_text(options, "framing"), "file") == 0 ? info->framing : (imf_framing){0};
    const bool stretched = framing.scale_x > 0 && (framing.scale_x != 1 || framing.scale_y != 1);
    const bool cropped =
        imf_option_given(options, "crop") ||
        (framing.right > 0 && (framing.right - framing.left) * (framing.bottom - framing.top) < 1);
    const bool same_size = format->width + format->height == info->crop.width + info->crop.height;
    const bool scaled = imf_option_given(options, "resize") ||
                        strcmp(imf_option_text(options, "demosaic"), "half") == 0;
    const imf_metadata_choice choice = {
        .location = kind->metadata == IMF_METADATA_ALL,
        .same_scale = !stretched && (!scaled || (same_size && !cropped)),
        .same_frame = !cropped && format->orientation == info->orientation,
        .most_xmp_bytes = kind->encoding.format == IMF_FORMAT_JPEG ? IMF_JPEG_XMP_MOST_BYTES
                                                                   : IMF_XMP_MOST_BYTES};
    const imf_warnings warnings = imf_task_warnings(task);
    return imf_metadata_choose(frame->metadata, choice, &warnings, chosen, error);
}

void imf_output_describe(const imf_output_kind *kind, imf_text *text) {
    static const char *const compressions[] = {"no", "fast", "small"};
    imf_text_add(text, "%s, %zu bits, ", kind->sink->format.title, 8 * imf_sample_size(kind->type));
    if (kind->encoding.format == IMF_FORMAT_JPEG)
        imf_text_add(text, "quality %d\n", kind->encoding.quality);
    else
        imf_text_add(text, "%s compression\n", compressions[kind->encoding.compression]);
}
