#include "pipeline/raw/batch/batch.h"

#include <stdlib.h>
#include <string.h>

#include "io/file_writer.h"
#include "io/path.h"
#include "pipeline/raw/batch/standard_input.h"

/* What opening and closing a file adds to its work, as if it had so many more bytes. */
static const double WEIGHT_OF_ANY_FILE = 65536;

typedef struct {
    imf_run *run;
    imf_batch batch;
    bool reads_stream, writes_stream;
    imf_input_files found;
    imf_file_identity *inputs; /* sorted: all that the run reads */
    size_t input_count;
    imf_listed_file *files;
    size_t file_count;
} preparation;

static bool is_one_file(const preparation *self, const char *output) {
    if (!output || imf_is_standard_stream(output))
        return output;
    const bool one_input = self->run->inputs.count == 1 && self->found.count == 1;
    return !imf_path_is_directory(output) &&
           (imf_path_has_extension(output, "rgb") || (one_input && imf_names_picture(output)));
}

static imf_status check_streams(const preparation *self, imf_error *error) {
    const imf_run *run = self->run;
    for (size_t i = 0; i < run->inputs.count && run->inputs.count > 1; i++)
        if (imf_is_standard_stream(run->inputs.items[i]))
            return IMF_FAIL(error, IMF_ERROR_USAGE,
                            "- reads standard input, and must be the only input; name a file ./- "
                            "if that is meant");
    if (!self->reads_stream && !self->writes_stream)
        return IMF_OK;
    if (run->ranks > 1)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "a stream cannot be shared among processes; run it without mpirun");
    if (imf_option_given(run->options, "save-stage"))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "--save-stage needs files on both sides; leave it out, or give no stream");
    return IMF_OK;
}

static imf_status name_one_file(preparation *self, const char *output, imf_error *error) {
    if (imf_option_given_outright(self->run->options, "name"))
        return IMF_FAIL(
            error, IMF_ERROR_USAGE,
            "--name is for pictures in a directory, but the output is %s; name a directory",
            output);
    if (self->found.count > 1 && !self->writes_stream)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: takes one picture, but --frames gives %zu; name a directory", output,
                        self->found.count);
    if (!self->batch.explains && !imf_is_standard_stream(output))
        IMF_TRY(imf_run_check_output(self->run, output, error));
    for (size_t i = 0; i < self->found.count; i++) {
        self->found.items[i].output = strdup(output);
        if (!self->found.items[i].output)
            return IMF_FAIL_MEMORY(error);
    }
    return IMF_OK;
}

static imf_status name_outputs(preparation *self, const char *output, imf_error *error) {
    imf_batch *batch = &self->batch;
    batch->one_file = is_one_file(self, output) ? output : NULL;
    IMF_TRY(imf_output_kind_read(self->run, batch->one_file, &batch->output, error));
    self->reads_stream = imf_is_standard_stream(self->run->inputs.items[0]);
    self->writes_stream =
        imf_is_standard_stream(output) || (batch->one_file && batch->output.sink == &imf_sink_rgb);
    IMF_TRY(check_streams(self, error));
    batch->frames = imf_frame_range_of(self->run->options, &batch->output);
    if (!self->reads_stream)
        IMF_TRY(imf_input_files_split(&self->found, self->run, batch->frames, error));
    if (!output)
        return IMF_OK;
    if (batch->one_file)
        return name_one_file(self, output, error);
    if (!imf_path_is_directory(output) && imf_path_exists(output))
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%s: is not a directory; name one, or a .png, .tif or .jpg for one input",
                        output);
    batch->resumes = !batch->output.encoding.replace && !batch->explains;
    if (!self->reads_stream)
        return imf_input_files_name(&self->found, output, batch->output.sink->format.extension,
                                    error);
    self->found.items[0].output = strdup(output); /* Its frames are named as they come. */
    return self->found.items[0].output ? IMF_OK : IMF_FAIL_MEMORY(error);
}

