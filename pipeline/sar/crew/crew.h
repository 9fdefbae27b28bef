/* A radar job that a team shares. The leader runs the job as one process would, and gives an order
 * for each piece that it forms of the scene's own image. Every rank then plans that whole piece,
 * and executes its share. All else, such as the images for --verify, is formed by the leader. */
#ifndef IMF_PIPELINE_SAR_CREW_CREW_H
#define IMF_PIPELINE_SAR_CREW_CREW_H

#include "pipeline/sar/autofocus/correction.h"
#include "pipeline/sar/form.h"
#include "pipeline/sar/form/executor.h"
#include "pipeline/sar/scene/scene.h"
#include "pipeline/team/desk.h"

/* What the ranks' plans must agree in for their shares to fit together. */
typedef struct {
    uint64_t choices[8];
} imf_plan_mark;

typedef struct imf_crew {
    imf_radar_scene *scene;
    const imf_correction *correction;

    /* Of the piece in hand: */
    const imf_task *task;
    bool settled;    /* the ranks have agreed on its outcome */
    double asked_ms; /* when a follower last asked whether to go on */
    imf_desk desk;
    pthread_mutex_t lock; /* guards the rest, on the leader */
    imf_parcel verdict;
    imf_plan_mark mark;
    bool marked;
} imf_crew;

/* Lets the run's team, if it has one, share this scene's formations. */
void imf_crew_begin(imf_crew *crew, imf_run *run, imf_radar_scene *scene,
                    const imf_correction *correction);
/* NULL if this process is to form that image alone. */
imf_crew *imf_crew_for(const imf_run *run, const imf_echoes *echoes, const imf_grid *grid);

/* On the leader, these two enclose the planning and execution of a piece. */
void imf_crew_order(imf_crew *crew, const imf_task *task, const imf_piece_order *order);
/* Returns the outcome of all ranks, given this one's. */
imf_status imf_crew_settle(imf_crew *crew, imf_status status, imf_error *error);

/* imf_execute, for an execution that has a crew. */
imf_status imf_crew_execute(const imf_execution *execution, imf_error *error);

/* All that a follower does between the team's begin and end. */
imf_status imf_crew_follow(imf_run *run);

#endif
