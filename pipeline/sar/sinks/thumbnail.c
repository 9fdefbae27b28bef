#include "pipeline/sar/sinks/thumbnail.h"

#include <stdlib.h>

#include "pipeline/core/thumbnail.h"
#include "pipeline/sar/sinks/figure.h"

static imf_status reduce_figure(const imf_task *task, const imf_detected *detected,
                                imf_error *error) {
    imf_picture figure;
    imf_display display;
    const double start_ms = imf_now_ms();
    const imf_status status = imf_draw_figure(task->run, detected, &figure, &display, error);
    imf_task_record_cpu(task, (imf_work){.name = "thumbnail"}, start_ms);
    if (status == IMF_OK) {
        imf_thumbnail thumbnail;
        imf_thumbnail_begin(&thumbnail, task, &(imf_picture_format){figure.width, figure.height});
        imf_thumbnail_add(&thumbnail, &figure);
        imf_thumbnail_free(&thumbnail);
    }
    free(figure.data);
    return status;
}

imf_status imf_radar_thumbnail(imf_task *task, const imf_grid *layout, const imf_radar_image *image,
                               imf_detected *detected, imf_error *error) {
    imf_error unused;
    if (imf_thumbnail_step(task, layout->x.count, layout->y.count) == 0 || layout->voxels ||
        imf_detect_check(task->run->options, layout, &unused) != IMF_OK)
        return IMF_OK;
    if (!detected->levels)
        IMF_TRY(imf_detect(task, IMF_CPU, layout, image, false, detected, error));
    return reduce_figure(task, detected, error);
}
