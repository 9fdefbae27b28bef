/* Fits image formation into the memory budget, and forms the image piece by piece. */
#include "pipeline/sar/form.h"

#include "base/memory.h"
#include "pipeline/core/run_gpu.h"
#include "pipeline/sar/crew/crew.h"
#include "pipeline/sar/crew/split.h"
#include "pipeline/sar/factorized/plan.h"
#include "pipeline/sar/form/engines.h"
#include "pipeline/sar/form/executor.h"
#include "pipeline/sar/form/pieces.h"
#include "pipeline/sar/form/survey.h"

typedef struct imf_formation {
    imf_task *task;
    const imf_echoes *echoes;
    const imf_grid *grid;
    imf_design_request request;
    const imf_gpu *gpu;
    size_t held_bytes;   /* on the host throughout: the image and the geometry */
    size_t block_memory; /* on the host */
    size_t gpu_memory;   /* half for the sums, half for the blocks */
    size_t piece_points;
    bool noted; /* that the factorized method gave way */

    /* Of the piece in hand: */
    imf_factor_plan factors;
    imf_design design;
    imf_executor *executor; /* only if it is kept */
} formation;

static size_t grid_bytes_a_point(const imf_grid *grid) {
    return grid->voxels    ? 3 * sizeof(double) + sizeof(uint32_t)
           : grid->heights ? sizeof(double)
                           : 0;
}

static void share_out_memory(formation *self) {
    const imf_run *run = self->task->run;
    const imf_echoes *echoes = self->echoes;
    const size_t points = imf_grid_points(self->grid);
    const bool residue =
        imf_error_budget_for(echoes, self->request.accuracy_db, IMF_LOOKUP_LINEAR, 0).keeps_residue;
    const size_t sum_bytes = imf_sum_bytes(residue, echoes->beams != NULL);
    const bool on_gpu = self->request.backproject_device == IMF_GPU;
    self->held_bytes =
        points * ((on_gpu ? sizeof(imf_complex) : sum_bytes) + grid_bytes_a_point(self->grid)) +
        echoes->pulse_count * sizeof(imf_pulse);
    /* The program itself takes some of the budget. If the image leaves too little, the budget is
     * beyond keeping, and blocks of a single pulse would only be slow. */
    const size_t spare = run->memory - IMF_MIN(self->held_bytes, run->memory);
    self->block_memory = IMF_MAX(spare / 2, run->memory / 8);
    self->gpu_memory = self->gpu ? imf_run_gpu_memory(run, self->gpu) : 0;
    self->piece_points =
        on_gpu ? self->gpu_memory / 2 / (sum_bytes + grid_bytes_a_point(self->grid) + 2) : points;
    self->piece_points = IMF_MIN(self->piece_points, (size_t)UINT32_MAX);
}

imf_design_request imf_design_request_of(const imf_run *run, const imf_placement *placement) {
    return (imf_design_request){
        .accuracy_db = imf_option_real(run->options, "accuracy"),
        .barred_models =
            imf_option_integer(run->options, "arithmetic") ? ~(1u << IMF_MODEL_EXACT) : 0,
        .compress_device = imf_placement_of(placement, &imf_stage_compress),
        .backproject_device = imf_placement_of(placement, &imf_stage_backproject),
        .threads = run->threads,
    };
}

static imf_status take_gpu(formation *self, imf_error *error) {
    const bool used = self->request.backproject_device == IMF_GPU ||
                      (self->request.compress_device == IMF_GPU && self->echoes->range_step == 0);
    return used ? imf_run_gpu(self->task->run, self->task, &self->gpu, error) : IMF_OK;
}

static imf_status begin(formation *self, imf_task *task, const imf_placement *placement,
                        const imf_echoes *echoes, const imf_grid *grid, imf_error *error) {
    *self = (formation){task, echoes, grid, imf_design_request_of(task->run, placement)};
    IMF_TRY(take_gpu(self, error));
    share_out_memory(self);
    return IMF_OK;
}

