#include <stdlib.h>

#include "io/file_writer.h"
#include "io/number_text.h"
#include "io/radar/cphd.h"

enum { XML_OFFSET = 512, XML_ROOM = 16 << 10, WORD = 8, WORDS_AT_ONCE = 4096 };

/* The document has a fixed set of elements, so it always fits. */
typedef struct {
    char text[XML_ROOM];
    size_t length;
} document;

IMF_PRINTF(2, 3) static void add(document *xml, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(xml->text + xml->length, sizeof xml->text - xml->length, format, arguments);
    va_end(arguments);
    xml->length += strlen(xml->text + xml->length);
}

static void add_real(document *xml, const char *name, double value) {
    add(xml, "<%s>%s</%s>", name, imf_write_number(value, 17).text, name);
}

/* An element with `count` children, each named by a letter from X on. */
static void add_point(document *xml, const char *name, const double *values, int count) {
    add(xml, "<%s>", name);
    for (int axis = 0; axis < count; axis++)
        add_real(xml, (char[]){(char)('X' + axis), 0}, values[axis]);
    add(xml, "</%s>", name);
}

static void add_place(document *xml, imf_geodetic place) {
    add_real(xml, "Lat", place.latitude / IMF_DEGREE);
    add_real(xml, "Lon", place.longitude / IMF_DEGREE);
}

static void add_global(document *xml, const imf_cphd_contents *c) {
    const imf_cphd_vector *first = c->vectors;
    add(xml, "<CollectionID><CollectorName>imform simulate</CollectorName><CoreName>simulated"
             "</CoreName><CollectType>MONOSTATIC</CollectType><RadarMode><ModeType>SPOTLIGHT"
             "</ModeType></RadarMode><Classification>UNCLASSIFIED</Classification><ReleaseInfo>"
             "UNRESTRICTED</ReleaseInfo></CollectionID><Global><DomainType>FX</DomainType><SGN>-1"
             "</SGN><Timeline><CollectionStart>2000-01-01T00:00:00Z</CollectionStart>");
    add_real(xml, "TxTime1", first->tx_time);
    add_real(xml, "TxTime2", c->vectors[c->vector_count - 1].tx_time);
    add(xml, "</Timeline><FxBand>");
    add_real(xml, "FxMin", first->band[0]);
    add_real(xml, "FxMax", first->band[1]);
    add(xml, "</FxBand><TOASwath>");
    add_real(xml, "TOAMin", first->delays[0]);
    add_real(xml, "TOAMax", first->delays[1]);
    add(xml, "</TOASwath></Global>");
}

static void add_scene(document *xml, const imf_cphd_contents *c) {
    add(xml, "<SceneCoordinates><EarthModel>WGS_84</EarthModel><IARP>");
    add_point(xml, "ECF", c->site.origin.at, 3);
    add(xml, "<LLH>");
    add_place(xml, c->site.origin_place);
    add_real(xml, "HAE", c->site.origin_place.height);
    add(xml, "</LLH></IARP><ReferenceSurface><Planar>");
    add_point(xml, "uIAX", c->site.along[0].at, 3);
    add_point(xml, "uIAY", c->site.along[1].at, 3);
    add(xml, "</Planar></ReferenceSurface><ImageArea>");
    add_point(xml, "X1Y1", (double[]){c->area[0][0], c->area[1][0]}, 2);
    add_point(xml, "X2Y2", (double[]){c->area[0][1], c->area[1][1]}, 2);
    add(xml, "</ImageArea><ImageAreaCornerPoints>");
    for (int i = 0; i < 4; i++) { /* clockwise */
        const imf_vector corner = {{c->area[0][i / 2], c->area[1][i == 1 || i == 2], 0}};
        add(xml, "<IACP index=\"%d\">", i + 1);
        add_place(xml, imf_geodetic_from_earth(imf_site_earth_from_image(&c->site, corner)));
        add(xml, "</IACP>");
    }
    add(xml, "</ImageAreaCornerPoints></SceneCoordinates>");
}

static size_t vector_words(void) {
    size_t words = 0;
    for (size_t i = 0; i < IMF_CPHD_FIELD_COUNT; i++)
        words += imf_cphd_fields[i].optional ? 0 : imf_cphd_fields[i].words;
    return words;
}

