/* The XML that describes a SICD image. */
#include <string.h>

#include "io/number_text.h"
#include "io/radar/sicd.h"

static double metres_at(const imf_sicd_axis *axis, size_t index) {
    return ((double)index - (double)axis->centre_index) * axis->step;
}

static void corner_metres(const imf_sicd *sicd, int corner, double metres[2]) {
    metres[0] = metres_at(&sicd->axes[0], corner >= 2 ? sicd->axes[0].count - 1 : 0);
    metres[1] = metres_at(&sicd->axes[1], corner == 1 || corner == 2 ? sicd->axes[1].count - 1 : 0);
}

void imf_sicd_corners(const imf_sicd *sicd, double corners[4][2]) {
    for (int i = 0; i < 4; i++) {
        double metres[2];
        corner_metres(sicd, i, metres);
        const imf_geodetic place = imf_geodetic_from_earth(
            imf_moved(imf_moved(sicd->centre, sicd->axes[0].direction, metres[0]),
                      sicd->axes[1].direction, metres[1]));
        corners[i][0] = round(place.latitude / IMF_DEGREE * 1e8) / 1e8 + 0.0;
        corners[i][1] = round(place.longitude / IMF_DEGREE * 1e8) / 1e8 + 0.0;
    }
}

/* `words` has each between spaces. */
static bool is_one_of(const char *text, size_t length, const char *words) {
    char word[40];
    snprintf(word, sizeof word, " %.*s ", (int)length, text);
    return length > 0 && strstr(words, word);
}

static void add_collection(imf_xml_document *xml, const imf_provenance *about) {
    imf_xml_add(xml, "<CollectionInfo>");
    imf_xml_add_text(xml, "CollectorName", about->collector[0] ? about->collector : "UNKNOWN");
    imf_xml_add_text(xml, "CoreName", about->name[0] ? about->name : "UNKNOWN");
    imf_xml_add(xml, "<CollectType>MONOSTATIC</CollectType><RadarMode>");
    imf_xml_add_text(xml, "ModeType", about->mode);
    imf_xml_add(xml, "</RadarMode>");
    imf_xml_add_text(xml, "Classification",
                     about->classification[0] ? about->classification : "UNCLASSIFIED");
    imf_xml_add(xml, "</CollectionInfo><ImageCreation><Application>imform</Application>"
                     "</ImageCreation>");
}

static void add_image(imf_xml_document *xml, const imf_sicd *sicd) {
    static const char *const names[] = {"1:FRFC", "2:FRLC", "3:LRLC", "4:LRFC"};
    const imf_sicd_axis *rows = &sicd->axes[0], *columns = &sicd->axes[1];
    imf_xml_add(xml,
                "<ImageData><PixelType>RE32F_IM32F</PixelType><NumRows>%zu</NumRows><NumCols>%zu"
                "</NumCols><FirstRow>0</FirstRow><FirstCol>0</FirstCol><FullImage><NumRows>%zu"
                "</NumRows><NumCols>%zu</NumCols></FullImage><SCPPixel><Row>%zu</Row><Col>%zu</Col>"
                "</SCPPixel></ImageData><GeoData><EarthModel>WGS_84</EarthModel><SCP>",
                rows->count, columns->count, rows->count, columns->count, rows->centre_index,
                columns->centre_index);
    const imf_geodetic place = imf_geodetic_from_earth(sicd->centre);
    imf_xml_add_point(xml, "ECF", sicd->centre.at, 3);
    imf_xml_add(xml, "<LLH>");
    imf_xml_add_place(xml, place);
    imf_xml_add_real(xml, "HAE", place.height);
    imf_xml_add(xml, "</LLH></SCP><ImageCorners>");
    double corners[4][2];
    imf_sicd_corners(sicd, corners);
    for (int i = 0; i < 4; i++) {
        imf_xml_add(xml, "<ICP index=\"%s\">", names[i]);
        imf_xml_add_real(xml, "Lat", corners[i][0]);
        imf_xml_add_real(xml, "Lon", corners[i][1]);
        imf_xml_add(xml, "</ICP>");
    }
    imf_xml_add(xml, "</ImageCorners></GeoData>");
}