static imf_blocking blocking_of(const formation *self, const imf_design *design) {
    return imf_blocking_for(design, self->block_memory, self->gpu_memory / 2);
}

/* Gives a plan with no levels if the piece is to be formed directly. */
static imf_status plan_factors(formation *self, const imf_grid *piece, imf_factor_plan *plan,
                               imf_error *error) {
    *plan = (imf_factor_plan){0};
    if (imf_option_integer(self->task->run->options, "method") == 0)
        return IMF_OK;
    const imf_factor_request request = {self->request, self->block_memory, self->gpu_memory / 2};
    return imf_factor_plan_create(plan, &request, self->echoes, piece, error);
}

static void describe_memory(const formation *self, const imf_design *design, imf_blocking blocking,
                            imf_text *text) {
    const size_t points = imf_grid_points(self->grid);
    size_t pieces = 0;
    for (size_t first = 0; first < points; pieces++) {
        const imf_grid piece = imf_grid_piece(self->grid, first, self->piece_points);
        first += imf_grid_points(&piece);
    }
    imf_text_add(text, "  blocks         %zu of %zu pulses, for each of %zu piece%s of the image\n",
                 IMF_DIV_UP(self->echoes->pulse_count, blocking.block_pulses),
                 blocking.block_pulses, pieces, pieces == 1 ? "" : "s");
    imf_text_add(text, "  host memory    %s for the image and geometry, %s for blocks\n",
                 imf_phrase_bytes((double)self->held_bytes).text,
                 imf_phrase_bytes((double)blocking.host_bytes).text);
    if (!self->gpu)
        return;
    const size_t piece_bytes = (self->request.backproject_device == IMF_GPU) * sizeof(imf_complex) *
                               imf_grid_points(&design->backprojection.grid);
    imf_text_add(text, "  GPU memory     %s for the image, %s for blocks\n",
                 imf_phrase_bytes((double)piece_bytes).text,
                 imf_phrase_bytes((double)blocking.gpu_bytes).text);
}

static imf_status explain_direct(const formation *self, const imf_grid *piece, imf_text *text,
                                 imf_error *error) {
    imf_design design;
    const imf_status status =
        imf_design_create(&design, &self->request, self->echoes, piece, error);
    if (status == IMF_OK) {
        imf_design_describe(&design, text);
        describe_memory(self, &design, blocking_of(self, &design), text);
        imf_split_describe(&design, false, imf_run_ranks(self->task->run), text);
    }
    imf_design_free(&design);
    return status;
}

imf_status imf_form_explain(imf_task *task, const imf_placement *placement,
                            const imf_echoes *echoes, const imf_grid *grid, imf_text *text,
                            imf_error *error) {
    formation self;
    IMF_TRY(begin(&self, task, placement, echoes, grid, error));
    const imf_grid piece = imf_grid_piece(grid, 0, self.piece_points);
    imf_factor_plan plan;
    imf_status status = plan_factors(&self, &piece, &plan, error);
    if (status == IMF_OK && plan.ladder.count > 0) {
        imf_factor_plan_describe(&plan, text);
        describe_memory(&self, &plan.design, plan.ladder.blocking, text);
        imf_split_describe(&plan.design, true, imf_run_ranks(task->run), text);
    } else if (status == IMF_OK) {
        if (plan.refusal)
            imf_text_add(text, "  method         direct, not factorized: %s\n", plan.refusal);
        status = explain_direct(&self, &piece, text, error);
    }
    imf_factor_plan_free(&plan);
    return status;
}

static imf_status form_directly(formation *self, const imf_grid *piece, imf_execution execution,
                                imf_error *error) {
    const double start_ms = imf_now_ms();
    IMF_TRY(imf_design_create(&self->design, &self->request, self->echoes, piece, error));
    imf_task_record_cpu(self->task, (imf_work){.name = "plan"}, start_ms);
    execution.design = &self->design;
    execution.block_pulses = blocking_of(self, &self->design).block_pulses;
    execution.slice_memory = IMF_MIN(self->gpu_memory / 4, IMF_USEFUL_SLICE_MEMORY);
    return imf_execute(&execution, error);
}

