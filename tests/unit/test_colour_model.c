/* The colour model for a sensor of four colours. */
#include <math.h>

#include "io/camera/raw_info.h"
#include "pipeline/raw/sources/colour_model.h"
#include "tests/support/testing.h"

TEST(colour_model_recovers_srgb_from_four_filters) {
    static const double filters[4][3] = {
        {0.1, 0.8, 0.1}, {0.1, 0.4, 0.4}, {0.4, 0.1, 0.3}, {0.5, 0.4, 0.05}};
    static const double xyz_to_srgb[3][3] = {{3.2409699, -1.5373832, -0.4986108},
                                             {-0.9692436, 1.8759675, 0.0415551},
                                             {0.0556301, -0.2039770, 1.0569715}};
    static const double colour[3] = {0.5, 0.3, 0.15};
    imf_raw_frame frame = {0};
    imf_error error;
    imf_raw_info_init(&frame.info, 8, 8);
    REQUIRE_OK(imf_raw_set_pattern(&frame.info, (uint8_t[]){0, 2, 1, 3}, 2, 2, &error));
    imf_camera_colour *camera = &frame.info.colour;
    camera->illuminant_count = 1;
    camera->has_gains = true;
    double recorded[4] = {0};
    for (int c = 0; c < 4; c++) {
        camera->gains[c] = 1 / (filters[c][0] + filters[c][1] + filters[c][2]);
        for (int k = 0; k < 3; k++) {
            recorded[c] += filters[c][k] * colour[k];
            for (int j = 0; j < 3; j++)
                camera->illuminants[0].xyz_to_camera[c][j] += filters[c][k] * xyz_to_srgb[k][j];
        }
    }
    imform_options *options = imform_options_create(IMFORM_JOB_RAW);
    imf_colour_solution solution;
    REQUIRE_OK(imf_colour_solve(options, &frame, NULL, &solution, &error));
    for (int i = 0; i < 3; i++) {
        double result = 0;
        for (int c = 0; c < 4; c++)
            result += solution.matrix[i][c] * solution.gains[c] * recorded[c];
        REQUIRE(fabs(result - colour[i]) < 1e-5, "channel %d is %g", i, result);
    }
    imform_options_destroy(options);
}