static void add_polynomial(imf_xml_document *xml, const char *name, const imf_polynomial *p) {
    int orders[2] = {0, 0};
    for (int i = 0; i < IMF_POLYNOMIAL_TERMS * IMF_POLYNOMIAL_TERMS; i++) {
        const int m = i / IMF_POLYNOMIAL_TERMS, n = i % IMF_POLYNOMIAL_TERMS;
        orders[0] = p->terms[m][n] != 0 ? m : orders[0];
        orders[1] = p->terms[m][n] != 0 ? IMF_MAX(n, orders[1]) : orders[1];
    }
    imf_xml_add(xml, "<%s order1=\"%d\" order2=\"%d\">", name, orders[0], orders[1]);
    for (int m = 0; m <= orders[0]; m++)
        for (int n = 0; n <= orders[1]; n++)
            imf_xml_add(xml, "<Coef exponent1=\"%d\" exponent2=\"%d\">%s</Coef>", m, n,
                        imf_write_number(p->terms[m][n], 17).text);
    imf_xml_add(xml, "</%s>", name);
}

/* The band of the whole image, which is all that the step allows if it wraps around. */
static void add_band_limits(imf_xml_document *xml, const imf_sicd *sicd,
                            const imf_sicd_axis *axis) {
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < 4; i++) {
        double metres[2];
        corner_metres(sicd, i, metres);
        const double centre = imf_polynomial_at(&axis->band_centre, metres[0], metres[1]);
        low = fmin(low, centre - axis->bandwidth / 2);
        high = fmax(high, centre + axis->bandwidth / 2);
    }
    const double limit = 0.5 / axis->step;
    const bool wraps = low < -limit || high > limit;
    imf_xml_add_real(xml, "DeltaK1", wraps ? -limit : low);
    imf_xml_add_real(xml, "DeltaK2", wraps ? limit : high);
}

static void add_axis(imf_xml_document *xml, const imf_sicd *sicd, int index) {
    const imf_sicd_axis *axis = &sicd->axes[index];
    imf_xml_add(xml, "<%s>", index ? "Col" : "Row");
    imf_xml_add_point(xml, "UVectECF", axis->direction.at, 3);
    imf_xml_add_real(xml, "SS", axis->step);
    imf_xml_add_real(xml, "ImpRespWid", axis->half_power_width);
    imf_xml_add(xml, "<Sgn>%+d</Sgn>", sicd->sign);
    imf_xml_add_real(xml, "ImpRespBW", axis->bandwidth);
    imf_xml_add_real(xml, "KCtr", axis->carrier);
    add_band_limits(xml, sicd, axis);
    add_polynomial(xml, "DeltaKCOAPoly", &axis->band_centre);
    imf_xml_add(xml, "<WgtType><WindowName>%s</WindowName>", axis->window);
    for (int i = 0; i < 2 && axis->window_parameters[i][0]; i++)
        imf_xml_add(xml, "<Parameter name=\"%s\">%s</Parameter>", axis->window_parameters[i][0],
                    axis->window_parameters[i][1]);
    imf_xml_add(xml, "</WgtType></%s>", index ? "Col" : "Row");
}

static void add_track(imf_xml_document *xml, const imf_sicd *sicd) {
    const double start = sicd->provenance.start;
    const double microseconds = fmin(round((start - floor(start)) * 1e6), 999999);
    imf_xml_add(xml, "<Timeline><CollectStart>%s.%06dZ</CollectStart>",
                imf_write_utc(start, true).text, (int)microseconds);
    imf_xml_add_real(xml, "CollectDuration", sicd->times[1]);
    imf_xml_add(xml, "</Timeline><Position><ARPPoly>");
    for (int axis = 0; axis < 3; axis++) {
        imf_xml_add(xml, "<%c order1=\"%d\">", 'X' + axis, IMF_POLYNOMIAL_TERMS - 1);
        for (int power = 0; power < IMF_POLYNOMIAL_TERMS; power++)
            imf_xml_add(xml, "<Coef exponent1=\"%d\">%s</Coef>", power,
                        imf_write_number(sicd->track[power].at[axis], 17).text);
        imf_xml_add(xml, "</%c>", 'X' + axis);
    }
    imf_xml_add(xml, "</ARPPoly></Position>");
}

