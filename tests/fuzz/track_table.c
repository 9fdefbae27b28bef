/* Tables: of positions, and lists. */
#include <stdlib.h>

#include "io/radar/columns.h"
#include "io/radar/track_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const imf_file file = imf_file_over(data, size);
    imf_point_request request = {size & 1 ? IMF_RECEIVER : IMF_TRANSMITTER, 1, size & 2,
                                 .may_be_rail = size & 4, .may_be_pair = size & 8};
    imf_points points = {0};
    imf_error error;
    if (size % 3 == 0 && imf_column_picks_parse("x=2,y=-z", &request.picks, &error) != IMF_OK)
        abort();
    double *values;
    size_t count;
    imf_list_table_read(&file, size & 1 ? IMF_COLUMN_REAL : IMF_COLUMN_RANGE, &values, &count, NULL,
                        &error);
    free(values);
    if (imf_track_table_read(&file, &request, &points, &error) == IMF_OK &&
        (points.count == 0 || points.count > size))
        abort();
    imf_points_free(&points);
    return 0;
}
