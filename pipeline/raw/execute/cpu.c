#include "pipeline/raw/execute/cpu.h"

#include <omp.h>

#include "pipeline/raw/execute/fusion.h"

/* A tile of this size, with its halos, fits a 512 KiB cache through the usual stages. */
enum { TILE_WIDTH = 384, TILE_HEIGHT = 32, MOST_TILE_HEIGHT = 128, LEAST_TILE_SIDE = 8 };
/* A single step with such a halo loses more by redoing it than a cache could save. */
enum { WIDE_HALO = 24, LARGE_TILE_WIDTH = 512, LARGE_TILE_HEIGHT = 256 };
/* A step that shrinks the picture reads far more than a tile; beyond this, tiles get smaller. */
static const size_t MOST_THREAD_BYTES = (size_t)8 << 20;

static imf_rect tile_at(const imf_cpu_tiles *tiles, int index) {
    const imf_rect whole = tiles->whole;
    const int x = index % tiles->columns * tiles->width;
    const int y = index / tiles->columns * tiles->height;
    return (imf_rect){whole.x + x, whole.y + y, IMF_MIN(tiles->width, whole.width - x),
                      IMF_MIN(tiles->height, whole.height - y)};
}

static void make_room_for(const imf_chain *chain, const imf_group *group, imf_rect tile,
                          imf_cpu_tiles *tiles) {
    const int last = imf_group_last(group);
    imf_windows windows;
    imf_chain_windows(chain, group->first, last, tile, &windows);
    const imf_rect turned = {0, 0, tile.height, tile.width};
    size_t planes = chain->turn > 4 ? imf_window_bytes(turned, chain->steps[last].shape.planes) : 0;
    for (int i = group->first; i <= last; i++) {
        const imf_raw_step *step = &chain->steps[i];
        const size_t out = imf_window_bytes(windows.out[i], step->shape.planes);
        const size_t scratch = imf_scratch_bytes(step->kernel->cpu_scratch, windows.in[i]);
        planes = IMF_MAX(planes, out);
        tiles->scratch_bytes = IMF_MAX(tiles->scratch_bytes, scratch);
    }
    tiles->planes_bytes = IMF_MAX(tiles->planes_bytes, planes);
}

/* The side of equal tiles of at most about `most` pixels that cover `length`. */
static int even_share(int length, int most, int multiple) {
    const int count = IMF_DIV_UP(length, most);
    return IMF_ROUND_UP(IMF_DIV_UP(length, count), multiple);
}

static imf_cpu_tiles tiles_of(const imf_chain *chain, const imf_group *group, imf_rect whole,
                              int width, int height) {
    imf_cpu_tiles tiles = {whole, even_share(whole.width, width, LEAST_TILE_SIDE),
                           even_share(whole.height, height, 4), .threads = 1};
    tiles.columns = IMF_DIV_UP(whole.width, tiles.width);
    tiles.count = tiles.columns * IMF_DIV_UP(whole.height, tiles.height);
    for (int i = 0; i < tiles.count; i++)
        make_room_for(chain, group, tile_at(&tiles, i), &tiles);
    return tiles;
}

imf_cpu_tiles imf_cpu_tiles_for(const imf_chain *chain, const imf_group *group, imf_rect whole,
                                const imf_cpu_limits *limits) {
    int halo = 0;
    for (int i = group->first; i <= imf_group_last(group); i++)
        halo += chain->steps[i].halo;
    int width = TILE_WIDTH, height = IMF_CLAMP(6 * halo, TILE_HEIGHT, MOST_TILE_HEIGHT);
    for (int i = group->first; i <= imf_group_last(group); i++)
        if (chain->steps[i].halo >= WIDE_HALO && !chain->steps[i].source)
            width = LARGE_TILE_WIDTH, height = LARGE_TILE_HEIGHT;
    imf_cpu_tiles tiles = tiles_of(chain, group, whole, width, height);
    while (imf_cpu_tiles_bytes(&tiles) > IMF_MIN(limits->memory, MOST_THREAD_BYTES) &&
           IMF_MAX(width, height) >= 2 * LEAST_TILE_SIDE) {
        *(width > height ? &width : &height) /= 2;
        tiles = tiles_of(chain, group, whole, width, height);
    }
    const size_t affordable = limits->memory / IMF_MAX(imf_cpu_tiles_bytes(&tiles), 1);
    tiles.threads = (int)IMF_CLAMP(affordable, 1, (size_t)IMF_MIN(limits->threads, tiles.count));
    return tiles;
}