static void add_channel(document *xml, const imf_cphd_contents *c) {
    const imf_cphd_vector *first = c->vectors;
    add(xml,
        "<Data><SignalArrayFormat>CF8</SignalArrayFormat><NumBytesPVP>%zu</NumBytesPVP>"
        "<NumCPHDChannels>1</NumCPHDChannels><Channel><Identifier>VV</Identifier><NumVectors>%zu"
        "</NumVectors><NumSamples>%zu</NumSamples><SignalArrayByteOffset>0</SignalArrayByteOffset>"
        "<PVPArrayByteOffset>0</PVPArrayByteOffset></Channel><NumSupportArrays>0</NumSupportArrays>"
        "</Data><Channel><RefChId>VV</RefChId><FXFixedCPHD>true</FXFixedCPHD><TOAFixedCPHD>true"
        "</TOAFixedCPHD><SRPFixedCPHD>true</SRPFixedCPHD><Parameters><Identifier>VV</Identifier>"
        "<RefVectorIndex>%zu</RefVectorIndex><FXFixed>true</FXFixed><TOAFixed>true</TOAFixed>"
        "<SRPFixed>true</SRPFixed><Polarization><TxPol>V</TxPol><RcvPol>V</RcvPol></Polarization>",
        vector_words() * WORD, c->vector_count, c->sample_count, c->vector_count / 2);
    add_real(xml, "FxC", (first->band[0] + first->band[1]) / 2);
    add_real(xml, "FxBW", first->band[1] - first->band[0]);
    add_real(xml, "TOASaved", first->delays[1] - first->delays[0]);
    add(xml, "<DwellTimes><CODId>all</CODId><DwellId>all</DwellId></DwellTimes></Parameters></"
             "Channel><PVP>");
    size_t offset = 0;
    for (const imf_cphd_field *f = imf_cphd_fields; f < imf_cphd_fields + IMF_CPHD_FIELD_COUNT;
         f++) {
        if (f->optional)
            continue;
        add(xml, "<%s><Offset>%zu</Offset><Size>%zu</Size><Format>%s</Format></%s>", f->name,
            offset, f->words, f->words == 3 ? "X=F8;Y=F8;Z=F8;" : "F8", f->name);
        offset += f->words;
    }
    add(xml, "</PVP>");
}

static double reference_time(const imf_cphd_vector *v) {
    return (v->tx_time + v->rx_time) / 2;
}

static void add_constant_time(document *xml, const char *name, double seconds) {
    add(xml,
        "<Num%sTimes>1</Num%sTimes><%sTime><Identifier>all</Identifier><%sTimePoly order1=\"0\" "
        "order2=\"0\"><Coef exponent1=\"0\" exponent2=\"0\">%s</Coef></%sTimePoly></%sTime>",
        name, name, name, name, imf_write_number(seconds, 17).text, name, name);
}

/* Clockwise from north, in degrees. */
static double bearing(const imf_site *level, imf_vector direction) {
    const imf_vector local = imf_site_rotate(level, direction);
    return fmod(atan2(local.at[0], local.at[1]) / IMF_DEGREE + 360, 360);
}

static void add_look(document *xml, const imf_cphd_vector *v) {
    const imf_site level = imf_site_level(imf_geodetic_from_earth(v->reference));
    const imf_vector antenna = imf_midway(v->tx, v->rx), heading = imf_unit(v->tx_velocity);
    const imf_vector sight = imf_unit(imf_minus(antenna, v->reference)), up = level.frame[2];
    const bool left = imf_dot(imf_cross(antenna, heading), sight) < 0;
    const imf_vector slant_normal = imf_scaled(imf_unit(imf_cross(sight, heading)), left ? 1 : -1);
    const double graze = asin(imf_dot(sight, up)) / IMF_DEGREE;
    const imf_vector down[2] = {imf_unit(antenna), imf_unit(v->reference)};
    add_point(xml, "ARPPos", antenna.at, 3);
    add_point(xml, "ARPVel", v->tx_velocity.at, 3);
    add(xml, "<SideOfTrack>%c</SideOfTrack>", left ? 'L' : 'R');
    add_real(xml, "SlantRange", imf_distance(antenna, v->reference));
    add_real(xml, "GroundRange",
             imf_length(v->reference) * 2 * asin(imf_distance(down[0], down[1]) / 2));
    add_real(xml, "DopplerConeAngle", acos(-imf_dot(sight, heading)) / IMF_DEGREE);
    add_real(xml, "GrazeAngle", graze);
    add_real(xml, "IncidenceAngle", 90 - graze);
    add_real(xml, "AzimuthAngle", bearing(&level, sight));
    add_real(xml, "TwistAngle",
             -asin(imf_dot(slant_normal, imf_unit(imf_cross(up, sight)))) / IMF_DEGREE);
    add_real(xml, "SlopeAngle", acos(imf_dot(up, slant_normal)) / IMF_DEGREE);
    add_real(xml, "LayoverAngle", bearing(&level, imf_scaled(slant_normal, -1)));
}

