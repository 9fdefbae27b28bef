#include "pipeline/sar/factorized/spans.h"

#include <stdlib.h>

#include "base/memory.h"
#include "kernels/sar/backproject/weights.h"

enum { MANY_TILES = 64 };

/* How much has changed since the first valid pulse, adding up each step's size. */
typedef struct {
    double moved; /* metres of the antennas' middle; 0 under a dwell */
    double swept; /* seconds under a dwell; else of the beam's axis and limits */
} mileage;

/* Here pulses are counted among the valid ones. */
typedef struct {
    const imf_track *track;
    const imf_beam *beams;
    const imf_apertures *apertures;
    const mileage *mileages;
    float seed_clearance; /* that one of a tile's merged pulses must have */
    const imf_tile *tile;
    imf_chart chart;
} search;

static void add_up_mileage(const imf_track *track, const imf_beam *beams, bool dwells,
                           mileage *mileages) {
    mileages[0] = (mileage){0, 0};
    for (size_t i = 1; i < track->valid_count; i++) {
        const size_t from = track->valid[i - 1], to = track->valid[i];
        const imf_beam *a = &beams[from], *b = &beams[to];
        mileages[i].moved = dwells ? 0 : track->arcs[to];
        mileages[i].swept = mileages[i - 1].swept +
                            (dwells ? fabs(b->time - a->time)
                                    : imf_distance(a->axis, b->axis[0], b->axis[1], b->axis[2]) +
                                          fmax(fabs(b->low - a->low), fabs(b->high - a->high)));
    }
}

typedef struct {
    imf_clearance clearance;
    double scale;    /* seconds or cosines, for each unit of clearance */
    double distance; /* to the nearest point of the tile */
} sighting;

static sighting sight(const search *self, int index) {
    const size_t pulse = self->track->valid[index];
    const imf_beam *beam = &self->beams[pulse];
    const bool dwells = self->apertures->dwells;
    const imf_leg leg = dwells ? (imf_leg){INFINITY}
                               : imf_middle_leg(&self->track->pulses[pulse], self->tile->centre);
    imf_weight_model model;
    const imf_place_bounds bounds =
        imf_model_place(&model, self->apertures, beam, &leg, self->tile, &self->chart);
    /* Where its model holds, a dwell's duration is nowhere below 3/4 of that at the centre. */
    const double width = !dwells                  ? beam->high - beam->low
                         : isfinite(bounds.doubt) ? 0.75 * self->chart.duration
                                                  : 0;
    return (sighting){imf_clearance_of(self->apertures, beam, model.place, bounds.swing), width / 2,
                      leg.length - self->tile->radius};
}

/* Whether no place in the tile can change by `clearance` between two pulses. */
static bool stays_clear(const search *self, const sighting *seen, float clearance, int from,
                        int to) {
    const double moved = fabs(self->mileages[to].moved - self->mileages[from].moved);
    const double left =
        clearance * seen->scale - fabs(self->mileages[to].swept - self->mileages[from].swept);
    return left > 0 && moved < seen->distance && moved < left * (seen->distance - moved);
}

/* Goes from pulse `from` in `direction`, and returns the first that is not clear of the tile, or
 * not inside it; or `stop`. Pulses that cannot differ enough from one that was tested are passed
 * over. */
static int walk(const search *self, int from, int stop, int direction, bool inside) {
    while (from != stop) {
        const sighting seen = sight(self, from);
        const float clearance = inside ? seen.clearance.inside : seen.clearance.outside;
        if (!(clearance > 0))
            break;
        int passed = 0, stride = 1;
        const int most = abs(stop - from) - 1;
        for (bool growing = true; stride > 0; stride = growing ? 2 * stride : stride / 2) {
            if (passed + stride <= most &&
                stays_clear(self, &seen, clearance, from, from + direction * (passed + stride)))
                passed += stride;
            else
                growing = false;
        }
        from += direction * (passed + 1);
    }
    return from;
}

