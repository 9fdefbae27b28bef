/* Tables of numbers, and the curves through them. */
#include "io/look/curve.h"

#include <math.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const imf_file file = imf_file_over(data, size);
    imf_numbers *points;
    imf_cube *curves = NULL;
    imf_error error;
    if (imf_numbers_read(&file, &points, &error) == IMF_OK &&
        imf_curve_from(points, &curves, &error) == IMF_OK)
        for (size_t i = 0; i < 3 * imf_cube_entries(curves); i++)
            if (!(fabsf(curves->values[i]) < 2.01F)) /* it never overshoots its points */
                abort();
    free(points);
    free(curves);
    return 0;
}
