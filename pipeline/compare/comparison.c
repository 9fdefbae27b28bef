#include "pipeline/compare/comparison.h"

#include <math.h>

#include "base/memory.h"
#include "io/encode/picture_writer.h"
#include "io/read/profile.h"
#include "kernels/compare/draw.h"
#include "pipeline/compare/measuring.h"
#include "pipeline/core/thumbnail.h"
#include "pipeline/runtime/device.h"

typedef struct {
    imf_operand operand;
    imf_profile profile;
    const char *path;
    int threads;
    imf_status status;
    imf_error error;
} input;

typedef struct {
    imf_task *task;
    const imf_comparison_settings *settings;
    imf_figures *figures;
    input a, b;
    imf_pair pair;
    imf_measures *tiles;
    uint8_t *canvas;
    imf_placement placement;
} comparison;

static void *load_input(void *argument) {
    IMF_RANGE("decode");
    input *side = argument;
    side->status = imf_operand_load(&side->operand, side->path, side->threads, &side->error);
    return NULL;
}

static double pixels_of(const imf_operand *operand) {
    return (double)(operand->width * operand->height * operand->pages);
}

/* PNG and JPEG are decoded by one thread each, so the two files are read side by side. */
static imf_status decode(comparison *it, imf_error *error) {
    const double start_ms = imf_now_ms();
    const int threads = it->settings->threads;
    it->a.threads = threads - threads / 2;
    it->b.threads = threads / 2;
    pthread_t helper;
    const bool helped = threads > 1 && pthread_create(&helper, NULL, load_input, &it->b) == 0;
    load_input(&it->a);
    if (helped)
        pthread_join(helper, NULL);
    else if (it->a.status == IMF_OK)
        load_input(&it->b);
    const input *failed = it->a.status != IMF_OK ? &it->a : &it->b;
    if (failed->status != IMF_OK)
        return IMF_FAIL(error, failed->status, "%s", failed->error.message);
    const imf_work work = {"decode", pixels_of(&it->a.operand) + pixels_of(&it->b.operand),
                           "pixel"};
    imf_task_record_cpu(it->task, work, start_ms);
    return IMF_OK;
}

/* NULL if the two can be compared. An opaque alpha channel on one side does not count. */
static const char *mismatch(const imf_operand *a, const imf_operand *b) {
    if (a->width != b->width || a->height != b->height || a->pages != b->pages)
        return "the sizes differ";
    if (a->file.is_complex != b->file.is_complex)
        return "one is complex and the other real";
    if (a->channels == b->channels ||
        (a->channels == b->channels + 1 && imf_operand_is_opaque(a)) ||
        (b->channels == a->channels + 1 && imf_operand_is_opaque(b)))
        return NULL;
    return "the channels differ";
}

static bool is_picture(const imf_operand *a, const imf_operand *b) {
    return a->full_scale > 0 && b->full_scale > 0 &&
           (imf_operand_has_levels(a) || imf_operand_has_levels(b) || b->file.is_rgb);
}

/* Two depths meet at the larger full scale, where 8 bits become 16 exactly. A pixel then differs
 * only if the finer value does not round to the coarser. */
static void match_depths(imf_pair *pair, const imf_operand *a, const imf_operand *b) {
    pair->full_scale = fmax(a->full_scale, b->full_scale);
    pair->a.scale = pair->full_scale / a->full_scale;
    pair->b.scale = pair->full_scale / b->full_scale;
    const double step = fmax(imf_operand_has_levels(a) ? pair->a.scale : 0,
                             imf_operand_has_levels(b) ? pair->b.scale : 0);
    if (a->full_scale != b->full_scale)
        pair->threshold = step / 2 + pair->full_scale * 2e-7; /* and a float's rounding */
}

static imf_status read_profile(input *side, imf_lab_model *model, imf_error *error) {
    const imf_operand *operand = &side->operand;
    const int steps = !model                            ? 1
                      : imf_operand_has_levels(operand) ? (int)operand->full_scale
                                                        : 65535;
    IMF_TRY(imf_profile_read(&side->profile, operand->file.profile, operand->file.profile_size,
                             steps, error));
    if (!model)
        return IMF_OK;
    *model = (imf_lab_model){.linear = side->profile.linear, .steps = steps};
    for (int i = 0; i < 9; i++)
        model->to_xyz[i / 3][i % 3] = (float)side->profile.to_xyz[i / 3][i % 3];
    return IMF_OK;
}

