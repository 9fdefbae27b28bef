/* --weights, and the warning of pulses that crowd at one place. */
#include <stdlib.h>

#include "pipeline/sar/sources/sources.h"

/* Of the first channel, so that the way from one channel to the next does not count. */
static imf_vector place_of(const imf_collection *c, size_t position) {
    return imf_pulse_position(&c->pulses[position * c->channels]);
}

/* An invalid pulse may lie anywhere, so it counts as being where the one before it was. */
static bool stays_at(const imf_collection *c, size_t position, size_t start) {
    return c->pulses[position * c->channels].weight == 0 ||
           imf_distance(place_of(c, position), place_of(c, start)) == 0;
}

/* Positions `first` to `end` - 1 are one pass. Each stands for half of the way to its neighbours,
 * and one at an end for the whole way to its only one. Those that coincide share their part. */
static void measure_pass(const imf_collection *c, size_t first, size_t end, double *lengths) {
    double before = -1;
    while (first < end && c->pulses[first * c->channels].weight == 0)
        first++;
    for (size_t start = first, next = first; start < end; start = next) {
        for (next++; next < end && stays_at(c, next, start);)
            next++;
        const double after =
            next < end ? imf_distance(place_of(c, next), place_of(c, start)) : fmax(before, 0);
        for (size_t i = start; i < next; i++)
            lengths[i] = ((before < 0 ? after : before) + after) / 2 / (double)(next - start);
        before = after;
    }
}

/* The way back to the start of a scan's next row stands for nothing. */
static imf_status weigh_by_distance(imf_collection *c, imf_error *error) {
    const size_t first = c->skipped_pulses / c->channels;
    const size_t end = IMF_DIV_UP(c->selection_end, c->channels);
    const size_t row = c->scan_columns > c->channels ? c->scan_columns / c->channels : end;
    double *lengths = calloc(end, sizeof *lengths), total = 0;
    if (!lengths)
        return IMF_FAIL_MEMORY(error);
    for (size_t start = first; start < end; start = (start / row + 1) * row)
        measure_pass(c, start, IMF_MIN((start / row + 1) * row, end), lengths);
    for (size_t i = first; i < end; i++)
        total += lengths[i];
    for (size_t p = c->skipped_pulses; total > 0 && p < c->selection_end; p++)
        c->pulses[p].weight *= lengths[p / c->channels] * (double)(end - first) / total;
    free(lengths);
    c->weighted_by_distance = true;
    return total > 0 ? IMF_OK
                     : IMF_FAIL(error, IMF_ERROR_USAGE,
                                "--weights distance needs an antenna that moves; leave it out");
}

imf_status imf_apply_weights(imf_collection *c, imf_task *task, imf_error *error) {
    const char *name = imf_option_text(task->run->options, "weights");
    if (!name)
        return IMF_OK;
    if (strcmp(name, "distance") == 0)
        return weigh_by_distance(c, error);
    double *weights;
    IMF_TRY(imf_load_pulse_values(c, task, name, IMF_COLUMN_WEIGHT, &weights, error));
    size_t negative = 0;
    for (size_t p = 0; p < c->echoes.pulse_count; p++) {
        c->pulses[p].weight *= weights[p];
        negative += weights[p] < 0;
    }
    free(weights);
    const imf_warnings warnings = imf_task_warnings(task);
    if (negative > 0)
        imf_warn(&warnings,
                 "%zu of the weights in %s are negative, and invert their pulses; if they are in "
                 "dB, give a table with a column named weight (dB)",
                 negative, name);
    return IMF_OK;
}

/* A run of positions that stay near the first of them. */
typedef struct {
    size_t first, count;
    double weight;
} stay;

void imf_warn_of_crowding(const imf_collection *c, imf_task *task) {
    enum { PARTS = 64, FEWEST_STAYS = 8, FEWEST_POSITIONS = 8 };
    const size_t first = c->skipped_pulses / c->channels, end = c->selection_end / c->channels;
    double reach = 0, total = 0;
    size_t valid = end, stays = 0;
    for (size_t i = first; i < end; i++) {
        if (c->pulses[i * c->channels].weight != 0) {
            valid = IMF_MIN(valid, i);
            reach = fmax(reach, imf_distance(place_of(c, i), place_of(c, valid)));
        }
    }
    stay now = {0}, heaviest = {0};
    for (size_t i = valid; i < end; i++) {
        const double weight = fabs(c->pulses[i * c->channels].weight);
        if (weight == 0)
            continue;
        if (stays == 0 || imf_distance(place_of(c, i), place_of(c, now.first)) > reach / PARTS) {
            now = (stay){i};
            stays++;
        }
        now.count = i + 1 - now.first;
        now.weight += weight;
        total += weight;
        heaviest = now.weight > heaviest.weight ? now : heaviest;
    }
    const imf_warnings warnings = imf_task_warnings(task);
    if (stays >= FEWEST_STAYS && heaviest.count >= FEWEST_POSITIONS &&
        heaviest.weight > total * fmax(0.08, 4 / (double)stays))
        imf_warn(&warnings,
                 "pulses %zu to %zu, with %.0f%% of the weight, share one place, which smears "
                 "targets into arcs; give --weights distance, or leave them out with --pulses",
                 heaviest.first * c->channels, (heaviest.first + heaviest.count) * c->channels - 1,
                 100 * heaviest.weight / total);
}
