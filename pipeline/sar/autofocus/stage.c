/* The stage's options, its checks and its report. */
#include <string.h>

#include "io/file_writer.h"
#include "io/path.h"
#include "pipeline/core/json.h"
#include "pipeline/sar/autofocus/autofocus.h"

enum { FEWEST_PULSES = 16, MOST_REPORTED_PULSES = 4096 };

static imf_status check_npy_name(const char *text, imf_error *error) {
    return imf_path_has_extension(text, "npy")
               ? IMF_OK
               : IMF_FAIL(error, IMF_ERROR_USAGE, "expected a name that ends in .npy");
}

const imf_param imf_autofocus_params[] = {
    {"autofocus", IMF_PARAM_FLAG,
     .help = "Estimate the error of each pulse from the image's bright points, and remove it. "
             "Without evidence of an error, the image is left as it is."},
    {"autofocus-model", IMF_PARAM_CHOICE, "auto|phase|position", "auto",
     .help = "What is wrong: each pulse's phase, by any amount, or the antenna's position, which "
             "drifts. auto tries both."},
    {"autofocus-rounds", IMF_PARAM_INTEGER, "N", "2", 1, 20,
     .help = "The most times that points are chosen and the image is formed again."},
    {"save-correction", IMF_PARAM_TEXT, "FILE.npy", .check = check_npy_name, .not_in_presets = true,
     .names_output = true,
     .help = "Write the errors that --autofocus removed: [pulse, 4], with the phase in radians and "
             "x, y, z in metres."},
    {"correction", IMF_PARAM_FILE, "FILE",
     .help =
         "Remove saved errors, or one phase for each pulse. --autofocus then starts from them."},
    {0},
};

static imf_status check_saving(const imf_run *run, const imf_collection *collection,
                               imform_paths outputs, imf_error *error) {
    const char *path = imf_option_text(run->options, "save-correction");
    if (!path)
        return IMF_OK;
    for (size_t i = 0; i < outputs.count; i++)
        if (strcmp(path, outputs.items[i]) == 0 || imf_path_same_file(path, outputs.items[i]))
            return IMF_FAIL(error, IMF_ERROR_USAGE, "%s: is named twice as an output", path);
    IMF_TRY(imf_collection_check_not_read(collection, path, error));
    IMF_TRY(imf_run_check_output(run, path, error));
    return imf_about(path, imf_writer_check(path, error), error);
}

