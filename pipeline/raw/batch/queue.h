/* Hands a batch's files to its lanes, and shares threads and memory among them. A lane is a thread
 * that takes one file at a time from decoding to encoding, so the steps of different files overlap
 * and no more files are in memory than there are lanes. Lanes may call all but begin and end. */
#ifndef IMF_PIPELINE_RAW_BATCH_QUEUE_H
#define IMF_PIPELINE_RAW_BATCH_QUEUE_H

#include "pipeline/core/run.h"

typedef struct {
    imf_file_report *report;
    double weight; /* a guess at its share of the work, above 0 */
    double done;   /* from 0 to 1 */
} imf_queued_file;

typedef struct {
    imf_run *run;
    imf_queued_file *files;
    size_t count;
    int lanes;
    int ranks; /* processes that work on these files, each with so many lanes */

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t memory_freed;
    size_t next, pictures;
    double total_weight, done_weight;
    size_t reserved; /* bytes */
    int waiting;     /* lanes, for memory */
    double first_round_ms;
    imf_status status; /* what ended the whole run */
    imf_error error;
} imf_queue;

/* Chooses the number of lanes. `files` must last until the end. */
void imf_queue_begin(imf_queue *queue, imf_run *run, imf_queued_file *files, size_t count);
/* Returns what stopped the run, if something did. */
imf_status imf_queue_end(imf_queue *queue, imf_error *error);

/* NULL when no file is left, or the run has been stopped. */
imf_queued_file *imf_queue_take(imf_queue *queue);
/* Fails once the run is cancelled or stopped. */
imf_status imf_queue_advance(imf_queue *queue, imf_queued_file *file, double done,
                             imf_error *error);
/* Ends a file. `spent_ms` holds a time for each imf_bound; NULL if no picture was made. */
void imf_queue_retire(imf_queue *queue, imf_queued_file *file, const double *spent_ms);
/* The first reason given is kept. */
void imf_queue_stop(imf_queue *queue, imf_status status, const imf_error *error);
bool imf_queue_is_stopped(imf_queue *queue);

/* In a team: the leader's progress, and what tells another queue of files taken and work done. */
double imf_queue_done_weight(imf_queue *queue);
void imf_queue_catch_up(imf_queue *queue, size_t taken, double done_weight);

/* The work left to this rank, this file's included, in files like this one; at least 1. */
double imf_queue_files_left(imf_queue *queue, const imf_queued_file *file);
/* How many files that each need `bytes` are worked on at once. */
int imf_queue_files_at_once(const imf_queue *queue, size_t bytes);
/* A file's share of the threads: one in mid-batch, and more as the work runs out. */
int imf_queue_threads(imf_queue *queue, const imf_queued_file *file, size_t bytes);

/* Waits until `bytes` fit into the run's budget, or nothing else is reserved. The caller must hold
 * no reservation. */
void imf_queue_reserve(imf_queue *queue, size_t bytes);
void imf_queue_release(imf_queue *queue, size_t bytes);
bool imf_queue_memory_is_wanted(imf_queue *queue);

#endif
