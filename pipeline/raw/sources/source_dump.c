/* Bare dumps, whose layout the options give. */
#include <inttypes.h>

#include "io/camera/raw_info.h"
#include "io/path.h"
#include "pipeline/raw/sources/decoder.h"

/* A dump's first samples may look like a signature by chance. */
static bool claims(const imf_decoder *d) {
    const imf_dump_layout dump = imf_dump_layout_of(d->run->options);
    const bool named_picture =
        d->signature == IMF_SIGNATURE_DNG || imf_path_has_extension(d->path, "png|tif|tiff|pgm");
    return dump.width > 0 && (d->signature == IMF_SIGNATURE_NONE || dump.offset > 0 ||
                              imf_path_has_extension(d->path, "raw|bin") ||
                              (!named_picture && imf_dump_fills(&dump, &d->file)));
}

static imf_status open_dump(imf_decoder *d, imf_error *error) {
    imf_dump_layout *dump = d->state;
    *dump = imf_dump_layout_of(d->run->options);
    if (d->frame == IMF_BARE_FRAME)
        dump->offset = 0;
    IMF_TRY(imf_dump_fit(dump, &d->file, d->frame, &d->warnings, error));
    d->frames = dump->frames;
    imf_raw_info_init(&d->info, dump->width, dump->height);
    d->info.white = (float)((1 << imf_packing_bits(dump->packing)) - 1);
    d->white_guessed = true;
    return imf_require_pattern(d->run->options, "a bare dump", error);
}

static imf_status read_dump(imf_decoder *d, int threads, const imf_picture *samples,
                            imf_error *error) {
    (void)threads;
    return imf_dump_read(d->state, &d->file, samples, error);
}

static void describe(const imf_decoder *d, imf_text *text) {
    const imf_dump_layout *dump = d->state;
    imf_text_add(text, "bare dump, %s, stride %" PRIu64 ", offset %" PRIu64,
                 imf_packing_name(dump->packing), dump->stride, dump->offset);
}

const imf_raw_source imf_raw_source_dump = {claims, open_dump, read_dump, describe,
                                            .state_size = sizeof(imf_dump_layout)};
