/* Positions from a table, whose columns are found by their names and units. */
#ifndef IMF_IO_RADAR_TRACK_TABLE_H
#define IMF_IO_RADAR_TRACK_TABLE_H

#include "io/file_reader.h"
#include "io/radar/vector.h"

typedef enum { IMF_TRANSMITTER, IMF_RECEIVER } imf_antenna;

typedef struct {
    imf_antenna antenna; /* whose columns to take, if the table has tx_x, rx_x and so on */
    double unit;         /* metres, for lengths that state none */
    bool timed;          /* the times will be used */
    const imf_warnings *warnings;
} imf_point_request;

typedef struct {
    imf_vector *at; /* metres */
    double *times;  /* seconds, if they were asked for; NULL if there are none */
    size_t count;
    double rounding;   /* metres, to which the file rounds the points; 0 if negligible or unknown */
    size_t columns;    /* of a scan, if the file is shaped as one; else 0 */
    bool on_earth;     /* the points are in Earth coordinates */
    bool has_receiver; /* the table also has columns for a receiver */
} imf_points;

imf_status imf_points_allocate(imf_points *points, size_t count, bool timed, imf_error *error);
/* Accepts zeroed points. */
void imf_points_free(imf_points *points);

/* `points` starts zeroed, and is to be freed even after a failure. */
imf_status imf_track_table_read(const imf_file *file, const imf_point_request *request,
                                imf_points *points, imf_error *error);

#endif