static imf_status match_colours(comparison *it, imf_error *error) {
    imf_pair *pair = &it->pair;
    const imf_loaded_picture *a = &it->a.operand.file, *b = &it->b.operand.file;
    IMF_TRY(read_profile(&it->a, pair->with_colour ? &pair->a.colour : NULL, error));
    IMF_TRY(read_profile(&it->b, pair->with_colour ? &pair->b.colour : NULL, error));
    pair->same_colour = imf_profiles_agree(&it->a.profile, &it->b.profile) ||
                        (a->profile && b->profile && a->profile_size == b->profile_size &&
                         memcmp(a->profile, b->profile, a->profile_size) == 0);
    it->figures->profiles_differ = !pair->same_colour;
    const imf_warnings warnings = imf_task_warnings(it->task);
    if (!pair->same_colour)
        imf_warn(
            &warnings,
            "the colour profiles differ (A: %s; B: %s), so equal numbers are not equal colours",
            it->a.profile.name, it->b.profile.name);
    if (pair->with_colour && !(it->a.profile.understood && it->b.profile.understood)) {
        imf_warn(&warnings, "CIEDE2000 is left out, as a profile is not a matrix and one curve");
        pair->with_colour = false;
    }
    return IMF_OK;
}

static imf_status prepare(comparison *it, imf_error *error) {
    const imf_operand *a = &it->a.operand, *b = &it->b.operand;
    imf_pair *pair = &it->pair;
    *pair = (imf_pair){.a = imf_operand_side(a),
                       .b = imf_operand_side(b),
                       .width = b->width,
                       .height = b->height * b->pages,
                       .channels = IMF_MIN(a->channels, b->channels),
                       .is_complex = b->file.is_complex,
                       .full_scale = 1};
    const imf_warnings warnings = imf_task_warnings(it->task);
    if (a->file.rounded || b->file.rounded)
        imf_warn(&warnings, "a TIFF's samples were rounded to float32, which hides differences "
                            "under 1 part in 10 million; compare .npy files to see those");
    it->figures->is_boolean = a->is_boolean || b->is_boolean;
    it->figures->is_picture = is_picture(a, b);
    if (!it->figures->is_picture)
        return IMF_OK;
    match_depths(pair, a, b);
    const bool all = strcmp(imf_option_text(it->task->run->options, "metrics"), "all") == 0;
    pair->with_ssim = all && b->pages == 1 && IMF_MIN(b->width, b->height) >= IMF_SSIM_WINDOW &&
                      pair->channels <= IMF_SSIM_MOST_CHANNELS;
    pair->with_colour = all && (pair->channels < 3 || (a->file.is_rgb && b->file.is_rgb));
    return match_colours(it, error);
}

static imf_status measure_as_placed(void *work, bool again, imf_error *error) {
    (void)again;
    const comparison *it = work;
    return imf_measuring_run(it->task, &it->pair,
                             imf_placement_of(&it->placement, &imf_stage_measure),
                             it->settings->threads, it->tiles, error);
}

static imf_status measure(comparison *it, imf_error *error) {
    imf_run *run = it->task->run;
    double core_ms, gpu_ms;
    imf_measuring_estimate(&it->pair, &core_ms, &gpu_ms);
    const double pairs = (double)it->settings->pair_count;
    IMF_TRY(imf_run_place(run, it->task, pairs * core_ms / run->threads, pairs * gpu_ms,
                          &it->placement, error));
    it->tiles = imf_host_alloc(imf_measure_tile_count(&it->pair), sizeof *it->tiles);
    if (!it->tiles)
        return IMF_FAIL_MEMORY(error);
    return imf_run_attempt(run, &it->placement, measure_as_placed, it, error);
}

static imf_status make_canvas(comparison *it, size_t width, size_t height, imf_picture *picture,
                              imf_error *error) {
    free(it->canvas);
    it->canvas = imf_host_alloc(3 * width, height);
    *picture = (imf_picture){it->canvas, (int)width, (int)height, 3, IMF_U8, 3 * width};
    return it->canvas ? IMF_OK : IMF_FAIL_MEMORY(error);
}

static imf_work work_on(const char *name, const imf_picture *band) {
    return (imf_work){name, (double)band->width * band->height, "pixel"};
}

static void draw_band(comparison *it, const imf_drawing *drawing, size_t y,
                      const imf_picture *band) {
    IMF_RANGE("draw");
    const double start_ms = imf_now_ms();
    imf_draw_difference(drawing, y, band);
    imf_task_record_cpu(it->task, work_on("draw", band), start_ms);
}

static imf_status encode_band(comparison *it, imf_picture_writer *writer, const imf_picture *band,
                              imf_error *error) {
    IMF_RANGE("encode");
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_picture_writer_add(writer, band, error));
    imf_task_record_cpu(it->task, work_on("encode", band), start_ms);
    return IMF_OK;
}