static void add_geometry(document *xml, const imf_cphd_contents *c) {
    const imf_cphd_vector *middle = &c->vectors[c->vector_count / 2];
    const double start = reference_time(c->vectors),
                 end = reference_time(&c->vectors[c->vector_count - 1]);
    const double dwell = (end - start) * (1 - 1e-9); /* rounding must not take it past the ends */
    add(xml, "<Dwell>");
    add_constant_time(xml, "COD", (start + end) / 2);
    add_constant_time(xml, "Dwell", dwell);
    add(xml, "</Dwell><ReferenceGeometry><SRP>");
    add_point(xml, "ECF", c->site.origin.at, 3);
    add_point(xml, "IAC", (double[3]){0}, 3);
    add(xml, "</SRP>");
    add_real(xml, "ReferenceTime", reference_time(middle));
    add_real(xml, "SRPCODTime", (start + end) / 2);
    add_real(xml, "SRPDwellTime", dwell);
    add(xml, "<Monostatic>");
    add_look(xml, middle);
    add(xml, "</Monostatic></ReferenceGeometry>");
}

/* Copies numbers of `size` bytes each, and makes them big-endian. */
static void put_numbers(uint8_t *target, const void *numbers, size_t size, size_t count) {
    const size_t flip = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0 : size - 1;
    for (size_t i = 0; i < size * count; i++)
        target[i] = ((const uint8_t *)numbers)[i ^ flip];
}

static imf_status write_arrays(imf_writer *writer, const imf_cphd_contents *c, imf_error *error) {
    uint8_t bytes[WORDS_AT_ONCE * WORD];
    for (const imf_cphd_vector *v = c->vectors; v < c->vectors + c->vector_count; v++) {
        size_t size = 0;
        for (const imf_cphd_field *f = imf_cphd_fields; f < imf_cphd_fields + IMF_CPHD_FIELD_COUNT;
             f++) {
            const size_t words = f->optional ? 0 : f->words;
            put_numbers(bytes + size, (const char *)v + f->member, WORD, words);
            size += words * WORD;
        }
        IMF_TRY(imf_writer_append(writer, bytes, size, error));
    }
    const size_t total = c->vector_count * c->sample_count;
    for (size_t done = 0; done < total; done += WORDS_AT_ONCE) {
        const size_t count = IMF_MIN(total - done, WORDS_AT_ONCE);
        put_numbers(bytes, c->samples + done, sizeof(float), 2 * count);
        IMF_TRY(imf_writer_append(writer, bytes, count * sizeof *c->samples, error));
    }
    return IMF_OK;
}

imf_status imf_cphd_write(const char *path, bool replace, const imf_cphd_contents *c,
                          imf_error *error) {
    document xml = {.length = 0};
    add(&xml, "<CPHD xmlns=\"http://api.nsgreg.nga.mil/schema/cphd/1.1.0\">");
    add_global(&xml, c);
    add_scene(&xml, c);
    add_channel(&xml, c);
    add_geometry(&xml, c);
    add(&xml, "</CPHD>\f\n");
    const size_t padded = IMF_ROUND_UP(xml.length, WORD),
                 vectors = c->vector_count * vector_words() * WORD;
    char header[XML_OFFSET] = {0};
    snprintf(
        header, sizeof header,
        "CPHD/1.1.0\nXML_BLOCK_SIZE := %zu\nXML_BLOCK_BYTE_OFFSET := %d\nPVP_BLOCK_SIZE := %zu\n"
        "PVP_BLOCK_BYTE_OFFSET := %zu\nSIGNAL_BLOCK_SIZE := %zu\nSIGNAL_BLOCK_BYTE_OFFSET := %zu\n"
        "CLASSIFICATION := UNCLASSIFIED\nRELEASE_INFO := UNRESTRICTED\n\f\n",
        xml.length - 2, XML_OFFSET, vectors, XML_OFFSET + padded,
        c->vector_count * c->sample_count * sizeof *c->samples, XML_OFFSET + padded + vectors);
    imf_writer writer;
    IMF_TRY(imf_writer_open(&writer, path, replace, error));
    imf_status status = imf_writer_append(&writer, header, sizeof header, error);
    if (status == IMF_OK)
        status = imf_writer_append(&writer, xml.text, padded, error);
    if (status == IMF_OK)
        status = write_arrays(&writer, c, error);
    return imf_writer_finish(&writer, status, error);
}
