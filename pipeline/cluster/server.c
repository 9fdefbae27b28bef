#include "pipeline/cluster/server.h"

static void *serve(void *argument) {
    const imf_server *server = argument;
    const imform_team *place = server->place;
    for (int working = place->size - 1; working > 0;) {
        const int rank = place->await_sender(place->user);
        imf_message question, answer = {0};
        imf_message_receive(&question, place, rank);
        server->answer(server->owner, rank, &question, &answer);
        if (question.last)
            working--;
        else
            imf_message_send(&answer, place, rank);
        imf_message_free(&question);
        imf_message_free(&answer);
    }
    return NULL;
}

void imf_server_open(imf_server *server, const imf_run *run, imf_message *order,
                     imf_answer_fn *answer, void *owner) {
    imf_team_announce(run, order);
    imf_message_free(order);
    *server = (imf_server){run->team->place, answer, owner};
    server->threaded = pthread_create(&server->thread, NULL, serve, server) == 0;
}

void imf_server_close(imf_server *server) {
    if (server->threaded)
        pthread_join(server->thread, NULL);
    else
        serve(server); /* the followers have waited for their answers */
}
