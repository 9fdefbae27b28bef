#include "pipeline/sar/crew/crew.h"

#include <math.h>
#include <string.h>

#include "pipeline/core/run_gpu.h"
#include "pipeline/sar/autofocus/autofocus.h"
#include "pipeline/sar/crew/assemble.h"
#include "pipeline/sar/factorized/plan.h"
#include "pipeline/team/records.h"

static const double ASKING_INTERVAL_MS = 250;

/* Tells a rank that reads another collection under the same name. */
typedef struct {
    size_t pulses, samples, points;
    double geometry; /* a sum of magnitudes, which machines may round differently */
} scene_mark;

static scene_mark mark_scene(const imf_radar_scene *scene) {
    const imf_echoes *echoes = &scene->collection.echoes;
    scene_mark mark = {echoes->pulse_count, echoes->sample_count, imf_grid_points(&scene->grid)};
    for (size_t p = 0; p < echoes->pulse_count; p++) {
        const imf_pulse *pulse = &echoes->pulses[p];
        const double term = imf_length(imf_pulse_position(pulse)) + fabs(pulse->ref);
        mark.geometry += isfinite(term) ? term * fabs(pulse->weight) : 0;
    }
    return mark;
}

static imf_plan_mark mark_plan(const imf_execution *execution) {
    const imf_backprojection *constants = &execution->design->backprojection;
    const int *size = execution->design->tiling.size;
    return (imf_plan_mark){{constants->tile_count, (uint64_t)size[0], (uint64_t)size[1],
                            (uint64_t)size[2], (uint64_t)constants->bins, constants->lookup,
                            constants->model,
                            execution->factors ? (uint64_t)execution->factors->ladder.count : 0}};
}

