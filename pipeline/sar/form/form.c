#include "pipeline/sar/form/form.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "pipeline/sar/design/survey.h"
#include "pipeline/sar/form/pieces.h"
#include "pipeline/sar/form/stage.h"

struct imf_formation {
    const imf_task *task;
    const imf_echoes *echoes;
    const imf_grid *grid;
    imf_piece_taker taker;
    imf_image_piece piece; /* the one in hand */
    size_t most_points;
    size_t held_bytes; /* on the host throughout: the image or a piece, and the geometry */
    imf_buffer host_piece;
    imf_pass pass;
    imf_executor *executor; /* This and the pass are kept if one piece is the whole image. */
};

imf_design_request imf_design_request_of(const imf_run *run, const imf_placement *placement) {
    imf_design_request request = {
        .accuracy_db = imf_option_real(run->options, "accuracy"),
        .barred_models =
            imf_option_integer(run->options, "arithmetic") ? ~(1u << IMF_MODEL_EXACT) : 0,
        .compress_device = imf_placement_named(placement, "compress"),
        .backproject_device = imf_placement_named(placement, "backproject"),
        .threads = run->threads,
        .isa = run->isa,
    };
    imf_sample_steps *steps = &request.sample_steps;
    for (int i = 1; placement->job->stages[i]; i++) {
        const imf_radar_stage *stage = imf_radar_stage_at(placement->job, i);
        if (stage->samples &&
            (!stage->samples->is_wanted || stage->samples->is_wanted(run->options)))
            steps->items[steps->count++] =
                (imf_pulse_step){stage->stage.name, stage->samples, placement->stages[i]};
    }
    return request;
}

/* Gives 0 if no step of the pass is on the GPU, and otherwise starts it. */
static imf_status find_gpu_memory(const imf_task *task, const imf_design_request *request,
                                  const imf_echoes *echoes, size_t *bytes, imf_error *error) {
    bool used = request->backproject_device == IMF_GPU ||
                (request->compress_device == IMF_GPU && echoes->range_step == 0);
    for (int i = 0; i < request->sample_steps.count; i++)
        used |= request->sample_steps.items[i].device == IMF_GPU;
    const imf_gpu *gpu = NULL;
    if (used)
        IMF_TRY(imf_run_gpu(task->run, task, &gpu, error));
    *bytes = gpu ? imf_run_gpu_memory(task->run, gpu) : 0;
    return IMF_OK;
}

static size_t grid_bytes_a_point(const imf_grid *grid) {
    return grid->voxels    ? 3 * sizeof(double) + sizeof(uint32_t)
           : grid->heights ? sizeof(double)
                           : 0;
}

static const imf_piece_delegate *delegate_of(const imf_formation *self) {
    const imf_piece_delegate *delegate = self->task->run->piece_delegate;
    return delegate && delegate->echoes == self->echoes && delegate->grid == self->grid ? delegate
                                                                                        : NULL;
}

/* Half of the GPU's memory is for the sums, and half for the pass. On the host, an image that takes
 * over three quarters of the budget is formed in pieces that take half of it. */
static imf_status share_out_memory(imf_formation *self, imf_error *error) {
    const imf_run *run = self->task->run;
    const imf_echoes *echoes = self->echoes;
    imf_image_piece *piece = &self->piece;
    const imf_design_request request = imf_design_request_of(run, &piece->placement);
    IMF_TRY(find_gpu_memory(self->task, &request, echoes, &piece->gpu_memory, error));
    piece->gpu_memory /= 2;
    const size_t points = imf_grid_points(self->grid), grid_bytes = grid_bytes_a_point(self->grid);
    const bool residue =
        imf_error_budget_for(echoes, request.accuracy_db, IMF_LOOKUP_LINEAR, 0).keeps_residue;
    const size_t sum_bytes = imf_sum_bytes(residue, echoes->beams != NULL);
    const bool on_gpu = request.backproject_device == IMF_GPU, whole = self->taker.held_whole;
    const size_t host_bytes = !on_gpu                      ? sum_bytes
                              : whole || delegate_of(self) ? sizeof(imf_complex)
                                                           : 0;
    const size_t geometry = points * grid_bytes + echoes->pulse_count * sizeof(imf_pulse);
    size_t most = on_gpu ? piece->gpu_memory / (sum_bytes + grid_bytes + 2) : points;
    if (!whole && host_bytes > 0 && geometry + points * host_bytes > run->memory / 4 * 3)
        most = IMF_MIN(most, run->memory / 2 / host_bytes);
    self->most_points = imf_piece_points(self->taker.layout, IMF_MIN(most, (size_t)UINT32_MAX),
                                         self->taker.row_multiple);
    self->held_bytes =
        geometry + (whole ? points : IMF_MIN(self->most_points, points)) * host_bytes;
    /* The program itself takes some of the budget. If the image leaves too little, the budget is
     * beyond keeping, and blocks of a single pulse would only be slow. */
    const size_t spare = run->memory - IMF_MIN(self->held_bytes, run->memory);
    piece->host_memory = IMF_MAX(spare / 2, run->memory / 8);
    return IMF_OK;
}

