/* Tables of positions. */
#include <stdlib.h>

#include "io/radar/track_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const imf_file file = imf_file_over(data, size);
    const imf_point_request request = {size & 1 ? IMF_RECEIVER : IMF_TRANSMITTER, 1, size & 2};
    imf_points points = {0};
    imf_error error;
    if (imf_track_table_read(&file, &request, &points, &error) == IMF_OK &&
        (points.count == 0 || points.count > size))
        abort();
    imf_points_free(&points);
    return 0;
}
