/* Parses the opcode lists of a DNG file. */
#ifndef IMF_IO_CAMERA_DNG_OPCODES_H
#define IMF_IO_CAMERA_DNG_OPCODES_H

#include "base/raw_frame.h"

enum { IMF_POLYNOMIAL_TERMS = 9 };

/* How far from a bad site good ones are sought. */
enum { IMF_BAD_SITE_REACH = 32 };

/* The sites that FixBadPixelsConstant and FixBadPixelsList mark. */
typedef struct {
    /* The caller sets these before parsing. */
    bool takes_value, takes_list;
    int active_x, active_y; /* where the active area starts in the stored picture */

    bool has_value;
    uint16_t
        value; /* which marks a site; as stored, until the tables are made, and then through them */
    uint16_t meant;        /* what the tables would have made of it */
    imf_rect *areas;       /* inside the active area */
    size_t count, covered; /* of areas, and of their sites */
} imf_bad_sites;

static inline bool imf_has_bad_sites(const imf_bad_sites *sites) {
    return sites->has_value || sites->count > 0;
}

/* Starts zeroed. */
typedef struct {
    imf_raw_opcodes opcodes;
    /* MapPolynomial opcodes that open list 2 and cover whole channels. Lossy files hold their tone
     * curve so, and decoding applies it. */
    bool has_curve[3];
    double curves[3][IMF_POLYNOMIAL_TERMS]; /* from the constant term up */
    imf_bad_sites bad_sites;                /* decoding repairs them */
} imf_dng_opcodes;

/* Adds list 1, 2 or 3. With `take_curves` false, a MapPolynomial counts as not applied. */
imf_status imf_dng_opcodes_parse(imf_dng_opcodes *parsed, int list, const uint8_t *data,
                                 size_t size, const imf_raw_info *info, bool take_curves,
                                 imf_error *error);
void imf_dng_opcodes_free(imf_dng_opcodes *parsed);

#endif