imf_status imf_formation_create(imf_formation **formation, const imf_task *task,
                                const imf_placement *placement, const imf_echoes *echoes,
                                const imf_grid *grid, const imf_piece_taker *taker,
                                imf_error *error) {
    imf_formation *self = *formation = malloc(sizeof *self);
    if (!self)
        return IMF_FAIL_MEMORY(error);
    *self = (imf_formation){task, echoes, grid, *taker, {*placement}};
    return share_out_memory(self, error);
}

static void release_piece(imf_formation *self) {
    imf_executor_destroy(self->executor);
    self->executor = NULL;
    imf_pass_free(&self->pass);
}

void imf_formation_destroy(imf_formation *self) {
    if (!self)
        return;
    release_piece(self);
    imf_buffer_free(&self->host_piece);
    free(self);
}

static bool is_asked_for(const imform_options *options, const char *method) {
    return strcmp(imf_option_text(options, "method"), method) == 0;
}

static void report_method(const imf_task *task, const imf_pass *pass) {
    const imform_options *options = task->run->options;
    imf_task_detail(task, "method", json_string(pass->method->name));
    if (pass->refusal && is_asked_for(options, "factorized") &&
        !imf_option_flag(options, "explain"))
        imf_run_note(task->run, "--method factorized went direct: %s", pass->refusal);
}

/* Whether the direct method would be done before a factorization had repaid its planning. The
 * answer does not depend on the threads, so that the image does not either. */
static bool is_brief(const imf_pass_request *request, const imf_echoes *echoes, size_t points) {
    const imf_device device = request->design.backproject_device;
    const double ms =
        1e-6 * (double)points * (double)echoes->pulse_count * imf_usual_point_ns(device);
    return ms < (device == IMF_GPU ? 10 : 200);
}

/* The factorized method refuses unless it is the faster. The direct pass then keeps its reason. */
imf_status imf_piece_plan(imf_pass *pass, const imf_task *task, const imf_image_piece *piece,
                          const imf_echoes *echoes, const imf_grid *grid, imf_error *error) {
    const imform_options *options = task->run->options;
    const imf_grid part = imf_grid_piece(grid, piece->first_point, piece->most_points);
    const imf_pass_request request = {task, imf_design_request_of(task->run, &piece->placement),
                                      piece->host_memory, piece->gpu_memory};
    const char *refusal = NULL;
    *pass = (imf_pass){0};
    if (is_asked_for(options, "auto") && is_brief(&request, echoes, imf_grid_points(&part))) {
        refusal = "the job is too small for it to repay its planning";
    } else if (!is_asked_for(options, "direct")) {
        IMF_TRY(imf_pass_plan(pass, "factorized", &request, echoes, &part, error));
        refusal = pass->refusal;
    }
    if (refusal || !pass->method) {
        imf_pass_free(pass);
        IMF_TRY(imf_pass_plan(pass, "direct", &request, echoes, &part, error));
        pass->refusal = refusal;
    }
    report_method(task, pass);
    return IMF_OK;
}

static size_t points_of_piece(const imf_formation *self, size_t first) {
    const imf_grid piece = imf_grid_piece(self->taker.layout, first, self->most_points);
    return imf_grid_points(&piece);
}

