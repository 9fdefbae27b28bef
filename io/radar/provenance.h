/* Who recorded a collection and when, as far as its file says. Products pass this on. */
#ifndef IMF_IO_RADAR_PROVENANCE_H
#define IMF_IO_RADAR_PROVENANCE_H

#include "base/types.h"

/* A text that is unknown is empty. */
typedef struct {
    char collector[64], name[128], classification[128];
    char mode[32];         /* such as "STRIPMAP" */
    char polarisation[16]; /* transmitted and received, as in "H:V" */
    double start; /* when the pulses' clock reads 0: UTC seconds since 1970; 0 if unknown */
} imf_provenance;

/* Reads "2011-01-13T02:34:27.8", where a space may stand for the T, as seconds since 1970. */
bool imf_read_utc(const char *text, double *seconds);

typedef struct {
    char text[40];
} imf_utc_text;

/* The whole seconds, as "2011-01-13T02:34:27" or, without separators, as "20110113023427". */
imf_utc_text imf_write_utc(double seconds, bool separated);

#endif
