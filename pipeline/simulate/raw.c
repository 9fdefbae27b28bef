/* `imform simulate raw` */
#include "pipeline/simulate/simulate.h"

#include "io/path.h"
#include "pipeline/core/jobs.h"
#include "pipeline/core/words.h"
#include "pipeline/raw/sources/decode_options.h"
#include "pipeline/simulate/painter.h"

static const imf_param params[] = {
    {"size", IMF_PARAM_TEXT, "WxH", "1536x1024", .check = imf_check_frame_size,
     .help = "The width and height. 6000x4000 is 24 megapixels."},
    {"cfa", IMF_PARAM_TEXT, "PATTERN", "RGGB", .check = imf_check_cfa,
     .help = "The colour filters: RGGB, BGGR, GRBG, GBRG, xtrans or mono."},
    {"noise", IMF_PARAM_REAL, "AMOUNT", "0", .low = 0, .high = 100,
     .help = "Photon and read noise. 1 is about a full-frame sensor's at ISO 400, and 4 at ISO "
             "6400."},
    {"seed", IMF_PARAM_INTEGER, "N", "1", .low = 0, .high = 1 << 24,
     .help = "Chooses the landscape and the noise. The chart stays the same."},
    {"storage", IMF_PARAM_CHOICE, IMF_DNG_STORAGE_NAMES, "plain",
     .help =
         "How a DNG stores its 14-bit samples: in 16 bits, packed, or as tiles of lossless JPEG."},
    {0},
};
static const imf_param_group scene_params = {"scene", params};

const imf_job imf_job_simulate_raw = {
    .name = "simulate raw", .groups = {&scene_params, &imf_params_cpu, &imf_params_overwrite}};

static void write_answer(const imf_scene *scene, imf_text *text) {
    imf_text_add(text,
                 "The chart's patches, and their sRGB values under `imform raw --neutral`%s:\n"
                 "     x      y    R    G    B\n",
                 imf_word_index("mono", scene->cfa) == 0 ? " if it had colour" : "");
    for (int i = 0; i < IMF_CHART_PATCHES; i++) {
        double u, v;
        imf_chart_centre(i, &u, &v);
        const uint8_t *colour = imf_chart_colours[i];
        imf_text_add(text, "%6d %6d %4d %4d %4d\n", (int)(u * scene->width),
                     (int)(v * scene->height), colour[0], colour[1], colour[2]);
    }
}

imf_status imf_simulate_raw(imf_run *run, const char *output) {
    const imform_options *options = run->options;
    imf_error *error = &run->error;
    if (!imf_path_has_extension(output, "dng|nef|cr2"))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "%s: the name must end in .dng, .nef or .cr2",
                        output);
    if (!imf_path_has_extension(output, "dng") && imf_option_given(options, "storage"))
        return IMF_FAIL(error, IMF_ERROR_USAGE, "%s: --storage is for DNG; leave it out", output);
    IMF_TRY(imf_run_check_output(run, output, error));
    imf_scene scene = {.cfa = imf_option_text(options, "cfa"),
                       .seed = (uint32_t)imf_option_integer(options, "seed"),
                       .noise = imf_option_real(options, "noise")};
    IMF_TRY(
        imf_parse_frame_size(imf_option_text(options, "size"), &scene.width, &scene.height, error));
    const imf_dng_storage storage = imf_path_has_extension(output, "nef") ? IMF_STORE_NEF
                                    : imf_path_has_extension(output, "cr2")
                                        ? IMF_STORE_CR2
                                        : (imf_dng_storage)imf_option_integer(options, "storage");
    IMF_TRY(imf_about(output,
                      imf_scene_write(&scene, run->threads, storage, output,
                                      imf_option_flag(options, "overwrite"), error),
                      error));
    write_answer(&scene, imf_run_result(run));
    return IMF_OK;
}
