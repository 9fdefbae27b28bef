/* Several stages in one kernel. On the GPU: optionally linearize and a Bayer demosaic, and then any
 * of color, tone and sharpen, in that order. On the CPU: all of those last three, for 8 bits. */
#ifndef IMF_KERNELS_RAW_FUSED_FUSED_H
#define IMF_KERNELS_RAW_FUSED_FUSED_H

#include "kernels/raw/color/color.h"
#include "kernels/raw/linearize/linearize.h"
#include "kernels/raw/sharpen/sharpen.h"
#include "kernels/raw/store/store.h"
#include "kernels/raw/tone/tone.h"

/* A thread makes a square of pixels with this side, which starts at a red site. Loads are widest if
 * the address of a red site's sample at x = 0 or 1 would be a multiple of 8. */
enum { IMF_FUSED_BLOCK = 4 };

/* What a stage, with the constants that it has, is to the fused kernels. */
typedef enum {
    IMF_FUSED_NONE,
    IMF_FUSED_LINEARIZE, /* one channel, with a hot_step of 0 or 2 */
    IMF_FUSED_BILINEAR,
    IMF_FUSED_MALVAR,
    IMF_FUSED_GBTF,
    IMF_FUSED_BEST,
    IMF_FUSED_COLOR, /* from three planes */
    IMF_FUSED_TONE,
    IMF_FUSED_SHARPEN /* with a reach of 1 */
} imf_fused_part;

/* The stages after the demosaic, and where the pixels go. */
typedef struct {
    bool has_color, has_tone, has_sharpen;
    imf_color_constants color;
    imf_tone_constants tone;
    imf_sharpen_constants sharpen;
    imf_destination
        destination; /* a picture's rectangle is made of whole blocks; its rows start at 16 bytes */
    int red_x, red_y;
} imf_fused_finish;

typedef struct {
    imf_raw_samples samples;
    imf_linearize_constants k;
    const imf_hot_site *sites;
} imf_fused_samples;

typedef struct {
    imf_fused_part demosaic; /* IMF_FUSED_NONE if the input is `planes` */
    imf_fused_samples samples;
    imf_planes scratch; /* the demosaic's */
    imf_planes planes;
    imf_fused_finish finish;
} imf_fused_call;

/* For the CPU, if tone and sharpen allow fixed point: stores all of `in` but its outermost pixels
 * in an 8-bit picture. The scratch is sharpen's, and `spare` is as large as `in`. Returns false if
 * the instruction set has no such kernel. */
typedef bool imf_finish_fn(const imf_planes *in, const imf_fused_finish *finish,
                           const imf_planes *scratch, void *spare);

IMF_BEGIN_C
IMF_SIMD_DECLARE(imf_finish_fn, imf_finish);
IMF_CUDA_FUNCTION(imf_status imf_fused_gpu(const imf_gpu_stream *stream, const imf_fused_call *call,
                                           imf_error *error));
IMF_END_C

#endif
