#include "io/camera/capture_reader.h"

#include <math.h>

#include "io/camera/tiff_reader.h"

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

/* Where the file's TIFF structure starts. */
static uint64_t find_exif(const imf_file *file) {
    uint8_t head[4096] = {0};
    imf_error ignored;
    if (imf_file_read(file, 0, head, IMF_MIN(file->size, sizeof head), &ignored) != IMF_OK)
        return 0;
    if (memcmp(head, "FUJIFILM", 8) == 0) { /* in the preview, after the JPEG's first markers */
        imf_bytes preview = imf_bytes_over(head + 84, 4, true);
        return imf_bytes_uint(&preview, 4) + 12;
    }
    const uint8_t *box =
        memcmp(head + 4, "ftypcrx", 7) == 0 ? memmem(head, sizeof head, "CMT1", 4) : NULL;
    return box ? (uint64_t)(box - head) + 4 : 0;
}

void imf_capture_read(const imf_file *file, imf_capture *capture) {
    imf_tiff tiff;
    if (!imf_tiff_begin(&tiff, file, find_exif(file)))
        return;
    imf_tiff_ifd first, inner;
    imf_tiff_read_ifd(&tiff, tiff.first, &first);
    imf_tiff_text(&first, IMF_TAG_UNIQUE_MODEL, capture->model, sizeof capture->model);
    imf_tiff_text(&first, IMF_TAG_MAKE, capture->make, sizeof capture->make);
    imf_tiff_text(&first, IMF_TAG_MODEL, capture->model, sizeof capture->model);
    imf_tiff_text(&first, IMF_TAG_ARTIST, capture->artist, sizeof capture->artist);
    imf_tiff_text(&first, IMF_TAG_COPYRIGHT, capture->copyright, sizeof capture->copyright);
    if (!capture->time[0])
        imf_tiff_text(&first, IMF_TAG_TIME, capture->time, sizeof capture->time);
    read_exposure(&first, capture);
    imf_tiff_read_ifd(&tiff, imf_tiff_offset(imf_tiff_number(&first, IMF_TAG_EXIF, 0)), &inner);
    read_exposure(&inner, capture);
    imf_tiff_read_ifd(&tiff, imf_tiff_offset(imf_tiff_number(&first, IMF_TAG_GPS, 0)), &inner);
    read_location(&inner, capture);
}
