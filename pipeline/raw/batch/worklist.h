/* Hands a batch's files to its runners, and shares threads and memory among them. A runner is a
 * thread that takes one file at a time from decoding to encoding, so the steps of different files
 * overlap and no more files are in memory than there are runners. Runners may call all but begin
 * and end. */
#ifndef IMF_PIPELINE_RAW_BATCH_WORKLIST_H
#define IMF_PIPELINE_RAW_BATCH_WORKLIST_H

#include "pipeline/core/run.h"

typedef struct {
    imf_file_report *report;
    double weight; /* a guess at its share of the work, above 0 */
    double done;   /* from 0 to 1 */
    int64_t frame; /* as in imf_frame_source */
    size_t turn;   /* in an output stream */
    /* For standard input, where the report's one entry stands for many frames. Otherwise NULL. */
    const imform_array *bytes;
    const char *output;
} imf_listed_file;

typedef struct {
    imf_run *run;
    imf_listed_file *files;
    size_t count;
    int runners;
    bool in_order;   /* The pictures go to one stream. */
    double expected; /* above 0 if the one file stands for up to so many frames */
    int ranks;       /* processes that work on these files, each with so many runners */

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t memory_freed;
    size_t next, pictures;
    double total_weight, done_weight;
    size_t reserved; /* bytes */
    int waiting;     /* runners, for memory */
    double first_round_ms;
    imf_status status; /* what ended the whole run */
    imf_error error;
} imf_worklist;

/* Chooses the number of runners. `files` must last until the end. */
void imf_worklist_begin(imf_worklist *worklist, imf_run *run, imf_listed_file *files, size_t count,
                        bool in_order);
/* Chooses it again, once the one file turns out to stand for up to `frames`. */
void imf_worklist_expect(imf_worklist *worklist, int64_t frames);
/* Returns what stopped the run, if something did. */
imf_status imf_worklist_end(imf_worklist *worklist, imf_error *error);

/* NULL when no file is left, or the run has been stopped. */
imf_listed_file *imf_worklist_take(imf_worklist *worklist);
/* Fails once the run is cancelled or stopped. */
imf_status imf_worklist_advance(imf_worklist *worklist, imf_listed_file *file, double done,
                                imf_error *error);
/* Ends a file. `spent_ms` holds a time for each imf_bound; NULL if no picture was made. */
void imf_worklist_retire(imf_worklist *worklist, imf_listed_file *file, const double *spent_ms);
/* The first reason given is kept. */
void imf_worklist_stop(imf_worklist *worklist, imf_status status, const imf_error *error);
bool imf_worklist_is_stopped(imf_worklist *worklist);

/* In a team: the leader's progress, and what tells another worklist of files taken and work done.
 */
double imf_worklist_done_weight(imf_worklist *worklist);
void imf_worklist_catch_up(imf_worklist *worklist, size_t taken, double done_weight);

/* The work left to this rank, this file's included, in files like this one; at least 1. */
double imf_worklist_files_left(imf_worklist *worklist, const imf_listed_file *file);
/* How many files that each need `bytes` are worked on at once. */
int imf_worklist_files_at_once(const imf_worklist *worklist, size_t bytes);
/* A file's share of the threads: one in mid-batch, and more as the work runs out. */
int imf_worklist_threads(imf_worklist *worklist, const imf_listed_file *file, size_t bytes);

/* Waits until `bytes` fit into the run's budget, or nothing else is reserved. The caller must hold
 * no reservation. */
void imf_worklist_reserve(imf_worklist *worklist, size_t bytes);
void imf_worklist_release(imf_worklist *worklist, size_t bytes);
bool imf_worklist_memory_is_wanted(imf_worklist *worklist);

#endif