void imf_crew_begin(imf_crew *crew, imf_run *run, imf_radar_scene *scene,
                    const imf_correction *correction) {
    *crew = (imf_crew){scene, correction, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (imf_run_ranks(run) > 1)
        run->team->crew = crew;
}

imf_crew *imf_crew_for(const imf_run *run, const imf_echoes *echoes, const imf_grid *grid) {
    imf_crew *crew = run->team ? run->team->crew : NULL;
    return crew && echoes == &crew->scene->collection.echoes && grid == &crew->scene->grid ? crew
                                                                                           : NULL;
}

/* ---- The leader ---- */

/* Keeps the first failure of any rank, and returns it. `mark` may be NULL. */
static imf_status judge(imf_crew *crew, imf_status status, const imf_plan_mark *mark,
                        imf_error *error) {
    pthread_mutex_lock(&crew->lock);
    if (status == IMF_OK && mark && crew->marked && memcmp(mark, &crew->mark, sizeof *mark) != 0)
        status = IMF_FAIL(error, IMF_ERROR_INPUT,
                          "the ranks came to different plans; give them the same files, and "
                          "machines of one kind");
    if (status == IMF_OK && mark) {
        crew->mark = *mark;
        crew->marked = true;
    }
    imf_parcel_fail(&crew->verdict, status, error);
    status = imf_parcel_outcome(&crew->verdict, error);
    pthread_mutex_unlock(&crew->lock);
    return status;
}

static void answer_follower(void *owner, int rank, imf_parcel *question, imf_parcel *answer) {
    (void)rank;
    imf_crew *crew = owner;
    imf_plan_mark mark;
    imf_share_range read = {0};
    imf_take_rows(question, crew->task);
    const bool marked = IMF_PARCEL_TAKE(question, mark);
    IMF_PARCEL_TAKE(question, read);
    imf_parcel_take(question, crew->scene->collection.bad_samples + read.first,
                    read.count * sizeof(uint32_t));
    imf_error error;
    imf_status status = imf_parcel_outcome(question, &error);
    if (status == IMF_OK)
        status = imf_run_poll(crew->task->run, &error);
    imf_parcel_fail(answer, judge(crew, status, marked ? &mark : NULL, &error), &error);
}

void imf_crew_order(imf_crew *crew, const imf_task *task, const imf_piece_order *order) {
    const scene_mark mark = mark_scene(crew->scene);
    imf_parcel parcel = {0};
    IMF_PARCEL_PUT(&parcel, *order);
    IMF_PARCEL_PUT(&parcel, mark);
    if (crew->correction->errors)
        imf_parcel_put(&parcel, crew->correction->errors, mark.pulses * sizeof(imf_pulse_error));
    crew->task = task;
    crew->settled = crew->marked = false;
    crew->verdict = (imf_parcel){0};
    imf_desk_open(&crew->desk, task->run, &parcel, answer_follower, crew);
}

static imf_status settle_as_leader(imf_crew *crew, imf_status status, const imf_share *share,
                                   imf_error *error) {
    const imf_plan_mark mark = share ? mark_plan(share->whole) : (imf_plan_mark){0};
    judge(crew, status, share ? &mark : NULL, error);
    imf_desk_close(&crew->desk);
    imf_team_announce(crew->task->run, &crew->verdict);
    return imf_parcel_outcome(&crew->verdict, error);
}

/* ---- Both ---- */

static imf_status settle_as_follower(imf_crew *crew, imf_status status, const imf_share *share,
                                     imf_error *error) {
    const imf_run *run = crew->task->run;
    imf_parcel result = {0};
    imf_parcel_fail(&result, status, error);
    if (status == IMF_OK && share) {
        const imf_plan_mark mark = mark_plan(share->whole);
        const imf_share_range read = share->split.by_blocks ? (imf_share_range){0} : share->pulses;
        imf_put_rows(&result, crew->task);
        IMF_PARCEL_PUT(&result, mark);
        IMF_PARCEL_PUT(&result, read);
        imf_parcel_put(&result, crew->scene->collection.bad_samples + read.first,
                       read.count * sizeof(uint32_t));
    }
    imf_team_sign_off(run, &result);
    imf_parcel_receive(&crew->verdict, run->team->place, 0);
    return imf_parcel_outcome(&crew->verdict, error);
}

/* `share` is NULL if the piece failed before its execution. */
static imf_status settle(imf_crew *crew, imf_status status, const imf_share *share,
                         imf_error *error) {
    if (crew->settled)
        return status;
    crew->settled = true;
    return imf_run_follows(crew->task->run) ? settle_as_follower(crew, status, share, error)
                                            : settle_as_leader(crew, status, share, error);
}

imf_status imf_crew_settle(imf_crew *crew, imf_status status, imf_error *error) {
    return settle(crew, status, NULL, error);
}

/* Ends this rank's share soon after another's has failed. */
static imf_status watch(void *watcher, imf_error *error) {
    imf_crew *crew = watcher;
    if (!imf_run_follows(crew->task->run))
        return judge(crew, IMF_OK, NULL, error);
    if (imf_now_ms() - crew->asked_ms < ASKING_INTERVAL_MS)
        return IMF_OK;
    imf_parcel question = {0}, answer;
    imf_team_ask(crew->task->run, &question, &answer);
    const imf_status status = imf_parcel_outcome(&answer, error);
    imf_parcel_free(&answer);
    crew->asked_ms = imf_now_ms();
    return status;
}

imf_status imf_crew_execute(const imf_execution *execution, imf_error *error) {
    imf_crew *crew = execution->crew;
    const imf_task *task = execution->task;
    const imform_team *team = task->run->team->place;
    imf_share share = {execution,
                       imf_split_choose(execution->design, execution->factors != NULL, team->size),
                       team->rank, watch, crew};
    const imf_status status = settle(crew, imf_share_form(&share, error), &share, error);
    const double start_ms = imf_now_ms();
    const size_t received = status == IMF_OK ? imf_assemble(&share, team) : 0;
    if (status == IMF_OK && team->rank == 0) {
        imf_task_record_cpu(task, (imf_work){"assemble", (double)received, "B"}, start_ms);
        imf_task_detail(task, "split", json_string(share.split.by_blocks ? "blocks" : "pulses"));
    }
    imf_share_free(&share);
    return status;
}

/* ---- A follower ---- */

static imf_status obey(imf_crew *crew, imf_task *task, imf_parcel *parcel, imf_error *error) {
    imf_radar_scene *scene = crew->scene;
    imf_piece_order order = {0};
    scene_mark leaders = {0};
    IMF_TRY(imf_parcel_outcome(parcel, error));
    IMF_PARCEL_TAKE(parcel, order);
    IMF_PARCEL_TAKE(parcel, leaders);
    if (crew->correction->errors) {
        imf_parcel_take(parcel, crew->correction->errors,
                        scene->collection.echoes.pulse_count * sizeof(imf_pulse_error));
        imf_correction_update(crew->correction);
    }
    const scene_mark own = mark_scene(scene);
    if (own.pulses != leaders.pulses || own.samples != leaders.samples ||
        own.points != leaders.points ||
        fabs(own.geometry - leaders.geometry) > 1e-11 * own.geometry)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has other pulses or another grid than on rank 0; give all ranks the same "
                        "files");
    return imf_form_ordered_piece(task, &order, &scene->collection.echoes, &scene->grid, error);
}

static imf_status open_scene(imf_task *task, imf_radar_scene *scene, imf_correction *correction,
                             imf_error *error) {
    imf_run *run = task->run;
    if (run->inputs.count == 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "name at least one input");
    IMF_TRY(imf_task_add(task, run, run->inputs.items[0], NULL, error));
    if (imf_placement_uses(&run->placement, IMF_GPU))
        imf_run_start_gpu(run);
    IMF_TRY(imf_radar_scene_open(scene, task, run->inputs, error));
    return imf_autofocus_prepare(task, scene, (imform_paths){0}, correction, error);
}

imf_status imf_crew_follow(imf_run *run) {
    if (imf_option_flag(run->options, "explain"))
        return IMF_OK;
    imf_task task = {run};
    imf_radar_scene scene = {0};
    imf_correction correction = {0};
    imf_crew crew;
    imf_parcel order;
    const imf_status opened = open_scene(&task, &scene, &correction, &run->error);
    imf_crew_begin(&crew, run, &scene, &correction);
    crew.task = &task;
    while (imf_team_next_order(run, &order)) {
        imf_error error = run->error;
        crew.settled = false;
        crew.asked_ms = imf_now_ms();
        imf_crew_settle(&crew, opened == IMF_OK ? obey(&crew, &task, &order, &error) : opened,
                        &error);
        imf_parcel_free(&order);
    }
    run->team->crew = NULL;
    imf_correction_end(&correction);
    imf_radar_scene_close(&scene);
    return IMF_OK;
}
