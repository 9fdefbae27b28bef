/* Each pass follows the one before it down the tile, so the scratch is a ring of rows. */
#include "kernels/raw/demosaic/best/passes.h"
#include "kernels/raw/shuffle.h"

static void split_row(const imf_raw_call *call, int y) {
    const float *in = call->in.data + y * call->in.stride;
    const site first = chroma_site(&call->scratch, 0, y, 0);
    float *even_columns = address_of(first, MOSAIC + y % 2);
    float *odd_columns = address_of(first, MOSAIC + 1 - y % 2);
    for (int pair = 0; pair < call->in.rect.width / 2; pair += IMF_LANES) {
        vfloat even, odd;
        vf_load_split(in + 2 * pair, &even, &odd);
        vf_store(even_columns + pair, even);
        vf_store(odd_columns + pair, odd);
    }
}

IMF_INLINE void pass_row(imf_planes scratch, int index, int y, int odd) {
    const int margin = pass_margin(index);
    for (int pair = margin; pair < scratch.rect.width / 2 - margin; pair += IMF_LANES) {
        const site s = chroma_site(&scratch, pair, y, odd);
        vfloat results[MOST_RESULTS];
        run_pass(index, s, results);
        store_pass(index, s, results);
    }
}

/* `newest` is the last row of the mosaic that has come in. */
IMF_INLINE void advance(const imf_planes *scratch, int index, int newest) {
    const int reach = pass_number(index).reach, y = newest - reach;
    if (y >= reach && y % 2)
        pass_row(*scratch, index, y, 1);
    else if (y >= reach)
        pass_row(*scratch, index, y, 0);
}

IMF_INLINE void write_row(imf_planes scratch, imf_planes out, int y, int odd) {
    float *target = out.data + (y - IMF_BEST_HALO) * out.stride;
    for (int i = 0; i < out.rect.width / 2; i += IMF_LANES) {
        vfloat rgb[2][3];
        find_pixels(chroma_site(&scratch, IMF_BEST_HALO / 2 + i, y, odd), rgb);
        IMF_UNROLL
        for (int plane = 0; plane < 3; plane++)
            vf_store_merged(target + plane * out.plane_stride + 2 * i, rgb[0][plane],
                            rgb[1][plane]);
    }
}

void IMF_SIMD(imf_demosaic_best)(const imf_raw_call *call) {
    const imf_planes *scratch = &call->scratch;
    for (int newest = 0; newest < call->in.rect.height; newest++) {
        split_row(call, newest);
        /* Not a loop, so that each is compiled for its own pass alone. */
        advance(scratch, 0, newest), advance(scratch, 1, newest);
        advance(scratch, 2, newest), advance(scratch, 3, newest);
        advance(scratch, 4, newest), advance(scratch, 5, newest);
        advance(scratch, 6, newest), advance(scratch, 7, newest);
        const int y = newest - IMF_BEST_HALO;
        if (y >= IMF_BEST_HALO && y % 2)
            write_row(*scratch, call->out, y, 1);
        else if (y >= IMF_BEST_HALO)
            write_row(*scratch, call->out, y, 0);
    }
}