static imf_span span_within(const search *self, imf_span parent) {
    imf_span span = parent;
    span.edge_first = walk(self, parent.edge_first, parent.edge_end, 1, false);
    span.edge_end = walk(self, parent.edge_end - 1, span.edge_first - 1, -1, false) + 1;
    const int seeds[] = {(span.edge_first + span.edge_end) / 2, span.edge_first, span.edge_end - 1};
    for (size_t i = 0; i < IMF_COUNT(seeds) && span.first == span.end; i++) {
        if (span.edge_first < span.edge_end &&
            sight(self, seeds[i]).clearance.inside > self->seed_clearance) {
            span.first = seeds[i];
            span.end = seeds[i] + 1;
        }
    }
    if (span.first == span.end)
        return (imf_span){span.edge_first, span.edge_end, span.edge_end, span.edge_end};
    span.edge_first = IMF_MIN(span.edge_first, span.first);
    span.edge_end = IMF_MAX(span.edge_end, span.end);
    span.first = walk(self, span.first - 1, span.edge_first - 1, -1, true) + 1;
    span.end = walk(self, span.end, span.edge_end, 1, true);
    return span;
}

/* A merge's errors follow the taper's mean. Where a strip ends, and a tile has only pulses on which
 * the taper is far below that, they would outweigh the echoes. */
static float seed_clearance_of(const imf_taper *taper) {
    float clearance = 0;
    while (clearance < 0.9f && imf_taper_at(taper, 1 - clearance) < 0.25)
        clearance += 0.02f;
    return clearance;
}

static void find_layer(search base, const imf_backprojection *constants, imf_layer *layer,
                       const imf_span *parents, int threads) {
    const int count = (int)base.track->valid_count;
#pragma omp parallel for schedule(dynamic, MANY_TILES)                                             \
    num_threads(threads) if (layer->count > MANY_TILES)
    for (size_t i = 0; i < layer->count; i++) {
        search self = base;
        self.tile = &layer->tiles[i];
        if (constants->apertures.dwells)
            imf_chart_set_dwell(&self.chart, &constants->apertures.dwell, self.tile->centre);
        layer->spans[i] = span_within(&self, parents ? parents[layer->parent_of[i]]
                                                     : (imf_span){0, count, count, count});
    }
}

static int in_collection(const imf_track *track, int index) {
    return (int)((size_t)index < track->valid_count ? track->valid[index]
                                                    : track->valid[index - 1] + 1);
}

imf_status imf_find_spans(imf_tile_tree *tree, const imf_track *track, const imf_beam *beams,
                          const imf_backprojection *constants, int threads, imf_error *error) {
    for (imf_layer *layer = tree->layers; layer < tree->layers + IMF_MOST_LEVELS; layer++) {
        layer->spans = imf_host_alloc(layer->count, sizeof *layer->spans);
        if (!layer->spans)
            return IMF_FAIL_MEMORY(error);
    }
    mileage *mileages = imf_host_alloc(track->valid_count, sizeof *mileages);
    if (!mileages)
        return IMF_FAIL_MEMORY(error);
    const imf_apertures *apertures = &constants->apertures;
    add_up_mileage(track, beams, apertures->dwells, mileages);
    const search base = {track, beams, apertures, mileages, seed_clearance_of(&apertures->taper)};
    for (int depth = IMF_MOST_LEVELS - 1; depth >= 0; depth--)
        find_layer(base, constants, &tree->layers[depth],
                   depth + 1 < IMF_MOST_LEVELS ? tree->layers[depth + 1].spans : NULL, threads);
    free(mileages);
    for (imf_layer *layer = tree->layers; layer < tree->layers + IMF_MOST_LEVELS; layer++)
        for (imf_span *span = layer->spans; span < layer->spans + layer->count; span++)
            *span = (imf_span){in_collection(track, span->edge_first),
                               in_collection(track, span->first), in_collection(track, span->end),
                               in_collection(track, span->edge_end)};
    return IMF_OK;
}

static void add_span(imf_merged_total *total, imf_span span, const imf_track *track) {
    if (span.first == span.end)
        return;
    total->tiles++;
    total->pulses += span.end - span.first;
    total->arc += track->arcs[span.end - 1] - track->arcs[span.first];
}

imf_layer_load imf_layer_load_of(const imf_tile_tree *tree, int depth, const imf_track *track,
                                 size_t pulses) {
    const imf_layer *layer = &tree->layers[depth];
    const double count = (double)layer->count;
    const imf_merged_total all = {count, count * (double)pulses, count * track->length};
    if (!layer->spans)
        return (imf_layer_load){all, all};
    imf_layer_load load = {0};
    for (size_t i = 0; i < layer->count; i++) {
        const imf_span span = layer->spans[i];
        add_span(&load.own, span, track);
        if (depth + 1 < IMF_MOST_LEVELS)
            add_span(&load.inherited, layer[1].spans[layer->parent_of[i]], track);
        load.edge_pairs += span.edge_end - span.end + span.first - span.edge_first;
    }
    return load;
}
