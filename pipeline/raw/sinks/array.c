/* The sink for the caller's array. Bands are made inside the array where the stages can reach it.
 * Otherwise the array is on a GPU, and they are sent there. */
#include "pipeline/raw/sinks/sink.h"
#include "pipeline/runtime/arrays.h"

static bool wanted(const imf_sink_target *target) {
    return imf_view_on_gpu(target->array) && target->bands_on == IMF_CPU;
}

static imf_status add(const imf_sink_target *target, void *state, int first_row,
                      const imf_picture *band, imf_error *error) {
    (void)state;
    const double start_ms = imf_now_ms();
    imform_array rows = *target->array;
    rows.data = (char *)rows.data + (size_t)first_row * imf_view_row_stride(&rows);
    rows.shape[0] = (size_t)band->height;
    IMF_TRY(imf_view_write(&rows, band->data, error));
    imf_task_record(target->task, (imf_work){"upload", (double)imf_view_bytes(&rows), "B"}, IMF_GPU,
                    start_ms, imf_now_ms() - start_ms);
    return IMF_OK;
}

const imf_raw_sink imf_sink_array = {.wanted = wanted, .add = add};
