/* Places the samples of a DNG with separate planes, or with interleaved rows or columns. */
#include "io/camera/dng.h"

/* A stored row or column. */
typedef struct {
    int place; /* in the picture, margins included */
    int left;  /* how many of its field follow it */
} unwoven;

/* Where the length is no multiple of their number, the first fields are one longer. */
static unwoven unweave(int stored, int length, int fields) {
    const int shorter = length / fields, longer_fields = length % fields;
    const int past_longer = stored - longer_fields * (shorter + 1);
    const int size = past_longer < 0 ? shorter + 1 : shorter;
    const int field = past_longer < 0 ? stored / size : longer_fields + past_longer / size;
    const int index = (past_longer < 0 ? stored : past_longer) % size;
    return (unwoven){field + index * fields, size - 1 - index};
}

static void store(const imf_dng *dng, const imf_dng_run *run, size_t i, int channel, void *row,
                  size_t at) {
    const uint16_t *table = dng->levels.tables[channel];
    if (run->floats)
        ((float *)row)[at] = run->floats[i];
    else if (dng->info.type == IMF_F32)
        ((float *)row)[at] = table ? table[run->integers[i]] : run->integers[i];
    else
        ((uint16_t *)row)[at] = table ? table[run->integers[i]] : run->integers[i];
}

void imf_dng_scatter(const imf_dng *dng, const imf_dng_run *run, const imf_picture *frame) {
    const imf_dng_layout *layout = &dng->layout;
    const int y = unweave(run->y, layout->height, layout->row_fields).place - layout->active.y;
    if (y < 0 || y >= layout->active.height)
        return;
    void *row = imf_picture_row(frame, y);
    const int channels = imf_dng_block_channels(layout);
    int column = run->x + (int)(run->start / channels), channel = (int)(run->start % channels);
    unwoven here = {0, -1};
    for (size_t i = 0; i < run->count && column < layout->width; column++, channel = 0) {
        if (here.left < 0)
            here = unweave(column, layout->width, layout->column_fields);
        const int x = here.place - layout->active.x;
        for (; channel < channels && i < run->count; channel++, i++)
            if (x >= 0 && x < layout->active.width)
                store(dng, run, i, run->plane + channel, row,
                      (size_t)x * layout->channels + run->plane + channel);
        here = (unwoven){here.place + layout->column_fields, here.left - 1};
    }
}
