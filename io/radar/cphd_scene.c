/* What a CPHD file says of its scene: the surface, the area on it, and when each point is seen. */
#include "io/radar/cphd_fields.h"

static imf_status read_site(const imf_xml *scene, imf_site *site, imf_error *error) {
    imf_vector origin, x, y;
    double turn[2][2];
    IMF_TRY(imf_cphd_read_reals(scene, "IARP/ECF", "X Y Z ", origin.at, error));
    if (imf_xml_find(scene, "ReferenceSurface/HAE")) {
        IMF_TRY(
            imf_cphd_read_reals(scene, "ReferenceSurface/HAE/uIAXLL", "Lat Lon ", turn[0], error));
        IMF_TRY(
            imf_cphd_read_reals(scene, "ReferenceSurface/HAE/uIAYLL", "Lat Lon ", turn[1], error));
        *site = imf_site_ellipsoid(origin, (const double (*)[2])turn);
    } else {
        IMF_TRY(imf_cphd_read_reals(scene, "ReferenceSurface/Planar/uIAX", "X Y Z ", x.at, error));
        IMF_TRY(imf_cphd_read_reals(scene, "ReferenceSurface/Planar/uIAY", "X Y Z ", y.at, error));
        *site = imf_site_plane(origin, x, y);
    }
    const bool metric = imf_distance(site->along[0], site->frame[0]) < 0.5 &&
                        imf_distance(site->along[1], site->frame[1]) < 0.5 &&
                        imf_length(site->frame[2]) > 0.5;
    return metric ? IMF_OK : imf_cphd_fail_field("ReferenceSurface", error);
}

/* The box around the corner points, if there are four, and if it overlaps the area. */
static bool find_corner_box(const imf_xml *scene, const imf_cphd *cphd, double box[2][2]) {
    int count = 0;
    for (const imf_xml *corner = imf_xml_find(scene, "ImageAreaCornerPoints/IACP"); corner;
         corner = imf_xml_next(corner), count++) {
        double degrees[2];
        imf_error ignored;
        if (imf_cphd_read_reals(corner, "", "Lat Lon ", degrees, &ignored) != IMF_OK)
            return false;
        const imf_vector point = imf_earth_from_geodetic((imf_geodetic){
            degrees[0] * IMF_DEGREE, degrees[1] * IMF_DEGREE, cphd->site.origin_place.height});
        const imf_vector at = imf_site_image_from_earth(&cphd->site, point);
        for (int axis = 0; axis < 2; axis++) {
            box[axis][0] = count == 0 ? at.at[axis] : fmin(box[axis][0], at.at[axis]);
            box[axis][1] = count == 0 ? at.at[axis] : fmax(box[axis][1], at.at[axis]);
        }
    }
    for (int axis = 0; count == 4 && axis < 2; axis++)
        if (!(fmax(box[axis][0], cphd->area[axis][0]) + 1 <
              fmin(box[axis][1], cphd->area[axis][1])))
            return false;
    return count == 4;
}

/* If the area repeats ImageGrid's counts of pixels, this gives ImageGrid's own extent. */
static bool holds_pixel_counts(const imf_xml *scene, const imf_cphd *cphd, double box[2][2]) {
    static const char *const extents[][3] = {
        {"ImageGrid/IAXExtent", "LineSpacing FirstLine NumLines ", "Line "},
        {"ImageGrid/IAYExtent", "SampleSpacing FirstSample NumSamples ", "Sample "}};
    bool in_metres = true;
    for (int axis = 0; axis < 2; axis++) {
        double n[3], origin;
        imf_error ignored;
        if (imf_cphd_read_reals(scene, extents[axis][0], extents[axis][1], n, &ignored) != IMF_OK ||
            imf_cphd_read_reals(scene, "ImageGrid/IARPLocation", extents[axis][2], &origin,
                                &ignored) != IMF_OK ||
            !(n[0] > 0) || fabs(cphd->area[axis][1] - cphd->area[axis][0] - n[2]) > 1.5)
            return false;
        box[axis][0] = (n[1] - origin) * n[0];
        box[axis][1] = (n[1] + n[2] - 1 - origin) * n[0];
        in_metres &= fabs(n[0] - 1) < 0.05;
    }
    return !in_metres;
}

/* Whether `inner` reaches beyond `outer` by more than a tenth of that one's size. */
static bool sticks_out(double inner[2][2], double outer[2][2]) {
    for (int axis = 0; axis < 2; axis++) {
        const double slack = (outer[axis][1] - outer[axis][0]) / 10 + 1;
        if (inner[axis][0] < outer[axis][0] - slack || inner[axis][1] > outer[axis][1] + slack)
            return true;
    }
    return false;
}

