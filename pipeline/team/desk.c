#include "pipeline/team/desk.h"

static void *serve(void *argument) {
    const imf_desk *desk = argument;
    const imform_team *place = desk->place;
    for (int working = place->size - 1; working > 0;) {
        const int rank = place->await_sender(place->user);
        imf_parcel question, answer = {0};
        imf_parcel_receive(&question, place, rank);
        desk->answer(desk->owner, rank, &question, &answer);
        if (question.last)
            working--;
        else
            imf_parcel_send(&answer, place, rank);
        imf_parcel_free(&question);
        imf_parcel_free(&answer);
    }
    return NULL;
}

void imf_desk_open(imf_desk *desk, const imf_run *run, imf_parcel *order, imf_answer_fn *answer,
                   void *owner) {
    imf_team_announce(run, order);
    imf_parcel_free(order);
    *desk = (imf_desk){run->team->place, answer, owner};
    desk->threaded = pthread_create(&desk->thread, NULL, serve, desk) == 0;
}

void imf_desk_close(imf_desk *desk) {
    if (desk->threaded)
        pthread_join(desk->thread, NULL);
    else
        serve(desk); /* the followers have waited for their answers */
}