static void describe_memory(const imf_formation *self, imf_text *text) {
    const imf_blocking blocking = self->pass.blocking;
    size_t pieces = 0;
    for (size_t first = 0; first < imf_grid_points(self->grid); pieces++)
        first += points_of_piece(self, first);
    imf_text_add(text, "  blocks         %zu of %zu pulses, for each of %zu piece%s of the image\n",
                 IMF_DIV_UP(self->echoes->pulse_count, blocking.block_pulses),
                 blocking.block_pulses, pieces, pieces == 1 ? "" : "s");
    imf_text_add(text, "  host memory    %s for the image and geometry, %s for blocks\n",
                 imf_phrase_bytes((double)self->held_bytes).text,
                 imf_phrase_bytes((double)blocking.host_bytes).text);
    const bool sums_on_gpu = self->pass.design->request.backproject_device == IMF_GPU;
    if (blocking.gpu_bytes > 0)
        imf_text_add(
            text, "  GPU memory     %s for the image, %s for blocks\n",
            imf_phrase_bytes((double)(sums_on_gpu * self->pass.points * sizeof(imf_complex))).text,
            imf_phrase_bytes((double)blocking.gpu_bytes).text);
}

imf_status imf_formation_explain(imf_formation *self, imf_text *text, imf_error *error) {
    const imf_run *run = self->task->run;
    self->piece.most_points = points_of_piece(self, 0);
    IMF_TRY(imf_piece_plan(&self->pass, self->task, &self->piece, self->echoes, self->grid, error));
    if (self->pass.method == &imf_method_direct)
        imf_text_add(text, "  method         direct%s%s\n",
                     self->pass.refusal ? ", not factorized: " : "",
                     self->pass.refusal ? self->pass.refusal : "");
    self->pass.method->describe(&self->pass, text);
    describe_memory(self, text);
    if (delegate_of(self))
        delegate_of(self)->describe(&self->pass, run->ranks, text);
    release_piece(self);
    return IMF_OK;
}

static void warn_if_beyond_budget(const imf_formation *self) {
    imf_run *run = self->task->run;
    const imf_phrase budget = imf_phrase_bytes((double)run->memory);
    const imf_blocking *blocking = &self->pass.blocking;
    const size_t needed = IMF_MAX(self->held_bytes + blocking->host_bytes, blocking->gpu_bytes);
    if (self->held_bytes > run->memory)
        imf_run_warn(
            run,
            "the image and geometry alone take %s of the host's memory, beyond the budget of %s",
            imf_phrase_bytes((double)self->held_bytes).text, budget.text);
    else if (needed > run->memory && self->piece.first_point == 0)
        imf_run_warn(run,
                     "the job needs %s, beyond the budget of %s, as pulses of %zu samples are "
                     "transformed whole; raise --memory, or lower --accuracy",
                     imf_phrase_bytes((double)needed).text, budget.text,
                     self->echoes->sample_count);
}

/* Plans the piece in hand and sets it up, unless that was kept from the last image. */
static imf_status prepare_piece(imf_formation *self, imf_error *error) {
    const imf_gpu *gpu;
    if (self->executor) {
        report_method(self->task, &self->pass);
        /* This may be another thread than the last time. */
        return self->piece.gpu_memory > 0 ? imf_run_gpu(self->task->run, self->task, &gpu, error)
                                          : IMF_OK;
    }
    IMF_TRY(imf_piece_plan(&self->pass, self->task, &self->piece, self->echoes, self->grid, error));
    warn_if_beyond_budget(self);
    return imf_executor_create(&self->executor, self->task, &self->pass, error);
}

/* `image` is NULL, or where the piece in hand begins in the whole. */
static imf_status form_piece(imf_formation *self, imf_complex *image, imf_formed_piece *formed,
                             imf_error *error) {
    const imf_piece_delegate *delegate = delegate_of(self);
    const size_t points = self->piece.most_points;
    if (!image &&
        (delegate || imf_placement_named(&self->piece.placement, "backproject") == IMF_CPU)) {
        IMF_TRY(imf_buffer_fit(&self->host_piece, IMF_ON_HOST, points * sizeof *image, error));
        image = self->host_piece.data;
    }
    if (delegate) {
        warn_if_beyond_budget(self);
        *formed = (imf_formed_piece){.points = points, .host = image};
        return delegate->form(delegate->owner, self->task, &self->piece, image, error);
    }
    IMF_TRY(prepare_piece(self, error));
    IMF_TRY(imf_executor_stream(self->executor, image, self->piece.progress, error));
    return imf_executor_normalise(self->executor, formed, error);
}

