#include "io/camera/capture_reader.h"

#include <math.h>
#include <string.h>

#include "io/camera/metadata_search.h"

static void read_positive(const imf_tiff_ifd *directory, int tag, double *field) {
    const double value = imf_tiff_number(directory, tag, 0);
    if (value > 0)
        *field = value;
}

/* TIFF/EP keeps these in the first directory, and EXIF in one of its own. */
static void read_exposure(const imf_tiff_ifd *directory, imf_capture *capture) {
    read_positive(directory, IMF_TAG_EXPOSURE_TIME, &capture->exposure_s);
    read_positive(directory, IMF_TAG_F_NUMBER, &capture->f_number);
    read_positive(directory, IMF_TAG_FOCAL_LENGTH, &capture->focal_length_mm);
    read_positive(directory, IMF_TAG_FOCAL_LENGTH_35MM, &capture->focal_length_35mm);
    if (capture->iso < UINT16_MAX) /* the most that the tag can hold */
        read_positive(directory, IMF_TAG_ISO, &capture->iso);
    imf_tiff_text(directory, IMF_TAG_TIME_TAKEN, capture->time, sizeof capture->time);
    imf_tiff_text(directory, IMF_TAG_LENS, capture->lens, sizeof capture->lens);
}

/* The tag before an angle's tells its hemisphere. */
static bool read_angle(const imf_tiff_ifd *gps, int tag, char negative, double *degrees) {
    double parts[3];
    if (!imf_tiff_exactly(gps, tag, parts, 3))
        return false;
    const int sign = imf_tiff_integer(gps, tag - 1, 0) == negative ? -1 : 1;
    *degrees = sign * (parts[0] + parts[1] / 60 + parts[2] / 3600);
    return fabs(*degrees) <= 180;
}

/* The text follows eight bytes that name its character set. */
static void read_location_method(const imf_tiff_ifd *gps, imf_capture *capture) {
    enum { METHOD = 27, PREFIX = 8 };
    static const char *const methods[] = {"GPS", "CELLID", "WLAN", "MANUAL"};
    double codes[PREFIX + sizeof capture->location_method];
    char text[IMF_COUNT(codes) + 1] = "";
    const size_t count = imf_tiff_numbers(gps, METHOD, codes, IMF_COUNT(codes));
    for (size_t i = 0; i < count; i++)
        text[i] = (char)IMF_CLAMP(codes[i], 0, 127);
    for (size_t i = 0; i < IMF_COUNT(methods); i++)
        if (strcmp(text + PREFIX, methods[i]) == 0 || strcmp(text, methods[i]) == 0)
            snprintf(capture->location_method, sizeof capture->location_method, "%s", methods[i]);
}

static void read_location(const imf_tiff_ifd *gps, imf_capture *capture) {
    enum { LATITUDE = 2, LONGITUDE = 4, BELOW_SEA = 5, ALTITUDE = 6 };
    double latitude, longitude;
    if (!read_angle(gps, LATITUDE, 'S', &latitude) ||
        !read_angle(gps, LONGITUDE, 'W', &longitude) || fabs(latitude) > 90 ||
        (latitude == 0 && longitude == 0))
        return;
    capture->has_location = true;
    read_location_method(gps, capture);
    capture->latitude_deg = latitude;
    capture->longitude_deg = longitude;
    capture->has_altitude = imf_tiff_exactly(gps, ALTITUDE, &capture->altitude_m, 1);
    if (capture->has_altitude && imf_tiff_integer(gps, BELOW_SEA, 0) == 1)
        capture->altitude_m *= -1;
}

static void read_names(const imf_tiff_ifd *first, imf_capture *capture) {
    imf_tiff_text(first, IMF_TAG_UNIQUE_MODEL, capture->model, sizeof capture->model);
    imf_tiff_text(first, IMF_TAG_MAKE, capture->make, sizeof capture->make);
    imf_tiff_text(first, IMF_TAG_MODEL, capture->model, sizeof capture->model);
    imf_tiff_text(first, IMF_TAG_ARTIST, capture->artist, sizeof capture->artist);
    imf_tiff_text(first, IMF_TAG_COPYRIGHT, capture->copyright, sizeof capture->copyright);
    if (!capture->time[0])
        imf_tiff_text(first, IMF_TAG_TIME, capture->time, sizeof capture->time);
}

static void read_directory(void *owner, imf_directory_kind kind, const imf_tiff_ifd *directory) {
    if (kind == IMF_DIRECTORY_MAIN)
        read_names(directory, owner);
    if (kind == IMF_DIRECTORY_GPS)
        read_location(directory, owner);
    else
        read_exposure(directory, owner);
}

/* Nikon's scanners write "2021.01.11 11.18.19", which photo libraries take for no time. */
static void punctuate_time(char *time) {
    static const char layout[] = "0000:00:00 00:00:00";
    for (size_t i = 0; layout[i] && strlen(time) == strlen(layout); i++)
        if (layout[i] != '0' && strchr(".-/T", time[i]))
            time[i] = layout[i];
}

void imf_capture_read(const imf_file *file, imf_capture *capture) {
    (void)imf_metadata_visit(file, &(imf_metadata_visitor){read_directory, .owner = capture});
    punctuate_time(capture->time);
}
