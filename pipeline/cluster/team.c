#include "pipeline/cluster/team.h"

#include <string.h>
#include <unistd.h>

#include "pipeline/core/json.h"

typedef struct {
    char host[72];
    int local_rank, threads;
    uint64_t settings; /* a hash */
} handshake;

imform_status imform_context_use_team(imform_context *context, const imform_team *team) {
    if (team &&
        (team->struct_size < sizeof *team || team->rank < 0 || team->rank >= team->size ||
         team->local_rank < 0 || team->local_rank >= team->local_size ||
         team->processor_sharers < 1 || !team->send || !team->receive || !team->await_sender))
        return IMFORM_ERROR_USAGE;
    context->team = team;
    return IMFORM_OK;
}

/* FNV-1a, over the text and its end. */
static uint64_t hash_text(uint64_t hash, const char *text) {
    do
        hash = (hash ^ (uint8_t)*text) * 0x100000001B3;
    while (*text++);
    return hash;
}

static uint64_t hash_settings(const imform_options *options) {
    uint64_t hash = hash_text(0xCBF29CE484222325, IMF_VERSION);
    for (const imf_option *option = options->entries; option < options->entries + options->count;
         option++)
        for (size_t i = 0; i < option->count && strcmp(option->param->name, "threads") != 0; i++)
            hash = hash_text(hash_text(hash, option->param->name), option->texts[i]);
    return hash;
}

static handshake own_handshake(const imf_run *run) {
    handshake own = {.local_rank = run->team->place->local_rank,
                     .threads = run->threads,
                     .settings = run->options ? hash_settings(run->options) : 0};
    (void)gethostname(own.host, sizeof own.host - 1);
    return own;
}

static void share_machine(imf_run *run) {
    const imform_team *place = run->team->place;
    if (!imf_option_given(run->options, "threads"))
        run->threads = imf_host_thread_share(place->processor_sharers, place->local_size);
    if (!imf_option_given(run->options, "memory"))
        run->memory /= (size_t)place->local_size;
    run->gpu_start.sharers = place->local_size;
    if (!strstr(imf_option_text(run->options, "device"), "gpu:")) {
        run->gpu_start.by_local_rank = true;
        run->placement.gpu_index = place->local_rank;
    }
}

static void send_handshake(const imf_run *run, imf_status status) {
    const handshake own = own_handshake(run);
    imf_message message = {0};
    imf_message_fail(&message, status, &run->error);
    IMF_MESSAGE_PUT(&message, own);
    imf_team_sign_off(run, &message);
}

static imf_status hear_handshake(imf_run *run, int rank, handshake *heard, imf_error *error) {
    const uint64_t settings = heard->settings;
    imf_message message;
    imf_message_receive(&message, run->team->place, rank);
    IMF_MESSAGE_TAKE(&message, *heard);
    const imf_status status = imf_message_outcome(&message, error);
    imf_message_free(&message);
    if (status == IMF_OK && heard->settings != settings)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "rank %d, on %s, has other options or another version than rank 0; give "
                        "all ranks the same program, command line and preset",
                        rank, heard->host);
    return status;
}

/* Hears every follower, even after a failure, and lists the ranks in the report. */
static imf_status hear_followers(imf_run *run, imf_status status) {
    const handshake own = own_handshake(run);
    imf_report *report = &run->context->report;
    const int ranks = run->ranks;
    int machines = 0, threads = 0;
    report->ranks = json_array();
    for (int rank = 0; rank < ranks; rank++) {
        handshake heard = own;
        imf_error cause;
        const imf_status outcome = rank > 0 ? hear_handshake(run, rank, &heard, &cause) : IMF_OK;
        if (status == IMF_OK && outcome != IMF_OK)
            status = IMF_FAIL(&run->error, outcome, "%s", cause.message);
        machines += heard.local_rank == 0;
        threads += heard.threads;
        imf_json_append(&report->ranks, json_pack("{s:i, s:o, s:i, s:i}", "rank", rank, "host",
                                                  imf_json_text(heard.host), "local_rank",
                                                  heard.local_rank, "threads", heard.threads));
    }
    report->incomplete |= !report->ranks;
    if (ranks > 1)
        imf_run_note(run,
                     "%d ranks on %d machine%s, with %d threads in all; a stage's time is the sum "
                     "over the ranks",
                     ranks, machines, machines == 1 ? "" : "s", threads);
    return status;
}

imf_status imf_team_begin(imf_team *team, imf_run *run, imf_status status) {
    *team = (imf_team){run->context->team};
    if (!team->place)
        return status;
    run->team = team;
    run->ranks = team->place->size;
    run->local_ranks = team->place->local_size;
    if (status == IMF_OK)
        share_machine(run);
    if (!imf_run_follows(run))
        return hear_followers(run, status);
    send_handshake(run, status);
    return status;
}

static imform_status end_following(imf_run *run) {
    imf_message *outcome = &run->team->outcome;
    if (!outcome->last)
        imf_message_receive(outcome, run->team->place, 0);
    imf_context_clear(run->context); /* with no files, it writes no reports */
    const imf_status status = imf_message_outcome(outcome, &run->error);
    imf_message_free(outcome);
    return imf_run_end(run, status);
}

imform_status imf_team_end(imf_run *run, imf_status status) {
    if (imf_run_follows(run))
        return end_following(run);
    const imform_status ended = imf_run_end(run, status);
    imf_message outcome = {.last = true};
    imf_message_fail(&outcome, (imf_status)ended, &run->error);
    imf_team_announce(run, &outcome);
    return ended;
}

void imf_team_announce(const imf_run *run, const imf_message *message) {
    for (int rank = 1; rank < run->ranks; rank++)
        imf_message_send(message, run->team->place, rank);
}

bool imf_team_next_order(imf_run *run, imf_message *order) {
    imf_message_receive(order, run->team->place, 0);
    if (order->last)
        run->team->outcome = *order;
    return !order->last;
}

void imf_team_ask(const imf_run *run, imf_message *question, imf_message *answer) {
    imf_message_send(question, run->team->place, 0);
    imf_message_free(question);
    imf_message_receive(answer, run->team->place, 0);
}

void imf_team_sign_off(const imf_run *run, imf_message *result) {
    const imform_team *place = run->team->place;
    if (result->status != IMF_OK)
        imf_error_set(&result->error, "%s (rank %d, on %s)", result->error.message, place->rank,
                      own_handshake(run).host);
    result->last = true;
    imf_message_send(result, place, 0);
    imf_message_free(result);
}