imf_status imf_formation_run(imf_formation *self, imf_complex *image, imf_error *error) {
    const size_t points = imf_grid_points(self->grid);
    for (size_t first = 0, end; first < points; first = end) {
        imf_formed_piece formed;
        end = first + points_of_piece(self, first);
        self->piece.first_point = first;
        self->piece.most_points = end - first;
        self->piece.progress =
            (imf_progress_span){(double)first / (double)points, (double)end / (double)points};
        IMF_TRY(form_piece(self, image ? image + first : NULL, &formed, error));
        formed.first_point = first;
        IMF_TRY(self->taker.take(self->taker.owner, &formed, error));
        if (end - first < points)
            release_piece(self);
    }
    return IMF_OK;
}

static imf_status keep_piece(void *image, const imf_formed_piece *piece, imf_error *error) {
    return imf_piece_fetch(piece, (imf_complex *)image + piece->first_point, error);
}

imf_status imf_form_image(const imf_task *task, const imf_placement *placement,
                          const imf_echoes *echoes, const imf_grid *grid, imf_radar_image *image,
                          imf_error *error) {
    imf_formation *formation;
    *image = (imf_radar_image){imf_host_alloc(imf_grid_points(grid), sizeof(imf_complex))};
    if (!image->host)
        return IMF_FAIL_MEMORY(error);
    const imf_piece_taker taker = {grid, 0, true, keep_piece, image->host};
    imf_status status =
        imf_formation_create(&formation, task, placement, echoes, grid, &taker, error);
    if (status == IMF_OK)
        status = imf_formation_run(formation, image->host, error);
    if (status == IMF_OK && formation->executor)
        image->gpu = imf_executor_take_image(formation->executor);
    imf_formation_destroy(formation);
    if (status != IMF_OK)
        imf_radar_image_free(image);
    return status;
}

void imf_radar_image_free(imf_radar_image *image) {
    free(image->host);
    imf_buffer_free(&image->gpu);
    *image = (imf_radar_image){0};
}

imf_status imf_gather(const imf_task *task, imf_gathering *job, imf_error *error) {
    const imf_grid points = {
        {0, 1, (size_t)job->cutting.count}, {0, 1, 1}, {0, 1, 1}, .voxels = job->cutting.points[0]};
    imf_pass_request request = {task,
                                {.compress_device = job->compress_device,
                                 .backproject_device = job->device,
                                 .threads = task->run->threads,
                                 .sample_steps = job->sample_steps},
                                job->memory,
                                .argument = job};
    IMF_TRY(find_gpu_memory(task, &request.design, job->echoes, &request.gpu_memory, error));
    request.gpu_memory /= 2;
    imf_pass pass;
    imf_status status = imf_pass_plan(&pass, "gather", &request, job->echoes, &points, error);
    if (status == IMF_OK)
        status = imf_execute(task, &pass, NULL, error);
    imf_pass_free(&pass);
    return status;
}

/* The pulses that the direct method would add to each point in the time that the job takes. */
static double effective_pulses(const imform_options *options, const imf_echoes *echoes,
                               const imf_grid *grid) {
    const double pulses = (double)echoes->pulse_count;
    const bool may_factorize = !is_asked_for(options, "direct") &&
                               imf_option_real(options, "accuracy") <= 60 &&
                               echoes->range_step == 0 && grid->z.count == 1 && !grid->voxels;
    return may_factorize ? fmin(pulses, 7 * sqrt(pulses)) : pulses;
}

void imf_form_estimate(const imf_run *run, const imf_echoes *echoes, const imf_grid *grid,
                       double *cpu_ms, double *gpu_ms) {
    const double copy_ns_a_byte = 0.04, compress_ns_a_sample = 10, gpu_set_up_ms = 30;
    const double points = (double)imf_grid_points(grid);
    const double pairs = points * effective_pulses(run->options, echoes, grid);
    const double samples = (double)echoes->pulse_count * (double)echoes->sample_count;
    const double core_ns = pairs * imf_usual_point_ns(IMF_CPU) +
                           (echoes->range_step == 0 ? samples * compress_ns_a_sample : 0);
    *cpu_ms = core_ns * (run->isa == IMF_ISA_BASELINE ? 2.5 : 1) /
              (run->threads * run->local_ranks) * 1e-6;
    *gpu_ms = gpu_set_up_ms + 1e-6 * (pairs * imf_usual_point_ns(IMF_GPU) +
                                      (samples + points) * sizeof(imf_complex) * copy_ns_a_byte);
}
