/* A radar job that a team shares. The leader runs the job as one process would, and gives an order
 * for each piece that it forms of the scene's own image. Every rank then plans that whole piece,
 * and executes its share. All else, such as the images for --verify, is formed by the leader. */
#ifndef IMF_PIPELINE_CLUSTER_RADAR_H
#define IMF_PIPELINE_CLUSTER_RADAR_H

#include "pipeline/sar/job.h"

/* The leader's imf_form_files. */
imf_status imf_radar_lead(imf_radar_job *job);
/* All that a follower does between the team's begin and end. The job has only its run. */
imf_status imf_radar_follow(imf_radar_job *job);

#endif
