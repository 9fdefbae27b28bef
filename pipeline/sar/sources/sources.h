/* The kinds of input, as collection.c puts them together. */
#ifndef IMF_PIPELINE_SAR_SOURCES_SOURCES_H
#define IMF_PIPELINE_SAR_SOURCES_SOURCES_H

#include "pipeline/sar/sources/collection.h"

extern const imf_radar_source imf_source_cphd, imf_source_nisar, imf_source_gotcha,
    imf_source_arrays;
/* In the order in which they are tried, and then NULL. */
extern const imf_radar_source *const imf_radar_sources[];
const imf_radar_source *imf_radar_source_of(const imf_named_file *named);

/* The files that the inputs stand for: a directory gives its radar files in natural order. The
 * caller frees them with imf_strings_free, even after a failure. */
imf_status imf_radar_files_list(const imf_run *run, imform_paths inputs, imf_strings *files,
                                imf_error *error);
/* Whether a file or directory is radar data rather than a camera's. */
bool imf_is_radar_input(const imf_run *run, const char *name);

/* Appends a file's samples, and pulses of weight 1 for the caller to fill in. Gives the first. */
imf_status imf_collection_add_part(imf_collection *collection, const char *path,
                                   const imf_mat_variable *samples, size_t *first_pulse,
                                   imf_error *error);
/* Sets a pulse's factor in corrections.gains. */
imf_status imf_collection_set_gain(imf_collection *collection, size_t pulse, imf_complex gain,
                                   imf_error *error);
imf_status imf_collection_set_time(imf_collection *collection, size_t pulse, double seconds,
                                   imf_error *error);
/* Adds a line for `imform info`, unless the text is empty. */
void imf_collection_remark(imf_collection *collection, const char *label, const char *text);
/* Reverses the order of an array's axes, without moving an element. */
void imf_array_transpose(imf_array *array);

/* The samples in one of the user's own files, as the options describe them. */
imf_status imf_find_samples(const imform_options *options, const imf_named_file *named,
                            imf_mat_variable *samples, imf_error *error);
/* Warns of what the samples' layout passes over: further arrays, and options for bare files. */
void imf_warn_of_layout(imf_task *task, const imf_named_file *named, const imf_array *array,
                        bool is_first);
/* The first frequency and the step that fit a list best. Its frequencies may be rounded, so a
 * single difference would be a poor step; uneven ones are refused. */
imf_status imf_fit_frequencies(const imf_numbers *list, double line[2], imf_error *error);
/* Sets the channels, and puts each pulse's antennas at their offsets. */
imf_status imf_load_antennas(imf_collection *collection, imf_task *task, imf_error *error);
/* Adds to the pulses of all the user's own files their positions and reference ranges. */
imf_status imf_set_geometry(imf_collection *collection, imf_task *task, imf_error *error);

/* These work on all the files' pulses, before --pulses drops any. */

/* Reads a value for each pulse, or one for each position, which its channels share. The caller
 * frees them. */
imf_status imf_load_pulse_values(const imf_collection *collection, imf_task *task, const char *name,
                                 imf_quantity what, double **values, imf_error *error);
imf_status imf_apply_weights(imf_collection *collection, imf_task *task, imf_error *error);
void imf_warn_of_crowding(const imf_collection *collection, imf_task *task);
/* Loads the background and the calibration, and connects echoes.read. */
imf_status imf_prepare_samples(imf_collection *collection, imf_task *task, imf_error *error);

#endif
