/* Parses the opcode lists of a DNG file. */
#ifndef IMF_IO_CAMERA_DNG_OPCODES_H
#define IMF_IO_CAMERA_DNG_OPCODES_H

#include "base/raw_frame.h"

enum { IMF_POLYNOMIAL_TERMS = 9 };

/* Starts zeroed. */
typedef struct {
    imf_raw_opcodes opcodes;
    /* MapPolynomial opcodes that open list 2 and cover whole channels. Lossy files hold their tone
     * curve so, and decoding applies it. */
    bool has_curve[3];
    double curves[3][IMF_POLYNOMIAL_TERMS]; /* from the constant term up */
} imf_dng_opcodes;

/* Adds list 1, 2 or 3. With `take_curves` false, a MapPolynomial counts as not applied. */
imf_status imf_dng_opcodes_parse(imf_dng_opcodes *parsed, int list, const uint8_t *data,
                                 size_t size, const imf_raw_info *info, bool take_curves,
                                 imf_error *error);
void imf_dng_opcodes_free(imf_dng_opcodes *parsed);

#endif
