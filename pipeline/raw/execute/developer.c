#include "pipeline/raw/execute/developer.h"

#include <stdlib.h>

#include "pipeline/raw/execute/gpu.h"
#include "pipeline/runtime/device.h"

struct imf_developer {
    imf_run *run;
    imf_chain chain;
    imf_piece_buffers buffers;
    imf_gpu_executor gpu;

    imf_cpu_limits limits;
    size_t memory;
    imf_rect largest_part; /* only its size counts */
    imf_piece largest_piece;
    bool begun_on_gpu, band_on_gpu;
    /* The part of the picture that the GPU holds. It makes as much as fits at once, and then serves
     * band after band from it. */
    imf_rect held_part, held_window;
};

imf_status imf_developer_create(imf_developer **developer, imf_run *run, imf_error *error) {
    imf_developer *fresh = *developer = calloc(1, sizeof *fresh);
    if (!fresh)
        return IMF_FAIL_MEMORY(error);
    fresh->run = run;
    fresh->gpu.chain = &fresh->chain;
    fresh->gpu.buffers = &fresh->buffers;
    return IMF_OK;
}

void imf_developer_destroy(imf_developer *developer) {
    if (!developer)
        return;
    imf_queue_close(&developer->gpu.queue);
    imf_piece_buffers_free(&developer->buffers);
    imf_chain_free(&developer->chain);
    free(developer);
}

static imf_status choose_pieces(imf_developer *developer, imf_error *error) {
    return imf_piece_choose(&developer->chain, &developer->limits, developer->memory,
                            &developer->largest_part, &developer->largest_piece, error);
}

imf_status imf_developer_begin(imf_developer *developer, imf_task *task, const imf_raw_frame *frame,
                               const imf_develop_settings *settings, imf_picture_format *format,
                               imf_error *error) {
    developer->begun_on_gpu = false;
    developer->held_part = (imf_rect){0};
    IMF_TRY(imf_chain_prepare(&developer->chain, task, frame, settings, error));
    const bool one_group = developer->chain.schedule.group_count == 1;
    developer->memory = settings->memory;
    developer->limits =
        (imf_cpu_limits){settings->baseline ? IMF_ISA_BASELINE : developer->run->isa,
                         IMF_MAX(settings->threads, 1), settings->memory / (one_group ? 1 : 2)};
    *format = developer->chain.format;
    IMF_TRY(choose_pieces(developer, error));
    imf_piece_buffers_trim(&developer->buffers, &developer->largest_piece, developer->memory);
    return IMF_OK;
}

void imf_developer_begin_again(imf_developer *developer) {
    developer->held_part = (imf_rect){0};
}

static imf_status enter_gpu(imf_developer *developer, imf_error *error) {
    const imf_gpu *gpu;
    IMF_TRY(imf_run_gpu(developer->run, developer->chain.task, &gpu, error));
    if (developer->begun_on_gpu)
        return IMF_OK;
    const size_t available = imf_run_gpu_memory(developer->run, gpu);
    if (imf_piece_bytes(developer->largest_piece.bytes, IMF_GPU) > available) {
        developer->memory = available;
        IMF_TRY(choose_pieces(developer, error));
    }
    IMF_TRY(imf_gpu_executor_begin(&developer->gpu, &developer->largest_piece, error));
    developer->begun_on_gpu = true;
    return IMF_OK;
}

/* A last group stores the piece in rows that start at `target`. */
static void run_on_cpu(imf_developer *developer, const imf_piece *piece, int index, void *target,
                       size_t stride) {
    const imf_chain *chain = &developer->chain;
    const imf_piece_buffers *buffers = &developer->buffers;
    const imf_group *group = &chain->schedule.groups[index];
    IMF_RANGE(group->name);
    const double start_ms = imf_now_ms();
    const imf_planes in = index > 0
                              ? imf_piece_buffers_planes(buffers, chain, piece, index - 1, IMF_CPU)
                              : (imf_planes){0};
    const imf_planes out = imf_piece_buffers_planes(buffers, chain, piece, index, IMF_CPU);
    const imf_destination destination =
        imf_group_ends_chain(chain, group)
            ? imf_chain_destination(chain, piece->window, target, stride)
            : imf_destination_of_planes(&out);
    imf_cpu_run(chain, group, &piece->tiles[index], developer->limits.isa, &in, &destination,
                buffers->of[IMF_HOST_WORKSPACE].data);
    const imf_work work = {group->name, (double)destination.rect.width * destination.rect.height,
                           "pixel"};
    imf_task_record_cpu(chain->task, work, start_ms);
}

static imf_status run_piece(imf_developer *developer, imf_rect part, void *target, size_t stride,
                            imf_error *error) {
    const imf_schedule *schedule = &developer->chain.schedule;
    imf_piece piece;
    imf_piece_lay_out(&piece, &developer->chain, part, &developer->limits);
    /* An upload of the piece before may still be reading the host's planes. */
    IMF_TRY(schedule->group_count > 1 && developer->begun_on_gpu
                ? imf_queue_finish(&developer->gpu.queue, error)
                : IMF_OK);
    IMF_TRY(imf_piece_buffers_reserve(&developer->buffers, &piece, IMF_CPU, error));
    IMF_TRY(imf_gpu_executor_reserve(&developer->gpu, &piece, error));
    for (int i = 0; i < schedule->group_count; i++) {
        if (schedule->groups[i].device == IMF_GPU)
            IMF_TRY(imf_gpu_executor_run(&developer->gpu, &piece, i, error));
        else
            run_on_cpu(developer, &piece, i, target, stride);
    }
    developer->held_window = piece.window;
    return IMF_OK;
}