/* The corner points count most, since a producer's ImageGrid may also have its axes exchanged. */
static void check_area(const imf_xml *scene, imf_cphd *cphd) {
    double corners[2][2] = {{0}}, grid[2][2] = {{0}};
    const bool pixels = holds_pixel_counts(scene, cphd, grid);
    const bool has_corners = find_corner_box(scene, cphd, corners);
    memcpy(cphd->stated_area, cphd->area, sizeof cphd->area);
    if (has_corners ? sticks_out(cphd->area, corners) || (pixels && sticks_out(corners, cphd->area))
                    : pixels) {
        cphd->area_source = has_corners ? "ImageAreaCornerPoints" : "ImageGrid";
        memcpy(cphd->area, has_corners ? corners : grid, sizeof cphd->area);
    }
}

static imf_status read_area(const imf_xml *from, double area[2][2], imf_error *error) {
    IMF_TRY(imf_cphd_read_reals(from, "ImageArea", "X1Y1/X X2Y2/X ", area[0], error));
    return imf_cphd_read_reals(from, "ImageArea", "X1Y1/Y X2Y2/Y ", area[1], error);
}

static const imf_xml *find_identified(const imf_xml *root, const char *path,
                                      const char *identifier) {
    const imf_xml *element = imf_xml_find(root, path);
    while (element && strcmp(imf_xml_text(element, "Identifier"), identifier) != 0)
        element = imf_xml_next(element);
    return element;
}

static imf_status read_polynomial(const imf_xml *owner, const char *name,
                                  imf_cphd_polynomial *polynomial, imf_error *error) {
    const imf_xml *term = imf_xml_find(imf_xml_find(owner, name), "Coef");
    if (!term)
        return imf_cphd_fail_field(name, error);
    for (; term; term = imf_xml_next(term)) {
        double powers[2], factor;
        if (imf_cphd_read_reals(term, "", "exponent1 exponent2 ", powers, error) != IMF_OK ||
            imf_cphd_read_reals(term, "", " ", &factor, error) != IMF_OK ||
            fmin(powers[0], powers[1]) < 0)
            return imf_cphd_fail_field(name, error);
        if (fmax(powers[0], powers[1]) >= IMF_CPHD_TERMS)
            return IMF_FAIL(error, IMF_ERROR_INPUT,
                            "its %s passes the limit of order %d; ask its producer for a lower one",
                            name, IMF_CPHD_TERMS - 1);
        polynomial->terms[(int)powers[0]][(int)powers[1]] = factor;
    }
    return IMF_OK;
}

static imf_status read_dwell(const imf_xml *root, const imf_xml *channel, imf_cphd *cphd,
                             imf_error *error) {
    const imf_xml *names = imf_xml_find(channel, "DwellTimes");
    cphd->has_dwell = names && imf_xml_find(root, "Dwell");
    if (!cphd->has_dwell)
        return IMF_OK;
    const char *use_array = imf_xml_text(names, "UseDTA");
    cphd->prefers_dwell_array = strcmp(use_array, "true") == 0 || strcmp(use_array, "1") == 0;
    IMF_TRY(read_polynomial(find_identified(root, "Dwell/CODTime", imf_xml_text(names, "CODId")),
                            "CODTimePoly", &cphd->dwell.centre, error));
    return read_polynomial(find_identified(root, "Dwell/DwellTime", imf_xml_text(names, "DwellId")),
                           "DwellTimePoly", &cphd->dwell.duration, error);
}

imf_status imf_cphd_read_scene(const imf_xml *root, imf_cphd *cphd, imf_error *error) {
    const imf_xml *scene = imf_xml_find(root, "SceneCoordinates");
    const imf_xml *channel = find_identified(root, "Channel/Parameters", cphd->channel);
    IMF_TRY(read_site(scene, &cphd->site, error));
    IMF_TRY(read_area(scene, cphd->area, error));
    check_area(scene, cphd);
    if (imf_xml_find(channel, "ImageArea") && !cphd->area_source)
        IMF_TRY(read_area(channel, cphd->area, error));
    if (imf_xml_find(channel, "Polarization"))
        snprintf(cphd->provenance.polarisation, sizeof cphd->provenance.polarisation, "%.7s:%.7s",
                 imf_xml_text(channel, "Polarization/TxPol"),
                 imf_xml_text(channel, "Polarization/RcvPol"));
    return read_dwell(root, channel, cphd, error);
}

double imf_cphd_polynomial_at(const imf_cphd_polynomial *polynomial, double x, double y) {
    double sum = 0;
    for (int m = IMF_CPHD_TERMS - 1; m >= 0; m--) {
        double row = 0;
        for (int n = IMF_CPHD_TERMS - 1; n >= 0; n--)
            row = row * y + polynomial->terms[m][n];
        sum = sum * x + row;
    }
    return sum;
}
