#include "pipeline/raw/batch/frames.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Returns whether the text is well formed. */
static bool parse_range(const char *text, imf_frame_range *range) {
    enum { MOST_DIGITS = 15 };
    *range = (imf_frame_range){true, 0, INT64_MAX};
    if (strcmp(text, "all") == 0)
        return true;
    const size_t before = strspn(text, "0123456789");
    if (text[before] != ':')
        return false;
    const char *second = text + before + 1;
    const size_t after = strspn(second, "0123456789");
    range->first = strtoll(text, NULL, 10);
    range->end = after > 0 ? strtoll(second, NULL, 10) : INT64_MAX;
    return !second[after] && IMF_MAX(before, after) <= MOST_DIGITS && range->first < range->end;
}

imf_status imf_check_frame_range(const char *text, imf_error *error) {
    imf_frame_range range;
    return parse_range(text, &range)
               ? IMF_OK
               : IMF_FAIL(error, IMF_ERROR_USAGE,
                          "expected all, or a range such as 0:10, 10: or :10");
}

imf_frame_range imf_frame_range_of(const imform_options *options, const imf_output_kind *output) {
    const char *text = imf_option_text(options, "frames");
    imf_frame_range range = {false, 0, 1};
    if (text || output->sink == &imf_sink_rgb)
        parse_range(text ? text : "all", &range);
    return range;
}

imf_status imf_frame_range_fit(imf_run *run, const char *path, int64_t count,
                               imf_frame_range *range, imf_error *error) {
    if (count == IMF_FRAMES_UNKNOWN) {
        range->end = range->first + 1;
        return IMF_OK;
    }
    if (range->first >= count)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has no frame %" PRId64 "; it holds %" PRId64
                        ", and --frames counts from 0",
                        range->first, count);
    if (range->end != INT64_MAX && range->end > count)
        imf_run_warn(
            run, "%s: holds only %" PRId64 " of the %" PRId64 " frames that --frames reaches to",
            path, count, range->end);
    range->end = IMF_MIN(range->end, count);
    return IMF_OK;
}

imf_input_survey imf_survey_input(const imf_run *run, const imf_frame_source *source) {
    imf_input_survey survey = {.frames = IMF_FRAMES_UNKNOWN};
    imf_decoder *decoder;
    imf_raw_info info;
    imf_error unused;
    if (imf_decoder_open_frame(&decoder, run, source, NULL, &info, &unused) == IMF_OK)
        survey =
            (imf_input_survey){imf_decoder_frames(decoder), imf_capture_label_of(&info.capture)};
    imf_decoder_close(decoder);
    return survey;
}

typedef struct {
    imf_run *run;
    const char *pattern; /* NULL without --name */
    imf_frame_range range;
    imf_input_files frames;
} splitting;

static imf_status add_frame(splitting *self, imf_input_file file, const imf_input_survey *survey,
                            imf_error *error) {
    const imf_name_facts facts = {file.path, &survey->capture, self->frames.count + 1, file.frame,
                                  self->range.chosen && survey->frames > 1};
    imf_text stem = {0};
    if (self->pattern || facts.one_of_several)
        imf_name_template_fill(self->pattern ? self->pattern : "{name}", &facts, &stem);
    file.stem = stem.data;
    file.size /= (uint64_t)IMF_MAX(survey->frames, 1);
    const imf_status status =
        stem.failed ? IMF_FAIL_MEMORY(error) : imf_input_files_add(&self->frames, &file, error);
    imf_text_free(&stem);
    return status;
}

static imf_status add_frames(splitting *self, imf_input_file file, const imf_input_survey *survey,
                             imf_error *error) {
    imf_frame_range range = self->range;
    imf_error problem;
    if (!file.problem &&
        imf_frame_range_fit(self->run, file.path, survey->frames, &range, &problem) != IMF_OK)
        file.problem = problem.message;
    if (file.problem)
        return imf_input_files_add(&self->frames, &file, error);
    for (file.frame = range.first; file.frame < range.end; file.frame++)
        IMF_TRY(add_frame(self, file, survey, error));
    return IMF_OK;
}

imf_status imf_input_files_split(imf_input_files *found, imf_run *run, imf_frame_range range,
                                 imf_error *error) {
    splitting self = {run, imf_option_text(run->options, "name"), range,
                      .frames.passed_over = found->passed_over};
    if (!self.pattern && !range.chosen)
        return IMF_OK;
    const bool opens = range.chosen || imf_name_template_reads_capture(self.pattern);
    imf_input_survey *surveys = calloc(found->count, sizeof *surveys);
    if (!surveys)
        return IMF_FAIL_MEMORY(error);
#pragma omp parallel for schedule(dynamic) num_threads(run->threads) if (opens && found->count > 1)
    for (size_t i = 0; i < found->count; i++) {
        imf_error unused;
        const imf_frame_source source = {found->items[i].path, .frame = IMF_FIRST_FRAME};
        surveys[i] = opens && imf_run_poll(run, &unused) == IMF_OK
                         ? imf_survey_input(run, &source)
                         : (imf_input_survey){.frames = 1};
    }
    imf_status status = imf_run_poll(run, error);
    for (size_t i = 0; i < found->count && status == IMF_OK; i++)
        status = add_frames(&self, found->items[i], &surveys[i], error);
    free(surveys);
    imf_input_files_free(found);
    *found = self.frames;
    return status;
}
