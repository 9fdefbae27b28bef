/* Small files that options name. Each is read once a run. */
#ifndef IMF_PIPELINE_RAW_STAGES_OPTION_FILE_H
#define IMF_PIPELINE_RAW_STAGES_OPTION_FILE_H

#include "io/look/numbers.h"
#include "pipeline/raw/stages/stage.h"

/* Makes an item for free(). `array` is NULL unless a caller of the library gave one for the file.
 */
typedef imf_status imf_option_read_fn(const imf_file *file, const imf_array *array, void **item,
                                      imf_error *error);

typedef struct {
    const char *option;
    int place; /* in the run's store */
    imf_option_read_fn *read;
} imf_option_file;

/* Gives NULL if the option is not set. The item lasts as long as the run. */
imf_status imf_option_file_item(const imf_raw_setup *setup, const imf_option_file *which,
                                const void **item, imf_error *error);

/* For a reader of numbers. The caller frees `*numbers`, even after a failure. */
static inline imf_status imf_option_numbers(const imf_file *file, const imf_array *array,
                                            imf_numbers **numbers, imf_error *error) {
    return array ? imf_numbers_from_array(file, array, numbers, error)
                 : imf_numbers_read(file, numbers, error);
}

#endif
