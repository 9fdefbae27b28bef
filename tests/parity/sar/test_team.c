/* A team's radar image against that of one process. The ranks are threads, so it needs no MPI. */
#include <string.h>
#include <unistd.h>

#include "tests/parity/harness.h"
#include "tests/support/thread_team.h"

#define PATHS(name) ((imform_paths){(const char *const[]){name}, 1})

/* Names and values in turn, up to a NULL. */
typedef const char *const *settings;
#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void set_all(imform_options *options, settings next) {
    for (; *next; next += 2)
        REQUIRE(imform_options_set(options, next[0], next[1]) == IMFORM_OK, "%s",
                imform_options_error(options));
}

static imform_options *options_of(imform_job job, settings chosen) {
    imform_options *options = imform_options_create(job);
    set_all(options, chosen);
    return options;
}

typedef struct {
    imform_options *options;
    imform_context *contexts[MOST_THREAD_RANKS];
} team_job;

static void form_in_team(void *owner, const imform_team *team) {
    const team_job *job = owner;
    imform_context *context = job->contexts[team->rank];
    imform_context_use_team(context, team);
    imform_sar(context, job->options, PATHS("echoes.cphd"), PATHS("team.npy"));
    imform_context_use_team(context, NULL);
}

static void require_success(imform_context *context) {
    const char *error = imform_context_text(context, IMFORM_TEXT_ERROR);
    REQUIRE(!error[0], "%s", error);
}

static void check_split(const parity_variant *variant, const char *split, settings scene,
                        settings image) {
    team_job job = {options_of(IMFORM_JOB_SAR, image)};
    set_all(job.options, SETTINGS("device", imf_device_name(variant->device), "isa",
                                  imf_isa_name(variant->isa), "threads", "1", "overwrite", "true"));
    imform_options *simulation = options_of(IMFORM_JOB_SIMULATE_SAR, scene);
    set_all(simulation, SETTINGS("scene", "points", "overwrite", "true"));
    imform_options *tolerance = options_of(IMFORM_JOB_COMPARE, SETTINGS("max-error-db", "-100"));
    for (int rank = 0; rank < MOST_THREAD_RANKS; rank++)
        job.contexts[rank] = imform_context_create();
    imform_context *leader = job.contexts[0];

    assert_int_equal(chdir(scratch_path(".").text), 0);
    imform_simulate(leader, simulation, "echoes.cphd");
    require_success(leader);
    imform_sar(leader, job.options, PATHS("echoes.cphd"), PATHS("alone.npy"));
    require_success(leader);
    assert_true(thread_team_run(MOST_THREAD_RANKS, form_in_team, &job));
    require_success(leader);
    REQUIRE(strstr(imform_context_text(leader, IMFORM_TEXT_REPORT), split), "the split is not %s",
            split);
    bool within = false;
    imform_compare(leader, tolerance, "team.npy", "alone.npy", &within);
    REQUIRE(within, "%s", imform_context_text(leader, IMFORM_TEXT_RESULT));

    for (int rank = 0; rank < MOST_THREAD_RANKS; rank++)
        imform_context_destroy(job.contexts[rank]);
    imform_options_destroy(job.options);
    imform_options_destroy(simulation);
    imform_options_destroy(tolerance);
}

#define BY_PULSES "\"split\": \"pulses\""
#define BY_BLOCKS "\"split\": \"blocks\""

PARITY_CASE(a_team_splits_by_pulses, "compress|backproject") {
    const settings scene =
        SETTINGS("pulses", "303", "samples", "64", "range", "500", "target", "1,2");
    check_split(variant, BY_PULSES, scene, SETTINGS("x", "-8:8:0.5", "y", "-8:8:0.5"));
    check_split(variant, BY_PULSES, scene,
                SETTINGS("x", "-8:8:0.5", "y", "-8:8:0.5", "beam", "0.6"));
}

PARITY_CASE(a_team_splits_by_blocks, "compress|backproject") {
    const settings scene = SETTINGS("pulses", "24", "samples", "32", "target", "1,2");
    check_split(variant, BY_BLOCKS, scene, SETTINGS("x", "-8:8:0.11", "y", "-8:8:0.07"));
    check_split(variant, BY_BLOCKS, scene,
                SETTINGS("x", "-8:8:0.5", "y", "-8:8:0.5", "z", "0:4:0.2", "beam", "0.6"));
}
