/* The frames of a DNG: at most one in each main directory, or else several under the first. */
#include "io/camera/dng.h"
#include "io/camera/raw_info.h"

enum { MOST_FRAMES = 65535, MOST_SUBDIRECTORIES = 64 };

typedef struct {
    int width, photometric; /* of the first frame */
    int64_t wanted, count;
    uint64_t parent, raw; /* the offsets of the wanted frame's directories */
} search;

static void visit(search *state, const imf_tiff_ifd *directory, uint64_t parent, uint64_t offset) {
    enum { PAGE = 2 }; /* The other bits mark previews, masks and the like. */
    if ((imf_tiff_integer(directory, IMF_TAG_SUBFILE_TYPE, 0) & ~PAGE) != 0 ||
        imf_tiff_integer(directory, IMF_TAG_WIDTH, 0) != state->width ||
        imf_tiff_integer(directory, IMF_TAG_PHOTOMETRIC, 0) != state->photometric)
        return;
    if (state->count++ == state->wanted) {
        state->parent = parent;
        state->raw = offset;
    }
}

/* Returns the offset of the next main directory. */
static uint64_t visit_family(search *state, imf_tiff *tiff, uint64_t parent) {
    imf_tiff_ifd directory;
    double children[MOST_SUBDIRECTORIES];
    imf_tiff_read_ifd(tiff, parent, &directory);
    const uint64_t next = directory.next;
    const size_t count =
        imf_tiff_numbers(&directory, IMF_TAG_SUBDIRECTORIES, children, IMF_COUNT(children));
    visit(state, &directory, parent, parent);
    for (size_t i = 0; i < count; i++) {
        imf_tiff_read_ifd(tiff, imf_tiff_offset(children[i]), &directory);
        visit(state, &directory, parent, imf_tiff_offset(children[i]));
    }
    return next;
}

/* Stops at a wanted frame. A chain that runs in a circle counts as one frame. */
static void search_chain(search *state, imf_tiff tiff) {
    uint64_t landmark = 0;
    for (uint64_t at = tiff.first, steps = 1; at && !state->raw && steps <= MOST_FRAMES; steps++) {
        if (at == landmark) {
            state->count = 1;
            return;
        }
        landmark = steps & (steps - 1) ? landmark : at;
        at = visit_family(state, &tiff, at);
    }
}

imf_status imf_dng_choose_frame(imf_dng *dng, int64_t frame, imf_tiff_ifd *first, imf_tiff_ifd *raw,
                                imf_error *error) {
    imf_tiff *tiff = raw->tiff;
    search state = {imf_tiff_integer(raw, IMF_TAG_WIDTH, 0),
                    imf_tiff_integer(raw, IMF_TAG_PHOTOMETRIC, 0), frame > 0 ? frame : -1};
    search_chain(&state, *tiff);
    dng->frames = IMF_MAX(state.count, 1);
    if (frame <= 0)
        return IMF_OK;
    if (!state.raw)
        return IMF_FAIL_DAMAGED(error, "one of its frames is missing");
    const imf_tiff_ifd common = *first;
    imf_tiff_read_ifd(tiff, state.parent, first);
    imf_tiff_inherit(first, &common, IMF_TAG_ORIENTATION, IMF_TAG_ORIENTATION);
    imf_tiff_inherit(first, &common, IMF_TAG_DNG_VERSION, IMF_TAG_DNG_OLDEST_READER);
    imf_tiff_inherit(first, &common, IMF_TAG_COLOUR_MATRIX, IMF_TAG_EXPOSURE_OFFSET);
    imf_tiff_read_ifd(tiff, state.raw, raw);
    return IMF_OK;
}