static void report_method(formation *self, const imf_factor_plan *plan) {
    if (self->noted)
        return;
    imf_task_detail(self->task, "method",
                    json_string(plan->ladder.count > 0 ? "factorized" : "direct"));
    self->noted = plan->refusal != NULL;
    if (plan->refusal)
        imf_run_note(self->task->run, "--method factorized went direct: %s", plan->refusal);
}

static imf_status plan_and_execute(formation *self, const imf_grid *piece, imf_execution execution,
                                   imf_error *error) {
    const double start_ms = imf_now_ms();
    imf_factor_plan *plan = &self->factors;
    IMF_TRY(plan_factors(self, piece, plan, error));
    const bool factorized = plan->ladder.count > 0;
    if (factorized || plan->refusal)
        report_method(self, plan);
    if (factorized)
        return imf_factor_plan_execute(plan, execution, start_ms, error);
    imf_factor_plan_free(plan);
    *plan = (imf_factor_plan){.refusal = plan->refusal};
    return form_directly(self, piece, execution, error);
}

static void release_piece(formation *self) {
    imf_executor_destroy(self->executor);
    self->executor = NULL;
    imf_design_free(&self->design);
    imf_factor_plan_free(&self->factors);
    self->factors = (imf_factor_plan){0};
}

/* `whole` has the buffers, if any. What it asks to take over, it gets only from a sole piece. */
static imf_status form_piece(formation *self, const imf_grid *piece, size_t first,
                             imf_execution whole, imf_error *error) {
    const size_t points = imf_grid_points(self->grid), count = imf_grid_points(piece);
    const imf_execution execution = {
        .task = self->task,
        .gpu = self->gpu,
        .progress_from = (double)first / (double)points,
        .progress_to = (double)(first + count) / (double)points,
        .image = whole.image ? whole.image + first : NULL,
        .gpu_image = count == points ? whole.gpu_image : NULL,
        .gpu_samples = whole.gpu_samples,
        .kept = count == points ? whole.kept : NULL,
        .crew = imf_crew_for(self->task->run, self->echoes, self->grid),
    };
    const imf_status status = plan_and_execute(self, piece, execution, error);
    if (!self->executor)
        release_piece(self);
    return status;
}

static imf_status lead_piece(formation *self, const imf_grid *piece, size_t first,
                             imf_execution whole, imf_error *error) {
    imf_crew *crew = imf_crew_for(self->task->run, self->echoes, self->grid);
    if (!crew)
        return form_piece(self, piece, first, whole, error);
    const imf_piece_order order = {self->request.compress_device,
                                   self->request.backproject_device,
                                   self->block_memory,
                                   self->gpu_memory,
                                   first,
                                   self->piece_points};
    imf_crew_order(crew, self->task, &order);
    return imf_crew_settle(crew, form_piece(self, piece, first, whole, error), error);
}

imf_status imf_form_ordered_piece(imf_task *task, const imf_piece_order *order,
                                  const imf_echoes *echoes, const imf_grid *grid,
                                  imf_error *error) {
    formation self = {task,
                      echoes,
                      grid,
                      imf_design_request_of(task->run, &task->run->placement),
                      .block_memory = order->block_memory,
                      .gpu_memory = order->gpu_memory};
    self.request.compress_device = order->compress_device;
    self.request.backproject_device = order->backproject_device;
    IMF_TRY(take_gpu(&self, error));
    const imf_grid piece = imf_grid_piece(grid, order->first_point, order->most_points);
    return form_piece(&self, &piece, order->first_point, (imf_execution){0}, error);
}

