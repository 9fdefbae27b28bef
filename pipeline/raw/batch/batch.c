/* imform_raw: from the user's inputs and output to a queue of files. */
#include <stdlib.h>
#include <string.h>

#include "io/file_writer.h"
#include "io/path.h"
#include "pipeline/core/jobs.h"
#include "pipeline/raw/batch/sharing.h"
#include "pipeline/raw/batch/sources.h"
#include "pipeline/team/team.h"

/* What opening and closing a file adds to its work, as if it had so many more bytes. */
static const double WEIGHT_OF_ANY_FILE = 65536;

typedef struct {
    imf_run *run;
    imf_batch batch;
    const char *one_file; /* the output, if it names a picture and not a directory */
    imf_sources sources;
    imf_file_identity *inputs; /* sorted: all that the run reads */
    size_t input_count;
    imf_queued_file *files;
    size_t file_count;
} preparation;

static imf_status name_one_file(preparation *self, const char *output, imf_error *error) {
    imf_source *source = &self->sources.items[0];
    IMF_TRY(imf_output_kind_read(self->run, output, &self->batch.output, error));
    if (!self->batch.explains)
        IMF_TRY(imf_run_check_output(self->run, output, error));
    self->one_file = output;
    source->output = strdup(output);
    return source->output ? IMF_OK : IMF_FAIL_MEMORY(error);
}

static imf_status name_outputs(preparation *self, const char *output, imf_error *error) {
    imf_batch *batch = &self->batch;
    const bool is_directory = output && imf_path_is_directory(output);
    if (output && !is_directory && imf_names_picture(output) && self->run->inputs.count == 1 &&
        self->sources.count == 1)
        return name_one_file(self, output, error);
    IMF_TRY(imf_output_kind_read(self->run, NULL, &batch->output, error));
    if (!output)
        return IMF_OK;
    if (!is_directory && imf_path_exists(output))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: is not a directory; name one, or a .png, .tif or .jpg for one input",
                        output);
    batch->resumes = !batch->output.encoding.replace && !batch->explains;
    return imf_sources_name(&self->sources, output, batch->output.extension, error);
}

static imf_status list_inputs(preparation *self, imf_error *error) {
    const imform_options *options = self->run->options;
    self->inputs = calloc(self->sources.count + options->count, sizeof *self->inputs);
    if (!self->inputs)
        return IMF_FAIL_MEMORY(error);
    for (size_t i = 0; i < self->sources.count; i++)
        self->inputs[self->input_count++] = self->sources.items[i].identity;
    for (size_t i = 0; i < options->count; i++)
        if (options->entries[i].param->type == IMF_PARAM_FILE && options->entries[i].count > 0)
            self->inputs[self->input_count++] = imf_identity_of(options->entries[i].texts[0]);
    qsort(self->inputs, self->input_count, sizeof *self->inputs, imf_compare_identities);
    return IMF_OK;
}

static imf_status check_not_input(const preparation *self, const char *path, imf_error *error) {
    const imf_file_identity identity = imf_identity_of(path);
    if (identity.inode != 0 && bsearch(&identity, self->inputs, self->input_count, sizeof identity,
                                       imf_compare_identities))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: is an input, and is never replaced; choose another place", path);
    return IMF_OK;
}

/* What is known to stand in a file's way before any work. */
static imf_status check_source(const preparation *self, const imf_source *source,
                               imf_error *error) {
    if (source->problem)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "%s", source->problem);
    if (!source->output || !imf_path_exists(source->output))
        return IMF_OK;
    if (imf_path_is_directory(source->output))
        return IMF_FAIL(error, IMF_ERROR_INPUT, "%s: is a directory; move it away", source->output);
    return check_not_input(self, source->output, error);
}

/* Enters every file in the report, and queues those that have work to do. */
static imf_status fill_queue(preparation *self, imf_error *error) {
    self->files = calloc(self->sources.count, sizeof *self->files);
    if (!self->files)
        return IMF_FAIL_MEMORY(error);
    for (size_t i = 0; i < self->sources.count; i++) {
        const imf_source *source = &self->sources.items[i];
        imf_task task;
        imf_error obstacle;
        IMF_TRY(imf_task_add(&task, self->run, source->path, source->output, error));
        if (check_source(self, source, &obstacle) != IMF_OK)
            imf_task_finish(&task, IMF_ERROR_INPUT, &obstacle);
        else if (self->batch.resumes && imf_path_exists(source->output))
            imf_task_skip(&task);
        else
            self->files[self->file_count++] =
                (imf_queued_file){task.report, (double)source->size + WEIGHT_OF_ANY_FILE};
    }
    return IMF_OK;
}

/* Clears what killed runs left where this one writes. */
static void sweep_outputs(const imf_sources *sources) {
    const char *last = NULL;
    size_t last_length = 0;
    for (size_t i = 0; i < sources->count; i++) {
        const char *path = sources->items[i].output;
        const size_t length = path ? (size_t)(imf_path_name(path) - path) : 0;
        if (!path || (last && length == last_length && strncmp(path, last, length) == 0))
            continue;
        imf_writer_sweep_beside(path);
        last = path;
        last_length = length;
    }
}

static imf_status prepare(preparation *self, const char *output, imf_error *error) {
    imf_run *run = self->run;
    if (run->inputs.count == 0)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "an input is missing");
    if (output ? !output[0] : !self->batch.explains)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "no output is named");
    IMF_TRY(imf_sources_find(&self->sources, run, output, error));
    IMF_TRY(name_outputs(self, output, error));
    IMF_TRY(list_inputs(self, error));
    const imform_paths reports = imf_option_list(run->options, "report");
    for (size_t i = 0; i < reports.count; i++)
        IMF_TRY(check_not_input(self, reports.items[i], error));
    IMF_TRY(fill_queue(self, error));
    if (!self->batch.explains)
        sweep_outputs(&self->sources);
    return IMF_OK;
}

static imf_status run_queue(preparation *self, size_t passed_over, imf_error *error) {
    imf_batch *batch = &self->batch;
    imf_queue_begin(&batch->queue, self->run, self->files, self->file_count);
    self->run->context->report.summary =
        (imf_batch_summary){.present = !batch->explains, .passed_over = passed_over};
    if (self->run->team && !batch->explains)
        imf_batch_lead(batch, self->one_file);
    else
        imf_batch_run(batch);
    IMF_TRY(imf_queue_end(&batch->queue, error));
    return imf_device_choice_end(&batch->devices, error);
}

static imf_status develop_all(imf_run *run, const char *output) {
    preparation self = {.run = run,
                        .batch = {.devices = imf_device_choice_begin(run),
                                  .explains = imf_option_flag(run->options, "explain")}};
    imf_status status = prepare(&self, output, &run->error);
    const size_t passed_over = self.sources.passed_over;
    imf_sources_free(&self.sources);
    free(self.inputs);
    if (status == IMF_OK)
        status = run_queue(&self, passed_over, &run->error);
    free(self.files);
    return status;
}

imform_status imform_raw(imform_context *context, const imform_options *options,
                         imform_paths inputs, const char *output) {
    imf_run run;
    imf_team team;
    imf_status status =
        imf_team_begin(&team, &run, imf_run_begin(&run, context, &imf_job_raw, options, inputs));
    if (status == IMF_OK)
        status = imf_run_follows(&run) ? imf_batch_follow(&run) : develop_all(&run, output);
    return imf_team_end(&run, status);
}
