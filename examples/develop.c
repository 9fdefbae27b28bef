/* Develops a short stream of frames from a camera's buffer, with one plan.
 *
 *     cc develop.c $(pkg-config --cflags --libs imform) -o develop */
#include <stdint.h>
#include <stdio.h>

#include <imform/imform.h>

enum { WIDTH = 640, HEIGHT = 480, FRAMES = 3 };

/* Stands in for the camera: an orange wall behind RGGB filters, in 12 bits. */
static void expose(uint16_t mosaic[HEIGHT][WIDTH], int brightness) {
    static const int colour[2][2] = {{300, 200}, {200, 50}};
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            mosaic[y][x] = (uint16_t)(64 + brightness * colour[y % 2][x % 2]);
}

static imform_status develop_frames(imform_plan *plan) {
    static uint16_t samples[HEIGHT][WIDTH];
    const imform_array mosaic = {
        .data = samples, .type = IMFORM_UINT16, .rank = 2, .shape = {HEIGHT, WIDTH}};
    imform_array picture = {0}; /* the first frame allocates it, and the others reuse it */
    imform_status status = IMFORM_OK;
    for (int frame = 0; frame < FRAMES && status == IMFORM_OK; frame++) {
        expose(samples, frame + 1);
        status = imform_plan_run(plan, (imform_input){.array = &mosaic},
                                 (imform_output){.array = &picture});
        const uint8_t *rgb = picture.data;
        if (status == IMFORM_OK)
            printf("frame %d: %zu x %zu pixels; the first is %d, %d, %d\n", frame, picture.shape[1],
                   picture.shape[0], rgb[0], rgb[1], rgb[2]);
    }
    imform_array_free(&picture);
    return status;
}

int main(void) {
    static const char *const settings[][2] = {
        {"cfa", "RGGB"}, {"black", "64"}, {"white", "4095"}, {"wb", "none"}, {"color", "camera"}};
    imform_context *context = imform_context_create();
    imform_options *options = imform_options_create(IMFORM_JOB_RAW);
    imform_plan *plan = imform_plan_create(context, options);
    const char *failure = plan ? NULL : "out of memory";
    for (size_t i = 0; i < sizeof settings / sizeof *settings && !failure; i++)
        if (imform_options_set(options, settings[i][0], settings[i][1]) != IMFORM_OK)
            failure = imform_options_error(options);
    if (!failure && develop_frames(plan) != IMFORM_OK)
        failure = imform_context_text(context, IMFORM_TEXT_ERROR);
    if (failure)
        fprintf(stderr, "%s\n", failure);
    imform_plan_destroy(plan);
    imform_options_destroy(options);
    imform_context_destroy(context);
    return failure != NULL;
}
