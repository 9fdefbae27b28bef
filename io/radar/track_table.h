/* Positions from a table, whose columns are found by their names and units. */
#ifndef IMF_IO_RADAR_TRACK_TABLE_H
#define IMF_IO_RADAR_TRACK_TABLE_H

#include "io/file_reader.h"
#include "io/radar/cells.h"
#include "io/radar/column_names.h"
#include "io/radar/vector.h"

enum { IMF_MAX_COLUMN_PICKS = 10 };

/* The user's choice of a column, such as "y=-9" or "time=stamp". */
typedef struct {
    imf_column_name role;
    double sign;
    size_t number; /* from 1; 0 if it is picked by `name` */
    char name[IMF_CELL_SIZE];
} imf_column_pick;

typedef struct {
    imf_column_pick items[IMF_MAX_COLUMN_PICKS];
    size_t count;
} imf_column_picks;

/* Parses "time=2,x=7,y=-9,z=up". */
imf_status imf_column_picks_parse(const char *text, imf_column_picks *picks, imf_error *error);

typedef struct {
    imf_antenna antenna; /* whose columns to take, if the table has tx_x, rx_x and so on */
    double unit;         /* metres, for lengths that state none */
    bool timed;          /* the times will be used, so rows may lack their numbers */
    const imf_warnings *warnings;
    bool may_be_rail; /* a single column without a name is x */
    bool may_be_pair; /* six columns without names are a transmitter's and a receiver's */
    imf_column_picks picks;
} imf_point_request;

/* Where a file has each quantity of a track. */
typedef struct {
    struct {
        int column; /* -1 if there is none */
        double sign;
    } of[IMF_COLUMN_TIME + 1];
    bool has_receiver, on_earth;
} imf_track_layout;

/* For columns whose names are `header`, which may be NULL. Latitude, longitude and height end up
 * under x, y and z. */
imf_status imf_track_layout_find(const imf_table_row *header, size_t columns,
                                 const imf_point_request *request, imf_track_layout *layout,
                                 imf_error *error);

typedef struct {
    imf_vector *at;         /* metres */
    double *times;          /* seconds, if they were asked for; NULL if there are none */
    imf_vector *velocities; /* NULL, or as a timed track gives them */
    size_t count;
    double rounding;   /* metres, to which the file rounds the points; 0 if negligible or unknown */
    size_t columns;    /* of a scan, if the file is shaped as one; else 0 */
    bool on_earth;     /* the points are in Earth coordinates */
    bool on_orbit;     /* and they are exact enough for polynomials of a high order */
    bool has_receiver; /* the table also has columns for a receiver */
} imf_points;

imf_status imf_points_allocate(imf_points *points, size_t count, bool timed, imf_error *error);
/* Accepts zeroed points. */
void imf_points_free(imf_points *points);

/* Whether they lie between the ground and a low orbit, if they are Earth coordinates. */
bool imf_points_look_earth_fixed(const imf_points *points);

/* Drops the rows of a timed track that lack a number, and turns latitudes and longitudes in radians
 * and heights into Earth coordinates. */
imf_status imf_points_settle(imf_points *points, const imf_track_layout *layout, bool timed,
                             imf_error *error);

/* `points` starts zeroed, and is to be freed even after a failure. */
imf_status imf_track_table_read(const imf_file *file, const imf_point_request *request,
                                imf_points *points, imf_error *error);

#endif
