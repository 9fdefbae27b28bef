/* More of reference.h: --demosaic learned. */
#ifndef IMF_TESTS_PARITY_RAW_REFERENCE_LEARNED_H
#define IMF_TESTS_PARITY_RAW_REFERENCE_LEARNED_H

#include "tests/parity/raw/reference.h"

/* The camera colours of the whole frame. Neither they nor the mosaic have a border.
 * `noise` is NULL to keep it. `vignette` is what has multiplied the mosaic, or NULL. */
image reference_learned(const imf_raw_info *info, const image *mosaic, const reference_noise *noise,
                        const imf_vignette *vignette);

#endif
