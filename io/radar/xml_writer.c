#include "io/radar/xml_writer.h"

#include <string.h>

#include "io/number_text.h"

void imf_xml_add(imf_xml_document *xml, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(xml->text + xml->length, sizeof xml->text - xml->length, format, arguments);
    va_end(arguments);
    xml->length += strlen(xml->text + xml->length);
}

void imf_xml_add_real(imf_xml_document *xml, const char *name, double value) {
    imf_xml_add(xml, "<%s>%s</%s>", name, imf_write_number(value, 17).text, name);
}

void imf_xml_add_point(imf_xml_document *xml, const char *name, const double *values, int count) {
    imf_xml_add(xml, "<%s>", name);
    for (int axis = 0; axis < count; axis++)
        imf_xml_add_real(xml, (char[]){(char)('X' + axis), 0}, values[axis]);
    imf_xml_add(xml, "</%s>", name);
}

void imf_xml_add_place(imf_xml_document *xml, imf_geodetic place) {
    imf_xml_add_real(xml, "Lat", place.latitude / IMF_DEGREE);
    imf_xml_add_real(xml, "Lon", place.longitude / IMF_DEGREE);
}

void imf_xml_add_text(imf_xml_document *xml, const char *name, const char *text) {
    imf_xml_add(xml, "<%s>", name);
    for (; *text; text++) {
        const bool printable = *text >= ' ' && *text <= '~';
        if (strchr("&<>", *text))
            imf_xml_add(xml, "&#%d;", *text);
        else
            imf_xml_add(xml, "%c", printable ? *text : '?');
    }
    imf_xml_add(xml, "</%s>", name);
}

/* Clockwise from north, in degrees. */
static double bearing(const imf_site *level, imf_vector direction) {
    const imf_vector local = imf_site_rotate(level, direction);
    return fmod(atan2(local.at[0], local.at[1]) / IMF_DEGREE + 360, 360);
}

imf_look_angles imf_xml_add_look(imf_xml_document *xml, imf_vector antenna, imf_vector velocity,
                                 imf_vector point) {
    const imf_site level = imf_site_level(imf_geodetic_from_earth(point));
    const imf_vector heading = imf_unit(velocity), up = level.frame[2];
    const imf_vector sight = imf_unit(imf_minus(antenna, point));
    const bool left = imf_dot(imf_cross(antenna, heading), sight) < 0;
    const imf_vector slant_normal = imf_scaled(imf_unit(imf_cross(sight, heading)), left ? 1 : -1);
    const double chord = imf_distance(imf_unit(antenna), imf_unit(point));
    imf_xml_add(xml, "<SideOfTrack>%c</SideOfTrack>", left ? 'L' : 'R');
    imf_xml_add_real(xml, "SlantRange", imf_distance(antenna, point));
    imf_xml_add_real(xml, "GroundRange", imf_length(point) * 2 * asin(chord / 2));
    return (imf_look_angles){acos(-imf_dot(sight, heading)) / IMF_DEGREE,
                             asin(imf_dot(sight, up)) / IMF_DEGREE,
                             bearing(&level, sight),
                             -asin(imf_dot(slant_normal, imf_unit(imf_cross(up, sight)))) /
                                 IMF_DEGREE,
                             acos(imf_dot(up, slant_normal)) / IMF_DEGREE,
                             bearing(&level, imf_scaled(slant_normal, -1))};
}