static imf_status check_focusable(const imf_run *run, const imf_radar_setup *setup,
                                  imf_error *error) {
    const imf_echoes *echoes = &setup->collection.echoes;
    if (setup->aperture.probe_count < FEWEST_PULSES || setup->aperture.length == 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--autofocus needs %d or more valid pulses from an antenna that moves; "
                        "leave it out",
                        FEWEST_PULSES);
    if (echoes->range_step != 0 && echoes->carrier == 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--autofocus needs the phase of the profiles; give their --carrier");
    if (imf_autofocus_points(run, echoes, &setup->grid) == 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--autofocus has no room for %zu pulses in %s; allow about 4 KiB a pulse "
                        "beside the image with --memory, or use --pulses",
                        echoes->pulse_count, imf_phrase_bytes((double)run->memory).text);
    return IMF_OK;
}

imf_status imf_autofocus_prepare(const imf_task *task, imf_radar_setup *setup, imform_paths outputs,
                                 imf_correction *correction, imf_error *error) {
    static const char *const dependent[] = {"autofocus-model", "autofocus-rounds",
                                            "save-correction"};
    const imf_run *run = task->run;
    const bool focusing = imf_option_flag(run->options, "autofocus");
    const char *saved = imf_option_text(run->options, "correction");
    for (size_t i = 0; !focusing && i < IMF_COUNT(dependent); i++)
        if (imf_option_given(run->options, dependent[i]))
            return IMF_FAIL(error, IMF_ERROR_USAGE, "--%s needs --autofocus; add it", dependent[i]);
    if (!focusing && !saved)
        return IMF_OK;
    if (setup->aperture.shape == IMF_APERTURE_SHEET)
        return IMF_FAIL(
            error, IMF_ERROR_USAGE,
            "--%s needs pulses along a track, and these are a planar scan; leave it out",
            focusing ? "autofocus" : "correction");
    if (focusing)
        IMF_TRY(check_focusable(run, setup, error));
    IMF_TRY(check_saving(run, &setup->collection, outputs, error));
    IMF_TRY(imf_correction_begin(correction, &setup->collection.echoes, run->threads, error));
    return saved ? imf_correction_load(correction, run->options, saved, error) : IMF_OK;
}

double imf_autofocus_formations(const imform_options *options) {
    return 1 + imf_option_flag(options, "autofocus") * imf_option_real(options, "autofocus-rounds");
}

void imf_autofocus_explain(const imf_run *run, const imf_radar_setup *setup, imf_text *text) {
    const size_t pulses = setup->collection.echoes.pulse_count;
    const size_t points =
        (size_t)imf_autofocus_points(run, &setup->collection.echoes, &setup->grid);
    const size_t bytes = pulses * (IMF_ESTIMATE_BYTES_A_PULSE + points * IMF_ESTIMATE_BYTES_A_CHIP);
    imf_text_add(text,
                 "  autofocus      up to %d more formations; %zu points in %s of host memory\n",
                 (int)imf_option_integer(run->options, "autofocus-rounds"), points,
                 imf_phrase_bytes((double)bytes).text);
}

/* Gives the root-mean-square errors of the valid pulses: in radians, and in metres. */
static void measure_errors(const imf_correction *correction, double *phase, double *position) {
    double count = 0;
    *phase = *position = 0;
    for (size_t p = 0; p < correction->recorded.pulse_count; p++) {
        const imf_pulse_error *found = &correction->errors[p];
        const double valid = correction->pulses[p].weight != 0;
        count += valid;
        *phase += valid * found->phase * found->phase;
        *position += valid * imf_dot(imf_vector_of(found->shift), imf_vector_of(found->shift));
    }
    *phase = sqrt(*phase / count);
    *position = sqrt(*position / count);
}

static void list_errors(const imf_correction *correction, json_t **entry) {
    const size_t count = correction->recorded.pulse_count;
    const size_t step = IMF_DIV_UP(count, MOST_REPORTED_PULSES);
    json_t *phases = json_array(), *positions = json_array();
    for (size_t p = 0; p < count; p += step) {
        const double *shift = correction->errors[p].shift;
        imf_json_append(&phases, imf_json_number(correction->errors[p].phase));
        imf_json_append(&positions, json_pack("[fff]", shift[0], shift[1], shift[2]));
    }
    imf_json_set(entry, "pulse_step", json_integer((json_int_t)step));
    imf_json_set(entry, "phase_error", phases);
    imf_json_set(entry, "position_error", positions);
}

static void report(imf_task *task, const imf_correction *correction,
                   const imf_autofocus_result *result) {
    static const char *const reasons[] = {
        [IMF_FOCUS_NOT_SHARPER] = "no correction makes it sharper",
        [IMF_FOCUS_NO_EVIDENCE] =
            "the echoes show no error that the scene or noise could not have made",
        [IMF_FOCUS_MOVES_SCENE] = "the correction would move the scene for little gain",
        [IMF_FOCUS_BLURS_OTHERS] =
            "what focuses one target would blur others, so that one may be moving"};
    const char *model = result->rounds == 0                 ? "none"
                        : result->model == IMF_ERRORS_PHASE ? "phase"
                                                            : "position";
    double phase, position;
    measure_errors(correction, &phase, &position);
    json_t *entry =
        json_pack("{ss si si so so so so}", "model", model, "rounds", result->rounds, "points",
                  result->points, "entropy_before", imf_json_number(result->entropy_before),
                  "entropy_after", imf_json_number(result->entropy_after), "phase_error_rms",
                  imf_json_number(phase), "position_error_rms", imf_json_number(position));
    list_errors(correction, &entry);
    if (result->rounds == 0)
        imf_json_set(&entry, "reason", json_string(reasons[result->doubt]));
    imf_task_detail(task, "autofocus", entry);
    if (result->rounds == 0)
        imf_run_note(task->run, "autofocus: kept the image as it is, since %s; entropy %.3f",
                     reasons[result->doubt], result->entropy_before);
    else
        imf_run_note(
            task->run,
            "autofocus: removed a %s error of %.3g %s rms; entropy %.3f before, %.3f after", model,
            result->model == IMF_ERRORS_PHASE ? phase : position,
            result->model == IMF_ERRORS_PHASE ? "rad" : "m", result->entropy_before,
            result->entropy_after);
}

imf_autofocus_request imf_autofocus_request_of(imf_task *task, const imf_placement *placement,
                                               const imf_grid *grid,
                                               const imf_correction *correction) {
    const imform_options *options = task->run->options;
    return (imf_autofocus_request){task,
                                   placement,
                                   grid,
                                   correction,
                                   (imf_error_model)imf_option_integer(options, "autofocus-model"),
                                   (int)imf_option_integer(options, "autofocus-rounds")};
}

imf_status imf_autofocus_run(imf_task *task, const imf_placement *placement,
                             const imf_radar_setup *setup, const imf_correction *correction,
                             imf_radar_image *image, imf_error *error) {
    const imform_options *options = task->run->options;
    const imf_autofocus_request request =
        imf_autofocus_request_of(task, placement, &setup->grid, correction);
    imf_autofocus_result result;
    IMF_TRY(imf_autofocus(&request, image, &result, error));
    report(task, correction, &result);
    const char *path = imf_option_text(options, "save-correction");
    return path
               ? imf_correction_save(correction, path, imf_option_flag(options, "overwrite"), error)
               : IMF_OK;
}
