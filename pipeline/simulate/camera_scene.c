/* The simulated camera. */
#include "pipeline/simulate/camera_scene.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/camera/raw_info.h"
#include "io/colour_matrix.h"
#include "pipeline/raw/sources/decode_options.h"
#include "pipeline/simulate/painter.h"

enum { BLACK = 512, WHITE = 16383, COLUMNS = 128 };

/* Invented, and typical of a camera with a Bayer filter. */
static const imf_matrix xyz_to_camera = {
    3, 3, {{0.70, -0.13, -0.07}, {-0.46, 1.25, 0.23}, {-0.09, 0.18, 0.62}}};

static const float full_well = 12000, read_noise = 2.5f; /* electrons */

typedef struct {
    imf_painter painter;
    imf_light response[3]; /* of each filter to linear sRGB; green reads 1 for white */
} camera;

static imf_status describe(const imf_scene *scene, imf_raw_info *info, camera *view,
                           imf_error *error) {
    IMF_TRY(imf_raw_check_size(scene->width, scene->height, error));
    imf_raw_info_init(info, scene->width, scene->height);
    IMF_TRY(imf_apply_cfa(scene->cfa ? scene->cfa : "RGGB", info, error));
    info->black[0][0][0] = BLACK;
    info->white = WHITE;
    info->capture = (imf_capture){"imform", "Simulated camera"};

    const imf_matrix srgb = imf_space_to_xyz(IMF_SPACE_SRGB);
    const imf_matrix response = imf_matrix_product(xyz_to_camera, srgb);
    const imf_matrix neutral = imf_matrix_product(xyz_to_camera, imf_xyz_d65());
    view->painter = imf_painter_for(scene);
    for (int c = 0; c < 3; c++) {
        const double *row = info->colours == 1 ? srgb.at[1] : response.at[c];
        const double scale = info->colours == 1 ? 1 : 1 / neutral.at[1][0];
        view->response[c] = (imf_light){row[0] * scale, row[1] * scale, row[2] * scale};
        info->colour.gains[c] = neutral.at[1][0] / neutral.at[c][0];
    }
    info->colour.has_gains = info->colours > 1;
    info->colour.illuminant_count = info->colours > 1;
    info->colour.illuminants[0].kelvin = 6504;
    imf_matrix_store(xyz_to_camera, info->colour.illuminants[0].xyz_to_camera, 3);
    return IMF_OK;
}

/* Nearly normal, with a variance of 1: the sum of four bytes. */
static float deviate(uint32_t bits) {
    return (float)((int)((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24)) -
                   510) /
           147.8f;
}

static void expose_columns(const camera *view, const imf_raw_frame *frame, int left) {
    const imf_scene *scene = view->painter.scene;
    const int count = IMF_MIN(COLUMNS, scene->width - left);
    imf_painter_column columns[COLUMNS];
    for (int i = 0; i < count; i++)
        columns[i] = imf_painter_column_at(&view->painter, left + i);
    for (int y = 0; y < scene->height; y++) {
        uint16_t *row = imf_picture_row(&frame->samples, y);
        for (int x = left; x < left + count; x++) {
            const imf_light light = imf_paint(&view->painter, &columns[x - left], y);
            const imf_light filter = view->response[imf_raw_colour_at(&frame->info, x, y, 0)];
            float signal = light.r * filter.r + light.g * filter.g + light.b * filter.b;
            const float spread = sqrtf(IMF_MAX(signal, 0) * full_well + read_noise * read_noise);
            signal += (float)scene->noise * spread / full_well *
                      deviate(imf_scene_hash(x, y, ~scene->seed));
            const float level = BLACK + signal * (WHITE - BLACK) + 0.5f;
            row[x] = (uint16_t)IMF_CLAMP(level, 0, WHITE);
        }
    }
}

imf_status imf_scene_render(const imf_scene *scene, int threads, imf_raw_frame *frame,
                            imf_error *error) {
    camera view;
    *frame = (imf_raw_frame){0};
    IMF_TRY(describe(scene, &frame->info, &view, error));
    frame->samples = imf_raw_samples_at(&frame->info, NULL);
    frame->samples.data = imf_host_alloc(scene->height, frame->samples.stride);
    if (!frame->samples.data)
        return IMF_FAIL_MEMORY(error);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int left = 0; left < scene->width; left += COLUMNS)
        expose_columns(&view, frame, left);
    return IMF_OK;
}

imf_status imf_scene_write(const imf_scene *scene, int threads, imf_dng_storage storage,
                           const char *path, bool replace, imf_error *error) {
    imf_raw_frame frame = {0};
    imf_writer writer = {0};
    imf_status status = imf_writer_open(&writer, path, replace, error);
    if (status == IMF_OK)
        status = imf_scene_render(scene, threads, &frame, error);
    if (status == IMF_OK)
        status = imf_dng_write(&writer, &frame, storage, error);
    free(frame.samples.data);
    return imf_writer_finish(&writer, status, error);
}
