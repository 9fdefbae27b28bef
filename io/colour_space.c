#include "io/colour_space.h"

#define D65 {0.3127, 0.3290}
#define D50 {0.3457, 0.3585}
#define SRGB_CURVE {2.4, 0.055, 0.0031308, 12.92}

const imf_colour_definition *imf_colour_definition_of(imf_colour_space space) {
    static const imf_colour_definition definitions[] = {
        [IMF_SPACE_SRGB] = {"sRGB", {{0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}}, D65, SRGB_CURVE},
        [IMF_SPACE_P3] = {"Display P3",
                          {{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}},
                          D65,
                          SRGB_CURVE},
        [IMF_SPACE_ADOBE] = {"Compatible with Adobe RGB (1998)",
                             {{0.64, 0.33}, {0.21, 0.71}, {0.15, 0.06}},
                             D65,
                             {563.0 / 256, 0, 0, 0}},
        [IMF_SPACE_REC2020] = {"Rec. 2020",
                               {{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}},
                               D65,
                               {1 / 0.45, 0.09929682680944, 0.018053968510807, 4.5}},
        [IMF_SPACE_PROPHOTO] = {"ProPhoto RGB",
                                {{0.7347, 0.2653}, {0.1596, 0.8404}, {0.0366, 0.0001}},
                                D50,
                                {1.8, 0, 1.0 / 512, 16}},
        [IMF_SPACE_CAMERA] = {"Camera", {{0}}, D65, SRGB_CURVE},
    };
    return &definitions[space];
}