static void add_processing(imf_xml_document *xml, const imf_sicd *sicd) {
    static const char states[] = " V H X Y S E RHC LHC ";
    const char *both = sicd->provenance.polarisation, *colon = strchr(both, ':');
    const bool known = colon && is_one_of(both, (size_t)(colon - both), states) &&
                       is_one_of(colon + 1, strlen(colon + 1), states);
    both = known ? both : "UNKNOWN";
    imf_xml_add(xml, "<RadarCollection><TxFrequency>");
    imf_xml_add_real(xml, "Min", sicd->band[0]);
    imf_xml_add_real(xml, "Max", sicd->band[1]);
    imf_xml_add(xml,
                "</TxFrequency><TxPolarization>%.*s</TxPolarization><RcvChannels size=\"1\">"
                "<ChanParameters index=\"1\"><TxRcvPolarization>%s</TxRcvPolarization>"
                "</ChanParameters></RcvChannels></RadarCollection><ImageFormation><RcvChanProc>"
                "<NumChanProc>1</NumChanProc><ChanIndex>1</ChanIndex></RcvChanProc>"
                "<TxRcvPolarizationProc>%s</TxRcvPolarizationProc>",
                (int)strcspn(both, ":"), both, both, both);
    imf_xml_add_real(xml, "TStartProc", sicd->times[0]);
    imf_xml_add_real(xml, "TEndProc", sicd->times[1]);
    imf_xml_add(xml, "<TxFrequencyProc>");
    imf_xml_add_real(xml, "MinProc", sicd->band[0]);
    imf_xml_add_real(xml, "MaxProc", sicd->band[1]);
    imf_xml_add(xml,
                "</TxFrequencyProc><ImageFormAlgo>OTHER</ImageFormAlgo><STBeamComp>NO</STBeamComp>"
                "<ImageBeamComp>NO</ImageBeamComp><AzAutofocus>%s</AzAutofocus><RgAutofocus>NO"
                "</RgAutofocus><Processing><Type>backprojection</Type><Applied>true</Applied>"
                "</Processing></ImageFormation>",
                sicd->autofocused ? "GLOBAL" : "NO");
}

static void add_centre_of_aperture(imf_xml_document *xml, const imf_sicd *sicd) {
    const double time = sicd->aperture_time.terms[0][0];
    imf_vector position = {{0}}, velocity = {{0}}, acceleration = {{0}};
    for (int power = IMF_POLYNOMIAL_TERMS - 1; power >= 0; power--) {
        acceleration = imf_moved(imf_scaled(velocity, 2), acceleration, time);
        velocity = imf_moved(position, velocity, time);
        position = imf_moved(sicd->track[power], position, time);
    }
    imf_xml_add(xml, "<SCPCOA>");
    imf_xml_add_real(xml, "SCPTime", time);
    imf_xml_add_point(xml, "ARPPos", position.at, 3);
    imf_xml_add_point(xml, "ARPVel", velocity.at, 3);
    imf_xml_add_point(xml, "ARPAcc", acceleration.at, 3);
    const imf_look_angles angles = imf_xml_add_look(xml, position, velocity, sicd->centre);
    imf_xml_add_real(xml, "DopplerConeAng", angles.doppler_cone);
    imf_xml_add_real(xml, "GrazeAng", angles.graze);
    imf_xml_add_real(xml, "IncidenceAng", 90 - angles.graze);
    imf_xml_add_real(xml, "TwistAng", angles.twist);
    imf_xml_add_real(xml, "SlopeAng", angles.slope);
    imf_xml_add_real(xml, "AzimAng", angles.azimuth);
    imf_xml_add_real(xml, "LayoverAng", angles.layover);
    imf_xml_add(xml, "</SCPCOA>");
}

void imf_sicd_describe(const imf_sicd *sicd, imf_xml_document *xml) {
    imf_xml_add(xml, "<SICD xmlns=\"urn:SICD:1.3.0\">");
    add_collection(xml, &sicd->provenance);
    add_image(xml, sicd);
    imf_xml_add(xml, "<Grid><ImagePlane>GROUND</ImagePlane><Type>PLANE</Type>");
    add_polynomial(xml, "TimeCOAPoly", &sicd->aperture_time);
    add_axis(xml, sicd, 0);
    add_axis(xml, sicd, 1);
    imf_xml_add(xml, "</Grid>");
    add_track(xml, sicd);
    add_processing(xml, sicd);
    add_centre_of_aperture(xml, sicd);
    imf_xml_add(xml, "</SICD>");
}
