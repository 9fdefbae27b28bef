#include "pipeline/raw/execute/chain.h"

#include <math.h>
#include <stdlib.h>

#include "pipeline/core/words.h"
#include "pipeline/raw/execute/fusion.h"
#include "pipeline/raw/stages/geometry.h"
#include "pipeline/raw/stages/lens.h"

static const imf_param picture_params[] = {
    {"neutral", IMF_PARAM_FLAG,
     .help = "For measurement: --tone plain, clipped highlights, and no hot-pixel repair, "
             "denoising, sharpening, baseline exposure or gain table. Options that are given "
             "still apply."},
    {"orientation", IMF_PARAM_CHOICE, "upright|sensor", "upright",
     .help = "Turn the picture upright, or keep the sensor's rows and record the turn in a tag."},
    {0},
};
const imf_param_group imf_params_picture = {"picture", picture_params};

static void release_steps(imf_chain *chain) {
    for (int i = 0; i < IMF_MAX_STAGES; i++) {
        for (int table = 0; table < IMF_MAX_TABLES; table++) {
            free(chain->steps[i].tables[table].owned);
            chain->steps[i].tables[table] = (imf_raw_table){0};
        }
    }
    chain->schedule = (imf_schedule){0};
}

void imf_chain_free(imf_chain *chain) {
    release_steps(chain);
    for (int i = 0; i < IMF_MAX_STAGES; i++)
        free(chain->kept[i]);
}

static imf_status check_frame(const imf_raw_info *info, imf_error *error) {
    const imf_rect whole = {0, 0, info->width, info->height};
    if (info->width < info->pattern_width || info->height < info->pattern_height)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "the mosaic has %d x %d sites, and so lacks some colours; it needs at "
                        "least %d x %d",
                        info->width, info->height, info->pattern_width, info->pattern_height);
    if (info->crop.width < 1 || info->crop.height < 1 || !imf_rect_contains(whole, info->crop))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "the default crop is not inside the frame; the file is damaged");
    return IMF_OK;
}

/* As --wb takes them. */
static void report_gains(const imf_raw_setup *setup) {
    json_t *gains = json_array();
    for (int i = 0; i < setup->frame->info.colours; i++)
        json_array_append_new(gains, json_real(round(1e5 * setup->colour.gains[i]) / 1e5));
    imf_task_detail(setup->task, "wb_gains", gains);
}

static imf_status solve_colour(imf_raw_setup *setup, imf_error *error) {
    imf_colour_solution *colour = &setup->colour;
    imf_raw_frame measured = *setup->frame;
    if (imf_option_given(setup->options, "wb-area"))
        IMF_TRY(imf_samples_under(setup, "wb-area", &measured.info.crop, error));
    IMF_TRY(imf_colour_solve(setup->options, &measured, &setup->warnings, colour, error));
    double least = INFINITY;
    for (int i = 0; i < setup->frame->info.colours; i++)
        least = fmin(least, colour->gains[i]);
    for (int i = 0; i < setup->frame->info.colours; i++)
        colour->gains[i] /= least;
    const bool automatic = imf_word_index("auto", imf_option_text(setup->options, "wb")) == 0;
    if (automatic || imf_option_given(setup->options, "wb-area"))
        report_gains(setup);
    return IMF_OK;
}

static imf_status prepare_steps(imf_chain *chain, imf_raw_setup *setup, const imf_stage *last,
                                imf_raw_shape *shape, imf_error *error) {
    const imf_job *job = setup->options->job;
    for (int i = 0; job->stages[i]; i++) {
        if (job->stages[i]->by_format)
            continue;
        const imf_raw_stage *stage = (const imf_raw_stage *)job->stages[i];
        imf_raw_step *step = &chain->steps[chain->schedule.stage_count];
        *step = (imf_raw_step){.stage = &stage->stage, .shape = *shape, .cell = {0, 0, 1, 1}};
        setup->kept = &chain->kept[i];
        IMF_TRY(stage->prepare(setup, step, error));
        *shape = step->shape;
        if (step->kernel)
            chain->schedule.stages[chain->schedule.stage_count++] = step->stage;
        if (step->stage == last)
            break;
    }
    return IMF_OK;
}

static void set_format(imf_chain *chain, const imf_raw_setup *setup, imf_raw_shape shape) {
    const int orientation = IMF_CLAMP(chain->frame->info.orientation, 1, 8);
    chain->area = shape.area;
    chain->turn = imf_raw_turn(setup);
    const imf_rect picture = imf_chain_turned(chain, shape.area);
    chain->format =
        (imf_picture_format){.width = picture.width,
                             .height = picture.height,
                             .channels = shape.planes,
                             .type = setup->output,
                             .space = setup->colour.space,
                             .linear = shape.linear,
                             .orientation = chain->turn == orientation ? 1 : orientation};
}

static bool can_fuse(const imf_schedule *schedule, int first, int count, imf_device device,
                     const void *executor) {
    const imf_chain *chain = executor;
    (void)schedule;
    return device == IMF_CPU || imf_fusion_exists(chain->steps + first, count);
}

imf_status imf_chain_prepare(imf_chain *chain, imf_task *task, const imf_raw_frame *frame,
                             const imf_develop_settings *settings, imf_error *error) {
    release_steps(chain);
    chain->task = task;
    chain->frame = frame;
    chain->samples_on_gpu = settings->samples_on_gpu;
    const imf_raw_info *info = &frame->info;
    imf_raw_setup setup = {.task = task,
                           .options = task->run->options,
                           .frame = frame,
                           .warnings = imf_task_warnings(task),
                           .neutral = imf_option_flag(task->run->options, "neutral"),
                           .first_step = chain->steps,
                           .threads = settings->threads,
                           .output = settings->output};
    IMF_TRY(check_frame(info, error));
    IMF_TRY(solve_colour(&setup, error));
    IMF_TRY(imf_lens_solve(&setup, &setup.lens, error));
    imf_raw_shape shape = {
        imf_raw_channels(info), {0, 0, info->width, info->height}, info->crop, .linear = true};
    IMF_TRY(prepare_steps(chain, &setup, settings->last_stage, &shape, error));
    set_format(chain, &setup, shape);
    imf_schedule_group(&chain->schedule, &settings->placement, task->run->fuse ? can_fuse : NULL,
                       chain);
    return IMF_OK;
}
