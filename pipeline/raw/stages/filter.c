#include "pipeline/raw/stages/filter.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/raw/filter/filter.h"
#include "pipeline/raw/stages/option_file.h"

static const double LARGEST_TAP = 1e6;

static imf_status check_taps(const imf_numbers *taps, imf_error *error) {
    if (taps->rows > IMF_FILTER_MAX_SIDE || taps->columns > IMF_FILTER_MAX_SIDE)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "has %zu rows of %zu taps; give at most %d x %d, a row to a line",
                        taps->rows, taps->columns, IMF_FILTER_MAX_SIDE, IMF_FILTER_MAX_SIDE);
    for (size_t i = 0; i < taps->rows * taps->columns; i++)
        if (fabs(taps->values[i]) > LARGEST_TAP)
            return IMF_FAIL(error, IMF_ERROR_INPUT, "has the tap %g; give none beyond %g",
                            taps->values[i], LARGEST_TAP);
    return IMF_OK;
}

static imf_status read_taps(const imf_file *file, const imf_array *array, void **item,
                            imf_error *error) {
    imf_numbers *taps;
    imf_status status = imf_option_numbers(file, array, &taps, error);
    if (status == IMF_OK)
        status = check_taps(taps, error);
    if (status == IMF_OK)
        *item = taps;
    else
        free(taps);
    return status;
}

/* The taps are given for the upright picture, and the kernel sees the sensor's rows. An even side
 * gets a last tap of 0. */
static imf_filter_constants turned_taps(const imf_numbers *taps, int turn) {
    const imf_rect upright = {0, 0, (int)taps->columns | 1, (int)taps->rows | 1};
    const imf_rect area = imf_exchange_axes(turn, upright);
    imf_filter_constants k = {.reach_x = area.width / 2, .reach_y = area.height / 2};
    for (size_t i = 0; i < taps->rows * taps->columns; i++) {
        const imf_rect given = {(int)(i % taps->columns), (int)(i / taps->columns), 1, 1};
        const imf_rect place = imf_rect_unturned(area, turn, given);
        k.taps[place.y][place.x] = (float)taps->values[i];
    }
    return k;
}

imf_status imf_prepare_filter(const imf_raw_setup *setup, imf_raw_step *step, imf_error *error) {
    static const imf_raw_kernel kernel = {IMF_SIMD_TABLE(imf_filter), imf_filter_gpu};
    static const imf_option_file file = {"filter", IMF_STORED_FILTER, read_taps};
    const void *taps;
    IMF_TRY(imf_option_file_item(setup, &file, &taps, error));
    const imf_filter_constants k = turned_taps(taps, imf_raw_turn(setup));
    step->kernel = &kernel;
    step->halo = IMF_MAX(k.reach_x, k.reach_y);
    IMF_SET_CONSTANTS(step, k);
    return IMF_OK;
}
