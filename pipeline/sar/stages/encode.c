/* The encode stage, which hands the image to its sinks; see sinks/sink.h. */
#include <stdlib.h>

#include "pipeline/core/thumbnail.h"
#include "pipeline/runtime/arrays.h"
#include "pipeline/sar/sinks/figure.h"
#include "pipeline/sar/sinks/range_gain.h"
#include "pipeline/sar/stages/stages.h"

static const imf_param params[] = {
    {"color-map", IMF_PARAM_CHOICE, IMF_COLOUR_MAP_NAMES, "gray", .help = "A picture's colours."},
    {"scale", IMF_PARAM_CHOICE, "db|linear", "db",
     .help = "Whether a picture's shades follow decibels or magnitudes."},
    {"range-gain", IMF_PARAM_TEXT, "POWER[:DB/M]", .check = imf_check_range_gain,
     .help = "Brighten a picture with the distance from the antenna's path: by this power of it, "
             "and by so many decibels a metre."},
    {"depth-down", IMF_PARAM_FLAG,
     .help = "Draw a picture's upright axis growing downward, as depth is drawn. In a volume, that "
             "is z."},
    {"axes", IMF_PARAM_FLAG, .help = "Frame a picture with axes in metres and a colour bar."},
    {"complex", IMF_PARAM_FLAG, .help = "Write complex values to a TIFF, in place of magnitudes."},
    {0},
};

static bool wants_thumbnail(const imf_radar_job *job) {
    const imf_grid *layout = &job->setup.layout;
    imf_error unused;
    return imf_thumbnail_step(&job->task, 1, 1) > 0 && !layout->voxels &&
           imf_detect_check(imf_job_options(job), layout, &unused) == IMF_OK;
}

/* Gives output number `index`, whose sink is NULL if there is none: the files come first, then the
 * thumbnail, and then the caller's array unless that is on the GPU. */
static imf_radar_output output_at(const imf_radar_job *job, size_t index) {
    imf_radar_output output = {.task = &job->task, .setup = &job->setup};
    if (index < job->outputs.count) {
        output.path = job->outputs.items[index];
        output.sink = imf_radar_sink_of(output.path);
    } else if (index == job->outputs.count) {
        output.sink = wants_thumbnail(job) ? &imf_radar_sink_thumbnail : NULL;
    } else if (job->array && !imf_view_on_gpu(job->array)) {
        output.array = job->array;
        output.sink = &imf_radar_sink_array;
    }
    output.kind = output.sink ? output.sink->takes(imf_job_options(job)) : IMF_COMPLEX_VALUES;
    output.product = &job->products[output.kind];
    return output;
}

static size_t most_outputs(const imf_radar_job *job) {
    return job->outputs.count + 2;
}

static void choose_products(imf_radar_job *job) {
    const imf_grid *layout = &job->setup.layout;
    imf_products_lay_out(imf_job_options(job), layout, job->setup.automatic_step, job->products);
    for (size_t i = 0; i < most_outputs(job); i++) {
        const imf_radar_output output = output_at(job, i);
        job->products[output.kind].wanted |= output.sink != NULL;
    }
    if (job->outputs.count == 0 && !job->array && imf_option_flag(imf_job_options(job), "explain"))
        job->products[layout->voxels ? IMF_COMPLEX_VALUES : IMF_LEVELS].wanted = true;
}

static imf_status prepare(imf_radar_job *job, imf_error *error) {
    for (size_t i = 0; i < job->outputs.count; i++)
        IMF_TRY(
            imf_collection_check_not_read(&job->setup.collection, job->outputs.items[i], error));
    choose_products(job);
    if (!imf_stage_detect.has_work(job))
        return IMF_OK;
    return imf_detect_check(imf_job_options(job), &job->setup.layout, error);
}

/* Names the file in a failure, and records the time since `start_ms`. */
static imf_status account_for(const imf_radar_output *output, double pixels, double start_ms,
                              imf_status status, imf_error *error) {
    const char *row = output->path ? "encode" : output->array ? "copy" : "thumbnail";
    imf_task_record_cpu(output->task, (imf_work){row, pixels, "pixel"}, start_ms);
    return output->path ? imf_about(output->path, status, error) : status;
}