static imf_status fetch(imf_developer *developer, imf_rect part, void *target, size_t stride,
                        imf_error *error) {
    imf_queue *queue = &developer->gpu.queue;
    const imf_picture held = imf_gpu_executor_part(&developer->gpu, developer->held_window, part);
    const size_t row_bytes = part.width * imf_chain_pixel_size(&developer->chain);
    const imf_copy rows = {target, stride, held.data, held.stride, row_bytes, part.height};
    return developer->band_on_gpu ? imf_queue_copy(queue, rows, error)
                                  : imf_queue_download(queue, rows, error);
}

/* Makes `part`, or as many of its first rows as the GPU already holds. Without a `target`, they
 * stay where the GPU has them. */
static imf_status make_part(imf_developer *developer, imf_rect *part, void *target, size_t stride,
                            imf_error *error) {
    const imf_chain *chain = &developer->chain;
    if (chain->schedule.groups[chain->schedule.group_count - 1].device == IMF_CPU)
        return run_piece(developer, *part, target, stride, error);
    imf_rect *held = &developer->held_part;
    const bool whole_rows = part->width == chain->format.width;
    const imf_rect first_row = {part->x, part->y, part->width, 1};
    if (!whole_rows || !imf_rect_contains(*held, first_row)) {
        imf_rect ahead = *part;
        if (whole_rows)
            ahead.height = IMF_MIN(developer->largest_part.height, chain->format.height - part->y);
        *held = (imf_rect){0};
        IMF_TRY(run_piece(developer, ahead, NULL, 0, error));
        *held = ahead;
    }
    part->height = IMF_MIN(part->height, held->y + held->height - part->y);
    return target ? fetch(developer, *part, target, stride, error) : IMF_OK;
}

static imf_status make_band(imf_developer *developer, int first_row, const imf_picture *band,
                            imf_error *error) {
    const imf_rect largest = developer->largest_part;
    const int width = developer->chain.format.width;
    const size_t pixel = imf_chain_pixel_size(&developer->chain);
    for (int row = 0; row < band->height;) {
        imf_rect part = {0, first_row + row, 0, IMF_MIN(largest.height, band->height - row)};
        for (; part.x < width; part.x += part.width) {
            part.width = IMF_MIN(largest.width, width - part.x);
            char *target = band->data ? (char *)imf_picture_row(band, row) + part.x * pixel : NULL;
            IMF_TRY(make_part(developer, &part, target, band->stride, error));
        }
        row += part.height;
    }
    return developer->begun_on_gpu ? imf_queue_finish(&developer->gpu.queue, error) : IMF_OK;
}

/* `room` is NULL unless the band is to stay on the GPU. */
static imf_status place_and_make_band(imf_developer *developer, int first_row, imf_picture *band,
                                      imf_buffer *room, imf_error *error) {
    const imf_picture_format *format = &developer->chain.format;
    if (imf_schedule_uses_gpu(&developer->chain.schedule))
        IMF_TRY(enter_gpu(developer, error));
    const bool in_one_piece = developer->largest_part.width == format->width &&
                              developer->largest_part.height == format->height;
    developer->band_on_gpu = room != NULL;
    if (room && !in_one_piece)
        IMF_TRY(imf_buffer_fit(room, IMF_ON_GPU, band->stride * (size_t)band->height, error));
    if (room)
        band->data = in_one_piece ? NULL : room->data;
    IMF_TRY(make_band(developer, first_row, band, error));
    if (!band->data)
        *band = imf_gpu_executor_part(&developer->gpu, developer->held_window,
                                      (imf_rect){0, first_row, band->width, band->height});
    return IMF_OK;
}

imf_status imf_developer_rows_on_gpu(imf_developer *developer, int first_row, imf_picture *band,
                                     imf_buffer *room, imf_error *error) {
    const imf_status status = place_and_make_band(developer, first_row, band, room, error);
    if (status != IMF_OK) { /* Nothing may go on using the band, the frame or the task. */
        imf_queue_close(&developer->gpu.queue);
        developer->begun_on_gpu = false;
        developer->held_part = (imf_rect){0};
    }
    return status;
}

imf_status imf_developer_rows(imf_developer *developer, int first_row, const imf_picture *band,
                              imf_error *error) {
    imf_picture rows = *band;
    return imf_developer_rows_on_gpu(developer, first_row, &rows, NULL, error);
}

const imf_schedule *imf_developer_schedule(const imf_developer *developer) {
    return &developer->chain.schedule;
}

void imf_developer_describe(const imf_developer *developer, imf_text *text) {
    const imf_schedule *schedule = &developer->chain.schedule;
    const imf_picture_format *format = &developer->chain.format;
    const imf_rect part = developer->largest_part;
    const size_t *bytes = developer->largest_piece.bytes;
    imf_text_add(text, "  memory for these stages: %s on the host",
                 imf_phrase_bytes((double)imf_piece_bytes(bytes, IMF_CPU)).text);
    if (imf_schedule_uses_gpu(schedule))
        imf_text_add(text, ", %s on the GPU",
                     imf_phrase_bytes((double)imf_piece_bytes(bytes, IMF_GPU)).text);
    if (part.width < format->width || part.height < format->height)
        imf_text_add(text, ", in pieces of up to %d x %d pixels", part.width, part.height);
    imf_text_add(text, "\n");
}
