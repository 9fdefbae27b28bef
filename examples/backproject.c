/* Forms the image of a point target from echoes and positions in memory, and finds its peak.
 *
 *     cc backproject.c $(pkg-config --cflags --libs imform) -o backproject */
#include <stdio.h>

#include <imform/imform.h>

enum { PULSES = 128, SAMPLES = 64 };

/* A radar on a rail, whose phases refer to the origin. A target there echoes 1 throughout. */
static void record(float echoes[PULSES][SAMPLES][2], double track[PULSES][3]) {
    for (int p = 0; p < PULSES; p++) {
        track[p][0] = 0.05 * (p - PULSES / 2.0);
        track[p][1] = -100;
        track[p][2] = 50;
        for (int k = 0; k < SAMPLES; k++)
            echoes[p][k][0] = 1;
    }
}

static void print_peak(const imform_array *image, const imform_axis axes[3]) {
    const float *parts = image->data;
    size_t peak = 0;
    float most = 0;
    for (size_t i = 0; i < axes[0].count * axes[1].count; i++) {
        const float power = parts[2 * i] * parts[2 * i] + parts[2 * i + 1] * parts[2 * i + 1];
        peak = power > most ? i : peak;
        most = power > most ? power : most;
    }
    const size_t row = peak / axes[0].count, column = peak % axes[0].count;
    printf("the peak has a power of %.2f, at x = %.2f m, y = %.2f m\n", most,
           axes[0].first + axes[0].step * (double)column,
           axes[1].first + axes[1].step * (double)row);
}

/* Returns NULL, or why it failed. */
static const char *form_image(imform_context *context, imform_options *options, imform_plan *plan) {
    static const char *const settings[][2] = {
        {"freq", "10e9:10e6"}, {"ref-range", "origin"}, {"x", "-2:4:0.125"}, {"y", "-3:3:0.125"}};
    static float echoes[PULSES][SAMPLES][2];
    static double track[PULSES][3];
    record(echoes, track);
    const imform_array samples = {
        .data = echoes, .type = IMFORM_COMPLEX64, .rank = 2, .shape = {PULSES, SAMPLES}};
    const imform_array positions = {
        .data = track, .type = IMFORM_FLOAT64, .rank = 2, .shape = {PULSES, 3}};
    if (imform_options_set_array(options, "positions", &positions) != IMFORM_OK)
        return imform_options_error(options);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        if (imform_options_set(options, settings[i][0], settings[i][1]) != IMFORM_OK)
            return imform_options_error(options);

    imform_array image = {0};
    imform_axis axes[3];
    if (imform_plan_run(plan, (imform_input){.array = &samples},
                        (imform_output){.array = &image}) != IMFORM_OK)
        return imform_context_text(context, IMFORM_TEXT_ERROR);
    if (imform_plan_grid(plan, axes))
        print_peak(&image, axes);
    imform_array_free(&image);
    return NULL;
}

int main(void) {
    imform_context *context = imform_context_create();
    imform_options *options = imform_options_create(IMFORM_JOB_SAR);
    imform_plan *plan = imform_plan_create(context, options);
    const char *failure = plan ? form_image(context, options, plan) : "out of memory";
    if (failure)
        fprintf(stderr, "%s\n", failure);
    imform_plan_destroy(plan);
    imform_options_destroy(options);
    imform_context_destroy(context);
    return failure != NULL;
}