static imf_status list_inputs(preparation *self, imf_error *error) {
    const imform_options *options = self->run->options;
    self->inputs = calloc(self->found.count + options->count, sizeof *self->inputs);
    if (!self->inputs)
        return IMF_FAIL_MEMORY(error);
    for (size_t i = 0; i < self->found.count; i++)
        self->inputs[self->input_count++] = self->found.items[i].identity;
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
static imf_status check_file(const preparation *self, const imf_input_file *source,
                             imf_error *error) {
    if (source->problem)
        return IMF_FAIL(error, IMF_ERROR_INPUT, "%s", source->problem);
    if (!source->output || self->reads_stream || imf_is_standard_stream(source->output) ||
        !imf_path_exists(source->output))
        return IMF_OK;
    if (imf_path_is_directory(source->output))
        return IMF_FAIL(error, IMF_ERROR_INPUT, "%s: is a directory; move it away", source->output);
    return check_not_input(self, source->output, error);
}

/* Enters every file in the report, and queues those that have work to do. */
static imf_status fill_worklist(preparation *self, imf_error *error) {
    self->files = calloc(self->found.count, sizeof *self->files);
    if (!self->files)
        return IMF_FAIL_MEMORY(error);
    for (size_t i = 0; i < self->found.count; i++) {
        const imf_input_file *source = &self->found.items[i];
        imf_task task;
        imf_error obstacle;
        IMF_TRY(imf_task_add(&task, self->run, source->path, source->output, error));
        const imf_listed_file file = {task.report, (double)source->size + WEIGHT_OF_ANY_FILE,
                                      .frame = self->batch.frames.chosen ? source->frame
                                                                         : IMF_FIRST_FRAME,
                                      .turn = self->file_count};
        if (self->batch.frames.chosen && !self->reads_stream && !source->problem)
            imf_task_detail(&task, "frame", json_integer(source->frame));
        if (check_file(self, source, &obstacle) != IMF_OK)
            imf_task_finish(&task, IMF_ERROR_INPUT, &obstacle);
        else if (self->batch.resumes && !self->reads_stream && imf_path_exists(source->output))
            imf_batch_skip(self->run, &self->batch, &file);
        else
            self->files[self->file_count++] = file;
    }
    return IMF_OK;
}

/* Clears what killed runs left where this one writes. */
static void sweep_outputs(const imf_input_files *found) {
    const char *last = NULL;
    size_t last_length = 0;
    for (size_t i = 0; i < found->count; i++) {
        const char *path = found->items[i].output;
        const size_t length = path ? (size_t)(imf_path_name(path) - path) : 0;
        if (!path || imf_is_standard_stream(path) ||
            (last && length == last_length && strncmp(path, last, length) == 0))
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
    IMF_TRY(imf_input_files_find(&self->found, run, output, error));
    IMF_TRY(name_outputs(self, output, error));
    IMF_TRY(list_inputs(self, error));
    const imform_paths reports = imf_option_list(run->options, "report");
    for (size_t i = 0; i < reports.count; i++)
        IMF_TRY(check_not_input(self, reports.items[i], error));
    IMF_TRY(fill_worklist(self, error));
    if (!self->batch.explains)
        sweep_outputs(&self->found);
    return IMF_OK;
}

static imf_status run_worklist(preparation *self, imf_batch_run_fn *run_batch, size_t passed_over,
                               imf_error *error) {
    imf_batch *batch = &self->batch;
    imf_worklist_begin(&batch->worklist, self->run, self->files, self->file_count,
                       self->writes_stream);
    self->run->context->report.summary =
        (imf_batch_summary){.present = !batch->explains, .passed_over = passed_over};
    (self->reads_stream ? imf_batch_run_standard_input : run_batch)(batch);
    IMF_TRY(imf_worklist_end(&batch->worklist, error));
    return imf_device_choice_end(&batch->devices, error);
}

/* A file of frames is kept if it has any, as a batch keeps its pictures when some inputs fail. */
static imf_status run_into_stream(preparation *self, size_t passed_over, imf_error *error) {
    imf_batch *batch = &self->batch;
    imf_picture_stream stream;
    IMF_TRY(imf_stream_open(&stream, batch->one_file, batch->output.encoding.replace, error));
    batch->stream = &stream;
    const imf_status status = run_worklist(self, imf_batch_run, passed_over, error);
    batch->stream = NULL;
    if (status == IMF_OK && batch->worklist.pictures > 0)
        return imf_about(batch->one_file, imf_stream_finish(&stream, IMF_OK, error), error);
    imf_stream_finish(&stream, IMF_CANCELLED, error);
    return status;
}

imf_status imf_develop_files(imf_run *run, const char *output, imf_batch_run_fn *run_batch) {
    preparation self = {.run = run,
                        .batch = {.devices = imf_device_choice_begin(run),
                                  .explains = imf_option_flag(run->options, "explain")}};
    imf_status status = prepare(&self, output, &run->error);
    const size_t passed_over = self.found.passed_over;
    imf_input_files_free(&self.found);
    free(self.inputs);
    if (status == IMF_OK && self.writes_stream && !self.batch.explains)
        status = run_into_stream(&self, passed_over, &run->error);
    else if (status == IMF_OK)
        status = run_worklist(&self, run_batch, passed_over, &run->error);
    free(self.files);
    return status;
}