static imf_status add_band(void *owner, const imf_band *band, imf_error *error) {
    IMF_RANGE("encode");
    const imf_radar_job *job = owner;
    for (size_t i = 0; i < job->sink_count; i++) {
        const imf_radar_output *output = &job->sinks[i];
        const double start_ms = imf_now_ms();
        const double pixels = (double)(band->rows * output->product->axes[0].count);
        if (output->kind == band->kind)
            IMF_TRY(account_for(output, pixels, start_ms, output->sink->add(output, band, error),
                                error));
    }
    return IMF_OK;
}

imf_status imf_radar_sinks_begin(imf_radar_job *job, imf_error *error) {
    choose_products(job); /* A plan's array may have moved between the host and the GPU. */
    job->sinks = calloc(most_outputs(job), sizeof *job->sinks);
    if (!job->sinks)
        return IMF_FAIL_MEMORY(error);
    for (size_t i = 0; i < most_outputs(job); i++) {
        imf_radar_output output = output_at(job, i);
        if (!output.sink)
            continue;
        output.state = calloc(1, IMF_MAX(output.sink->state_bytes, 1));
        if (!output.state)
            return IMF_FAIL_MEMORY(error);
        job->sinks[job->sink_count++] = output;
        const imf_status status = output.sink->begin(&output, error);
        IMF_TRY(output.path ? imf_about(output.path, status, error) : status);
    }
    return IMF_OK;
}

/* The caller's array on the GPU takes a piece whole, with no trip to the host. */
static imf_status copy_to_gpu_array(const imf_radar_job *job, const imf_formed_piece *piece,
                                    imf_error *error) {
    IMF_TRY(imf_piece_await(piece, error));
    const double start_ms = imf_now_ms();
    const size_t bytes = piece->points * sizeof(imf_complex);
    IMF_TRY(imf_view_write_part(job->array, piece->first_point * sizeof(imf_complex),
                                piece->gpu ? piece->gpu : piece->host, bytes, 1, error));
    imf_task_record(&job->task, (imf_work){piece->gpu ? "copy" : "upload", (double)bytes, "B"},
                    IMF_GPU, start_ms, imf_now_ms() - start_ms);
    return IMF_OK;
}

/* Echoes from beyond the swath are recorded in part: a chirp's for its own length, and a CPHD
 * file's usually for a little. A swath that is longer than the unambiguous range is not trusted. */
static imf_strip strip_of(const imf_radar_setup *setup) {
    const imf_collection *c = &setup->collection;
    const imf_aperture *a = &setup->aperture;
    if (!c->beams || a->shape != IMF_APERTURE_LINE)
        return (imf_strip){0};
    const double swath = c->swath[1] - c->swath[0];
    double fringe = c->echoes.dwell && swath <= a->unambiguous ? swath / 4 : INFINITY;
    if (c->filter_is_matched)
        fringe = a->unambiguous * (double)c->echoes.sample_count / (double)c->echoes.filter.length -
                 swath;
    return (imf_strip){&c->echoes,
                       &setup->grid,
                       a->probes[0],
                       a->probes[a->probe_count - 1],
                       {c->swath[0] - fringe, c->swath[1] + fringe}};
}

imf_status imf_radar_sinks_take(imf_radar_job *job, const imf_formed_piece *piece,
                                imf_error *error) {
    imf_band_maker *bands = &job->bands;
    bands->task = &job->task;
    bands->products = job->products;
    bands->detect_device = imf_placement_of(&job->placement, &imf_stage_detect.stage);
    bands->take = add_band;
    bands->owner = job;
    bands->strip = strip_of(&job->setup);
    if (imf_view_on_gpu(job->array))
        IMF_TRY(copy_to_gpu_array(job, piece, error));
    return job->sink_count > 0 ? imf_bands_make(bands, piece, error) : IMF_OK;
}

imf_status imf_radar_sinks_finish(imf_radar_job *job, imf_status status, imf_error *error) {
    IMF_RANGE("encode");
    for (size_t i = 0; i < job->sink_count; i++) {
        imf_radar_output *output = &job->sinks[i];
        const double start_ms = imf_now_ms();
        if (status == IMF_OK)
            status = account_for(output, 0, start_ms, output->sink->finish(output, status, error),
                                 error);
        else
            (void)output->sink->finish(output, status, error);
        free(output->state);
    }
    free(job->sinks);
    job->sinks = NULL;
    job->sink_count = 0;
    return status;
}

const imf_radar_stage imf_stage_encode_radar = {
    {"encode", "image", "files", params, .host_only = true}, prepare};
