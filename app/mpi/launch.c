/* imform-mpi. Rank 0 runs the ordinary program. If that comes to `raw` or `sar`, it summons the
 * other ranks, which read the same command line and share the job in silence. So help, mistakes and
 * all other commands appear once, and rank 0 alone has the exit status. */
#include "../launch.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "../arguments.h"
#include "../terminal.h"
#include "transport.h"

typedef enum { SUMMONS_NONE, SUMMONS_RAW, SUMMONS_SAR } summons;

static imform_team team;
static bool has_summoned;

static bool all_are_ready(bool ready) {
    return transport_largest(!ready) == 0;
}

bool launch_summon(const command *chosen, imform_context *context) {
    if (chosen != &command_raw && chosen != &command_sar)
        return true;
    has_summoned = true;
    transport_largest(chosen == &command_raw ? SUMMONS_RAW : SUMMONS_SAR);
    if (all_are_ready(imform_context_use_team(context, &team) == IMFORM_OK))
        return true;
    print_failure("some ranks could not begin; give all the same command line and preset", "");
    return false;
}

static void follow(const command *chosen, int count, char **words) {
    const char **paths = calloc(2 * (size_t)count + 1, sizeof *paths);
    invocation call = {.context = imform_context_create(),
                       .options = imform_options_create(chosen->job),
                       .follows = true};
    const bool ready = paths && call.context && call.options &&
                       imform_context_use_workers(call.context, "/proc/self/exe") == IMFORM_OK &&
                       imform_context_use_team(call.context, &team) == IMFORM_OK &&
                       parse_arguments(chosen, count, words, paths, &call) == PARSED_RUN;
    if (all_are_ready(ready)) {
        terminal screen;
        terminal_attach(&screen, call.context, true); /* so that a signal lets it tidy up */
        imform_context_on_message(call.context, NULL, NULL);
        chosen->run(&call);
    }
    imform_options_destroy(call.options);
    imform_context_destroy(call.context);
    free(paths);
}

static int take_part(int argc, char **argv, int (*program)(int argc, char **argv)) {
    if (team.rank == 0) {
        const int status = program(argc, argv);
        if (!has_summoned)
            transport_largest(SUMMONS_NONE);
        return status;
    }
    const int heard = transport_largest(SUMMONS_NONE), skipped = argc < 2 ? argc : 2;
    if (heard != SUMMONS_NONE)
        follow(heard == SUMMONS_RAW ? &command_raw : &command_sar, argc - skipped, argv + skipped);
    return EXIT_DONE;
}

int launch_program(int argc, char **argv, int (*program)(int argc, char **argv)) {
    int granted = MPI_THREAD_SINGLE, status = EXIT_USAGE;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &granted);
    team = transport_team();
    if (granted >= MPI_THREAD_SERIALIZED)
        status = take_part(argc, argv, program);
    else if (team.rank == 0)
        print_failure("this MPI lacks MPI_THREAD_SERIALIZED; build imform with another", "");
    fflush(stdout);
    MPI_Finalize();
    return status;
}
