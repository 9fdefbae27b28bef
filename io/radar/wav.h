/* WAV and RF64 files of integer or float samples. Only the header is parsed, so that the samples
 * stream from the file as any array's do, with the values that it holds. */
#ifndef IMF_IO_RADAR_WAV_H
#define IMF_IO_RADAR_WAV_H

#include "io/array.h"

enum { IMF_WAV_MAX_CHANNELS = 1024 };

typedef struct {
    imf_array array; /* [frame, channel]; its type means nothing if the samples are `narrow` */
    bool narrow;     /* they have three bytes each */
    double rate;     /* frames a second */
} imf_wav;

bool imf_wav_recognise(const imf_file *file);
imf_status imf_wav_read_header(const imf_file *file, imf_wav *wav, imf_error *error);
/* Appends `channels` of the channels, from `first` on, to the spill file as floats. Gives the array
 * [frame / run, channel, run], where `run` divides the count of frames. */
imf_status imf_wav_spill(const imf_file *file, const imf_wav *wav, size_t first, size_t channels,
                         size_t run, imf_file *spill, imf_array *array, imf_error *error);

#endif
