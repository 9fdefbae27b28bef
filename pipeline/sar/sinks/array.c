/* Complex values into the caller's array on the host. */
#include "pipeline/runtime/arrays.h"
#include "pipeline/sar/sinks/sink.h"

static imf_status begin(const imf_radar_output *output, imf_error *error) {
    (void)output, (void)error;
    return IMF_OK;
}

static imf_status add(const imf_radar_output *output, const imf_band *band, imf_error *error) {
    const size_t row_bytes = output->product->axes[0].count * sizeof(imf_complex);
    return imf_view_write_part(output->array, band->first_row * row_bytes, band->data,
                               band->rows * row_bytes, output->task->run->threads, error);
}

static imf_status finish(const imf_radar_output *output, imf_status status, imf_error *error) {
    (void)output, (void)error;
    return status;
}

const imf_radar_sink imf_radar_sink_array = {NULL,  imf_takes_complex_values, NULL, begin, add,
                                             finish};