/* What all the tiles of a group share. */
typedef struct {
    const imf_chain *chain;
    const imf_group *group;
    const imf_cpu_tiles *tiles;
    imf_isa isa;
    imf_raw_samples samples;
    const imf_planes *in;
    const imf_destination *destination;
    int finish_from; /* the step from which one kernel can do the rest; 0 if there is none */
    imf_fused_finish finish;
} tile_work;

static void find_finish(tile_work *work) {
    const int count = 3, first = imf_group_last(work->group) + 1 - count;
    if (first < work->group->first || work->destination->planar ||
        work->chain->steps[first].fused_as != IMF_FUSED_COLOR ||
        !imf_fusion_exists(work->chain->steps + first, count))
        return;
    imf_fused_call call = {.finish.destination = *work->destination};
    imf_fusion_fill(work->chain->steps + first, count, &call);
    work->finish = call.finish;
    work->finish_from = call.finish.tone.segments.usable && call.finish.sharpen.fixed ? first : 0;
}

static bool finish_tile(const tile_work *work, const imf_planes *in, void *scratch, void *spare) {
    static imf_finish_fn *const finish[] = IMF_SIMD_TABLE(imf_finish);
    const imf_raw_kernel *sharpen = work->chain->steps[imf_group_last(work->group)].kernel;
    const imf_planes rows = imf_scratch_over(scratch, sharpen->cpu_scratch, in->rect);
    return finish[work->isa](in, &work->finish, &rows, spare);
}

/* Moves the left edge out to that of `outer`. */
static imf_rect widened_to(imf_rect rect, imf_rect outer) {
    return (imf_rect){outer.x, rect.y, rect.width + rect.x - outer.x, rect.height};
}

static void run_tile(const tile_work *work, imf_rect tile, char *workspace) {
    static imf_store_fn *const store[] = IMF_SIMD_TABLE(imf_store);
    const int first = work->group->first, last = imf_group_last(work->group);
    char *buffers[2] = {workspace, workspace + work->tiles->planes_bytes};
    char *scratch = workspace + 2 * work->tiles->planes_bytes;
    imf_windows windows;
    imf_chain_windows(work->chain, first, last, tile, &windows);
    imf_planes held = *work->in;
    int spare = 0;
    for (int i = first; i <= last; i++) {
        const imf_raw_step *step = &work->chain->steps[i];
        imf_raw_call call = {
            .samples = work->samples,
            .in =
                i > 0 ? imf_planes_view(&held, windows.in[i]) : (imf_planes){.rect = windows.in[i]},
            .scratch = imf_scratch_over(scratch, step->kernel->cpu_scratch, windows.in[i]),
            .constants = step->constants};
        if (i > 0 && i == work->finish_from && finish_tile(work, &call.in, scratch, buffers[spare]))
            return;
        for (int table = 0; table < IMF_MAX_TABLES; table++)
            call.tables[table] = step->tables[table].data;
        if (i > first && step->kernel->in_place && step->shape.planes <= held.count) {
            const bool pointwise = step->halo == 0 && step->cell.width == 1;
            if (pointwise) /* a little more than is needed, but in aligned vectors */
                call.in = imf_planes_view(&held, widened_to(windows.in[i], held.rect));
            call.out = pointwise ? call.in : imf_planes_view(&held, windows.out[i]);
            call.out.count = step->shape.planes;
        } else {
            call.out = imf_planes_over(buffers[spare], windows.out[i], step->shape.planes);
            spare = !spare;
        }
        step->kernel->cpu[work->isa](&call);
        held = call.out;
    }
    held = imf_planes_view(&held, tile);
    store[work->isa](&held, work->destination, (float *)buffers[spare]);
}

void imf_cpu_run(const imf_chain *chain, const imf_group *group, const imf_cpu_tiles *tiles,
                 imf_isa isa, const imf_planes *in, const imf_destination *destination,
                 void *workspace) {
    const imf_rect frame = {0, 0, chain->frame->info.width, chain->frame->info.height};
    tile_work work = {chain, group, tiles, isa, imf_chain_samples(chain, frame), in, destination};
    find_finish(&work);
    const size_t thread_bytes = imf_cpu_tiles_bytes(tiles) / tiles->threads;
#pragma omp parallel for schedule(dynamic) num_threads(tiles->threads) if (tiles->threads > 1)
    for (int i = 0; i < tiles->count; i++)
        run_tile(&work, tile_at(tiles, i), (char *)workspace + omp_get_thread_num() * thread_bytes);
}
