/* A program written against release 0.1.0. It is compiled with that release's headers and linked
 * with today's library, so a changed structure, enumeration or signature makes it fail. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <imform/team.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition);                                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

enum { PULSES = 64, SAMPLES = 32, HEIGHT = 16, WIDTH = 24 };

static imform_options *options_for(imform_job job, const char *const *settings) {
    imform_options *options = imform_options_create(job);
    CHECK(options);
    for (; *settings; settings += 2)
        CHECK(imform_options_set(options, settings[0], settings[1]) == IMFORM_OK);
    return options;
}

static void count_failure(void *count, imform_message_kind kind, const char *text) {
    *(int *)count += kind == IMFORM_MESSAGE_FAILURE && strstr(text, "missing.dng");
}

static bool refuse_to_go_on(void *user, double fraction) {
    return user != NULL || fraction < 0;
}

static bool lend_memory(void *memory, imform_array *array) {
    array->data = memory;
    return true;
}

static void check_options(void) {
    imform_options *options = options_for(IMFORM_JOB_RAW, (const char *[]){"exposure", "1", NULL});
    imform_option first;
    CHECK(imform_option_at(IMFORM_JOB_RAW, 0, &first) && first.name && first.group && first.help);
    CHECK(imform_options_set(options, "exposure", "much") == IMFORM_ERROR_USAGE);
    CHECK(strstr(imform_options_error(options), "exposure"));
    CHECK(imform_options_save(options, "saved.json") == IMFORM_OK);
    imform_options_destroy(options);
    options = imform_options_create(IMFORM_JOB_RAW);
    CHECK(imform_options_load(options, "saved.json") == IMFORM_OK);
    CHECK(strtod(imform_options_get(options, "exposure"), NULL) == 1);
    CHECK(imform_nearest_word("exposur", (const char *[]){"exposure"}, 1));
    imform_options_destroy(options);
}

static void check_camera_files(imform_context *context) {
    imform_options *chart =
        options_for(IMFORM_JOB_SIMULATE_RAW, (const char *[]){"size", "300x200", NULL});
    imform_options *raw = options_for(IMFORM_JOB_RAW, (const char *[]){"overwrite", NULL, NULL});
    imform_options *compare = imform_options_create(IMFORM_JOB_COMPARE);
    imform_options *info = imform_options_create(IMFORM_JOB_INFO);
    const imform_paths input = {(const char *[]){"chart.dng"}, 1};
    bool within = false;
    int failures = 0;
    CHECK(imform_simulate(context, chart, "chart.dng") == IMFORM_OK);
    CHECK(imform_info(context, info, input) == IMFORM_OK);
    CHECK(strstr(imform_context_text(context, IMFORM_TEXT_RESULT), "300"));
    CHECK(imform_raw(context, raw, input, "chart.png") == IMFORM_OK);
    CHECK(strstr(imform_context_text(context, IMFORM_TEXT_TIMINGS), "decode"));
    CHECK(strstr(imform_context_text(context, IMFORM_TEXT_REPORT), "wall_ms"));
    CHECK(imform_compare(context, compare, "chart.png", "chart.png", &within) == IMFORM_OK);
    CHECK(within);
    imform_context_on_message(context, count_failure, &failures);
    CHECK(imform_raw(context, raw, (imform_paths){(const char *[]){"missing.dng"}, 1}, "a.png") ==
          IMFORM_ERROR_INPUT);
    CHECK(failures == 1 && imform_context_text(context, IMFORM_TEXT_ERROR)[0]);
    imform_context_on_message(context, NULL, NULL);
    imform_context_on_progress(context, refuse_to_go_on, NULL);
    CHECK(imform_raw(context, raw, input, "b.png") == IMFORM_CANCELLED);
    imform_context_on_progress(context, NULL, NULL);
    imform_options *const all[] = {chart, raw, compare, info};
    for (size_t i = 0; i < 4; i++)
        imform_options_destroy(all[i]);
}

/* A flat mosaic at a quarter of its range, in padded rows, gives a flat quarter. */
static void check_camera_plan(imform_context *context) {
    static unsigned short mosaic[HEIGHT][WIDTH + 8];
    static float pixels[HEIGHT][WIDTH][3];
    for (int i = 0; i < HEIGHT * WIDTH; i++)
        mosaic[i / WIDTH][i % WIDTH] = 1000;
    imform_options *options = options_for(
        IMFORM_JOB_RAW, (const char *[]){"cfa", "RGGB", "white", "4000", "wb", "1,1,1", "neutral",
                                         NULL, "tone", "linear", "depth", "32", NULL});
    imform_plan *plan = imform_plan_create(context, options);
    const imform_array input = {
        mosaic, IMFORM_UINT16, 2, {HEIGHT, WIDTH}, {sizeof mosaic[0], sizeof mosaic[0][0]}};
    imform_array picture = {0};
    imform_plan_on_allocate(plan, lend_memory, pixels);
    CHECK(imform_plan_run(plan, (imform_input){.array = &input},
                          (imform_output){.array = &picture}) == IMFORM_OK);
    CHECK(picture.type == IMFORM_FLOAT32 && picture.rank == 3 && picture.shape[1] == WIDTH);
    CHECK(pixels[8][12][1] > 0.2499f && pixels[8][12][1] < 0.2501f);
    imform_plan_destroy(plan);
    imform_options_destroy(options);
}