static imf_status form_pieces(formation *self, imf_execution whole, imf_error *error) {
    const size_t points = imf_grid_points(self->grid);
    if (self->held_bytes > self->task->run->memory)
        imf_run_warn(
            self->task->run,
            "the image and geometry alone take %s of the host's memory, beyond the budget of %s",
            imf_phrase_bytes((double)self->held_bytes).text,
            imf_phrase_bytes((double)self->task->run->memory).text);
    imf_status status = IMF_OK;
    for (size_t first = 0; first < points && status == IMF_OK;) {
        const imf_grid piece = imf_grid_piece(self->grid, first, self->piece_points);
        status = lead_piece(self, &piece, first, whole, error);
        first += imf_grid_points(&piece);
    }
    return status;
}

imf_status imf_form_image(imf_task *task, const imf_placement *placement, const imf_echoes *echoes,
                          const imf_grid *grid, imf_radar_image *image, imf_error *error) {
    formation self;
    *image = (imf_radar_image){0};
    IMF_TRY(begin(&self, task, placement, echoes, grid, error));
    image->host = imf_buffer_alloc(imf_grid_points(grid), sizeof(imf_complex));
    const imf_execution whole = {.image = image->host, .gpu_image = &image->device};
    const imf_status status =
        image->host ? form_pieces(&self, whole, error) : IMF_FAIL_MEMORY(error);
    if (status != IMF_OK)
        imf_radar_image_free(image);
    return status;
}

static imf_status form_again(formation *self, imf_radar_frame frame, imf_error *error) {
    self->noted = false;
    if (self->factors.ladder.count > 0 || self->factors.refusal)
        report_method(self, &self->factors);
    if (self->gpu)
        IMF_TRY(imf_run_gpu(self->task->run, self->task, &self->gpu, error));
    return imf_execute_again(self->executor, frame.gpu_samples, frame.image, error);
}

imf_status imf_form_frame(imf_formation **kept, imf_task *task, const imf_placement *placement,
                          const imf_echoes *echoes, const imf_grid *grid, imf_radar_frame frame,
                          imf_error *error) {
    const bool again = *kept != NULL;
    formation *self = *kept = again ? *kept : malloc(sizeof *self);
    if (!self)
        return IMF_FAIL_MEMORY(error);
    imf_status status =
        again ? form_again(self, frame, error) : begin(self, task, placement, echoes, grid, error);
    const imf_execution whole = {
        .image = frame.image, .gpu_samples = frame.gpu_samples, .kept = &self->executor};
    if (status == IMF_OK && !again)
        status = form_pieces(self, whole, error);
    if (status != IMF_OK || !self->executor)
        imf_formation_drop(kept);
    return status;
}

void imf_formation_drop(imf_formation **kept) {
    if (*kept)
        release_piece(*kept);
    free(*kept);
    *kept = NULL;
}

void imf_radar_image_free(imf_radar_image *image) {
    free(image->host);
    imf_gpu_free(image->device);
    *image = (imf_radar_image){0};
}

void imf_form_estimate(const imf_run *run, const imf_echoes *echoes, const imf_grid *grid,
                       double *cpu_ms, double *gpu_ms) {
    const double copy_ns_a_byte = 0.04, compress_ns_a_sample = 10, gpu_set_up_ms = 30;
    const double points = (double)imf_grid_points(grid), pulses = (double)echoes->pulse_count;
    const double samples = pulses * (double)echoes->sample_count;
    const double core_ns = points * pulses * imf_usual_point_ns(IMF_CPU) +
                           (echoes->range_step == 0 ? samples * compress_ns_a_sample : 0);
    *cpu_ms =
        core_ns * (run->isa == IMF_ISA_BASELINE ? 2.5 : 1) / imf_run_machine_threads(run) * 1e-6;
    *gpu_ms =
        gpu_set_up_ms + 1e-6 * (points * pulses * imf_usual_point_ns(IMF_GPU) +
                                (samples + 4 * points) * sizeof(imf_complex) * copy_ns_a_byte);
}