static imf_status write_map(comparison *it, const imf_drawing *drawing, imf_error *error) {
    const size_t width = it->pair.width, height = it->pair.height;
    if (IMF_MAX(width, height) > IMF_PICTURE_MOST_SIDE)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "would be too large a picture; leave out --diff");
    const size_t rows = IMF_MIN(height, ((size_t)4 << 20) / width + 1);
    imf_picture band;
    IMF_TRY(make_canvas(it, width, rows, &band, error));
    const imf_picture_format format = {(int)width, (int)height, 3, IMF_U8, .orientation = 1};
    const imf_encoding encoding = {.compression = IMF_COMPRESS_FAST,
                                   .threads = drawing->threads,
                                   .replace = imf_option_flag(it->task->run->options, "overwrite")};
    imf_picture_writer *writer = NULL;
    imf_status status =
        imf_picture_writer_open(&writer, it->settings->map_path, &format, &encoding, error);
    for (size_t y = 0; status == IMF_OK && y < height; y += rows) {
        band.height = (int)IMF_MIN(rows, height - y);
        draw_band(it, drawing, y, &band);
        status = encode_band(it, writer, &band, error);
    }
    return imf_picture_writer_finish(writer, status, error);
}

static imf_status draw_thumbnails(comparison *it, imf_drawing drawing, imf_error *error) {
    const imf_pair *pair = &it->pair;
    drawing.step = imf_thumbnail_step(it->task, pair->width, pair->height);
    if (drawing.step == 0)
        return IMF_OK;
    const double start_ms = imf_now_ms();
    imf_picture small;
    IMF_TRY(make_canvas(it, IMF_DIV_UP(pair->width, drawing.step),
                        IMF_DIV_UP(pair->height, drawing.step), &small, error));
    imf_draw_side(&drawing, &pair->b, &small);
    imf_thumbnail_keep(it->task, "b", &small);
    if (it->figures->max_abs > 0) {
        imf_draw_side(&drawing, &pair->a, &small);
        imf_thumbnail_keep(it->task, "a", &small);
        imf_draw_difference(&drawing, 0, &small);
        imf_thumbnail_keep(it->task, "difference", &small);
    }
    imf_task_record_cpu(it->task, (imf_work){.name = "thumbnail"}, start_ms);
    return IMF_OK;
}

/* A level of 8 bits is much beside small numbers, such as a mask's or a 10-bit sensor's in 16 bits.
 */
static void warn_of_small_numbers(const comparison *it) {
    const double much_db = -20;
    const imform_options *options = it->task->run->options;
    const imf_warnings warnings = imf_task_warnings(it->task);
    if (it->figures->within && it->figures->error_db > much_db &&
        !imf_option_given(options, "max-abs") && !imf_option_given(options, "min-psnr") &&
        !imf_option_given(options, "max-error-db"))
        imf_warn(&warnings,
                 "the values lie so far under full scale that the default tolerance hides an error "
                 "of over a tenth of them; give --max-abs or --max-error-db");
}

static imf_status run_stages(comparison *it, imf_error *error) {
    imf_figures *figures = it->figures;
    IMF_TRY(decode(it, error));
    figures->a_form = imf_operand_describe(&it->a.operand);
    figures->b_form = imf_operand_describe(&it->b.operand);
    const char *problem = mismatch(&it->a.operand, &it->b.operand);
    if (problem) {
        snprintf(figures->verdict, sizeof figures->verdict, "different: %s (A is %s; B is %s)",
                 problem, figures->a_form.text, figures->b_form.text);
        return IMF_OK;
    }
    IMF_TRY(prepare(it, error));
    IMF_TRY(measure(it, error));
    const imf_drawing drawing = {
        .pair = &it->pair,
        .tiles = it->tiles,
        .total = imf_measures_total(it->tiles, imf_measure_tile_count(&it->pair)),
        .is_picture = figures->is_picture,
        .step = 1,
        .isa = it->task->run->isa,
        .threads = it->settings->threads};
    imf_figures_derive(figures, &it->pair, &drawing.total, it->b.operand.height);
    imf_figures_judge(figures, it->task->run->options);
    warn_of_small_numbers(it);
    if (it->settings->map_path && (figures->differing || it->settings->map_if_identical))
        IMF_TRY(imf_about(it->settings->map_path, write_map(it, &drawing, error), error));
    return draw_thumbnails(it, drawing, error);
}

imf_status imf_comparison_run(imf_task *task, const imf_comparison_settings *settings,
                              imf_figures *figures, size_t *bytes, imf_error *error) {
    comparison it = {task, settings, figures, .a.path = figures->a, .b.path = figures->b};
    const imf_status status = run_stages(&it, error);
    *bytes = imf_size_add(imf_operand_bytes(&it.a.operand), imf_operand_bytes(&it.b.operand));
    imf_operand_free(&it.a.operand);
    imf_operand_free(&it.b.operand);
    imf_profile_free(&it.a.profile);
    imf_profile_free(&it.b.profile);
    free(it.tiles);
    free(it.canvas);
    return status;
}
