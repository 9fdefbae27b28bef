/* The XML of the CPHD and SICD files that imform writes. */
#ifndef IMF_IO_RADAR_XML_WRITER_H
#define IMF_IO_RADAR_XML_WRITER_H

#include "base/error.h"
#include "io/radar/earth.h"

/* Starts zeroed. The documents have a fixed set of elements, so they always fit. */
typedef struct {
    char text[32 << 10];
    size_t length;
} imf_xml_document;

IMF_PRINTF(2, 3) void imf_xml_add(imf_xml_document *xml, const char *format, ...);
void imf_xml_add_real(imf_xml_document *xml, const char *name, double value);
/* An element with `count` children, each named by a letter from X on. */
void imf_xml_add_point(imf_xml_document *xml, const char *name, const double *values, int count);
/* Lat and Lon, in degrees. */
void imf_xml_add_place(imf_xml_document *xml, imf_geodetic place);
/* An element with text from another file. What is not printable ASCII becomes a question mark. */
void imf_xml_add_text(imf_xml_document *xml, const char *name, const char *text);

/* How an antenna looks at a point, as both standards define it. Angles are in degrees. */
typedef struct {
    double doppler_cone, graze, azimuth, twist, slope, layover;
} imf_look_angles;

/* Adds the side of the track and the ranges, and gives the angles, whose names and order differ
 * between the standards. It takes Earth coordinates. */
imf_look_angles imf_xml_add_look(imf_xml_document *xml, imf_vector antenna, imf_vector velocity,
                                 imf_vector point);

#endif