/* Phases refer to the origin, where a unit target echoes 1 throughout. */
static void check_radar_plan(imform_context *context) {
    static float echoes[PULSES][SAMPLES][2];
    static double track[PULSES][3];
    for (int p = 0; p < PULSES; p++) {
        memcpy(track[p], (double[]){0.1 * p - 3.2, -100, 50}, sizeof track[p]);
        for (int k = 0; k < SAMPLES; k++)
            echoes[p][k][0] = 1;
    }
    imform_options *options =
        options_for(IMFORM_JOB_SAR, (const char *[]){"freq", "10e9:10e6", "ref-range", "origin",
                                                     "x", "-2:2:0.25", "y", "-1:1:0.25", NULL});
    const imform_array positions = {track, IMFORM_FLOAT64, 2, {PULSES, 3}};
    const imform_array samples = {echoes, IMFORM_COMPLEX64, 2, {PULSES, SAMPLES}};
    CHECK(imform_options_set_array(options, "positions", &positions) == IMFORM_OK);
    imform_plan *plan = imform_plan_create(context, options);
    imform_array image = {0};
    imform_axis axes[3];
    CHECK(imform_plan_run(plan, (imform_input){.array = &samples},
                          (imform_output){.array = &image}) == IMFORM_OK);
    CHECK(imform_plan_grid(plan, axes) && axes[0].first == -2 && axes[1].count == 9);
    const float origin = ((const float *)image.data)[2 * (4 * axes[0].count + 8)];
    CHECK(image.type == IMFORM_COMPLEX64 && origin > 0.99f && origin < 1.01f);
    imform_array_free(&image);
    imform_plan_destroy(plan);
    imform_options_destroy(options);
}

int main(int argc, char **argv) {
    if (imform_serve_if_worker(argc, argv))
        return 0;
    imform_context *context = imform_context_create();
    CHECK(context && imform_version()[0]);
    CHECK(imform_context_use_workers(context, "/proc/self/exe") == IMFORM_OK);
    CHECK(imform_context_use_team(context, &(imform_team){sizeof(imform_team)}) ==
          IMFORM_ERROR_USAGE);
    CHECK(imform_devices(context) == IMFORM_OK);
    imform_context_cancel(context);
    check_options();
    check_camera_files(context);
    check_camera_plan(context);
    check_radar_plan(context);
    imform_context_destroy(context);
    return 0;
}
