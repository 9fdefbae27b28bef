#include <stdlib.h>

#include "io/file_writer.h"
#include "io/number_text.h"
#include "io/radar/cphd.h"
#include "io/radar/xml_writer.h"

enum { XML_OFFSET = 512, WORD = 8, WORDS_AT_ONCE = 4096 };

static void add_global(imf_xml_document *xml, const imf_cphd_contents *c) {
    const imf_cphd_vector *first = c->vectors;
    imf_xml_add(
        xml, "<CollectionID><CollectorName>imform simulate</CollectorName><CoreName>simulated"
             "</CoreName><CollectType>MONOSTATIC</CollectType><RadarMode><ModeType>SPOTLIGHT"
             "</ModeType></RadarMode><Classification>UNCLASSIFIED</Classification><ReleaseInfo>"
             "UNRESTRICTED</ReleaseInfo></CollectionID><Global><DomainType>FX</DomainType><SGN>-1"
             "</SGN><Timeline><CollectionStart>2000-01-01T00:00:00Z</CollectionStart>");
    imf_xml_add_real(xml, "TxTime1", first->tx_time);
    imf_xml_add_real(xml, "TxTime2", c->vectors[c->vector_count - 1].tx_time);
    imf_xml_add(xml, "</Timeline><FxBand>");
    imf_xml_add_real(xml, "FxMin", first->band[0]);
    imf_xml_add_real(xml, "FxMax", first->band[1]);
    imf_xml_add(xml, "</FxBand><TOASwath>");
    imf_xml_add_real(xml, "TOAMin", first->delays[0]);
    imf_xml_add_real(xml, "TOAMax", first->delays[1]);
    imf_xml_add(xml, "</TOASwath></Global>");
}

static void add_scene(imf_xml_document *xml, const imf_cphd_contents *c) {
    imf_xml_add(xml, "<SceneCoordinates><EarthModel>WGS_84</EarthModel><IARP>");
    imf_xml_add_point(xml, "ECF", c->site.origin.at, 3);
    imf_xml_add(xml, "<LLH>");
    imf_xml_add_place(xml, c->site.origin_place);
    imf_xml_add_real(xml, "HAE", c->site.origin_place.height);
    imf_xml_add(xml, "</LLH></IARP><ReferenceSurface><Planar>");
    imf_xml_add_point(xml, "uIAX", c->site.along[0].at, 3);
    imf_xml_add_point(xml, "uIAY", c->site.along[1].at, 3);
    imf_xml_add(xml, "</Planar></ReferenceSurface><ImageArea>");
    imf_xml_add_point(xml, "X1Y1", (double[]){c->area[0][0], c->area[1][0]}, 2);
    imf_xml_add_point(xml, "X2Y2", (double[]){c->area[0][1], c->area[1][1]}, 2);
    imf_xml_add(xml, "</ImageArea><ImageAreaCornerPoints>");
    for (int i = 0; i < 4; i++) { /* clockwise */
        const imf_vector corner = {{c->area[0][i / 2], c->area[1][i == 1 || i == 2], 0}};
        imf_xml_add(xml, "<IACP index=\"%d\">", i + 1);
        imf_xml_add_place(xml,
                          imf_geodetic_from_earth(imf_site_earth_from_image(&c->site, corner)));
        imf_xml_add(xml, "</IACP>");
    }
    imf_xml_add(xml, "</ImageAreaCornerPoints></SceneCoordinates>");
}

static size_t vector_words(void) {
    size_t words = 0;
    for (size_t i = 0; i < IMF_CPHD_FIELD_COUNT; i++)
        words += imf_cphd_fields[i].optional ? 0 : imf_cphd_fields[i].words;
    return words;
}

static void add_channel(imf_xml_document *xml, const imf_cphd_contents *c) {
    const imf_cphd_vector *first = c->vectors;
    imf_xml_add(
        xml,
        "<Data><SignalArrayFormat>CF8</SignalArrayFormat><NumBytesPVP>%zu</NumBytesPVP>"
        "<NumCPHDChannels>1</NumCPHDChannels><Channel><Identifier>VV</Identifier><NumVectors>%zu"
        "</NumVectors><NumSamples>%zu</NumSamples><SignalArrayByteOffset>0</SignalArrayByteOffset>"
        "<PVPArrayByteOffset>0</PVPArrayByteOffset></Channel><NumSupportArrays>0</NumSupportArrays>"
        "</Data><Channel><RefChId>VV</RefChId><FXFixedCPHD>true</FXFixedCPHD><TOAFixedCPHD>true"
        "</TOAFixedCPHD><SRPFixedCPHD>true</SRPFixedCPHD><Parameters><Identifier>VV</Identifier>"
        "<RefVectorIndex>%zu</RefVectorIndex><FXFixed>true</FXFixed><TOAFixed>true</TOAFixed>"
        "<SRPFixed>true</SRPFixed><Polarization><TxPol>V</TxPol><RcvPol>V</RcvPol></Polarization>",
        vector_words() * WORD, c->vector_count, c->sample_count, c->vector_count / 2);
    imf_xml_add_real(xml, "FxC", (first->band[0] + first->band[1]) / 2);
    imf_xml_add_real(xml, "FxBW", first->band[1] - first->band[0]);
    imf_xml_add_real(xml, "TOASaved", first->delays[1] - first->delays[0]);
    imf_xml_add(xml,
                "<DwellTimes><CODId>all</CODId><DwellId>all</DwellId></DwellTimes></Parameters></"
                "Channel><PVP>");
    size_t offset = 0;
    for (const imf_cphd_field *f = imf_cphd_fields; f < imf_cphd_fields + IMF_CPHD_FIELD_COUNT;
         f++) {
        if (f->optional)
            continue;
        imf_xml_add(xml, "<%s><Offset>%zu</Offset><Size>%zu</Size><Format>%s</Format></%s>",
                    f->name, offset, f->words, f->words == 3 ? "X=F8;Y=F8;Z=F8;" : "F8", f->name);
        offset += f->words;
    }
    imf_xml_add(xml, "</PVP>");
}

static double reference_time(const imf_cphd_vector *v) {
    return (v->tx_time + v->rx_time) / 2;
}

static void add_constant_time(imf_xml_document *xml, const char *name, double seconds) {
    imf_xml_add(
        xml,
        "<Num%sTimes>1</Num%sTimes><%sTime><Identifier>all</Identifier><%sTimePoly order1=\"0\" "
        "order2=\"0\"><Coef exponent1=\"0\" exponent2=\"0\">%s</Coef></%sTimePoly></%sTime>",
        name, name, name, name, imf_write_number(seconds, 17).text, name, name);
}

static void add_look(imf_xml_document *xml, const imf_cphd_vector *v) {
    const imf_vector antenna = imf_midway(v->tx, v->rx);
    imf_xml_add_point(xml, "ARPPos", antenna.at, 3);
    imf_xml_add_point(xml, "ARPVel", v->tx_velocity.at, 3);
    const imf_look_angles angles = imf_xml_add_look(xml, antenna, v->tx_velocity, v->reference);
    imf_xml_add_real(xml, "DopplerConeAngle", angles.doppler_cone);
    imf_xml_add_real(xml, "GrazeAngle", angles.graze);
    imf_xml_add_real(xml, "IncidenceAngle", 90 - angles.graze);
    imf_xml_add_real(xml, "AzimuthAngle", angles.azimuth);
    imf_xml_add_real(xml, "TwistAngle", angles.twist);
    imf_xml_add_real(xml, "SlopeAngle", angles.slope);
    imf_xml_add_real(xml, "LayoverAngle", angles.layover);
}

static void add_geometry(imf_xml_document *xml, const imf_cphd_contents *c) {
    const imf_cphd_vector *middle = &c->vectors[c->vector_count / 2];
    const double start = reference_time(c->vectors),
                 end = reference_time(&c->vectors[c->vector_count - 1]);
    const double dwell = (end - start) * (1 - 1e-9); /* rounding must not take it past the ends */
    imf_xml_add(xml, "<Dwell>");
    add_constant_time(xml, "COD", (start + end) / 2);
    add_constant_time(xml, "Dwell", dwell);
    imf_xml_add(xml, "</Dwell><ReferenceGeometry><SRP>");
    imf_xml_add_point(xml, "ECF", c->site.origin.at, 3);
    imf_xml_add_point(xml, "IAC", (double[3]){0}, 3);
    imf_xml_add(xml, "</SRP>");
    imf_xml_add_real(xml, "ReferenceTime", reference_time(middle));
    imf_xml_add_real(xml, "SRPCODTime", (start + end) / 2);
    imf_xml_add_real(xml, "SRPDwellTime", dwell);
    imf_xml_add(xml, "<Monostatic>");
    add_look(xml, middle);
    imf_xml_add(xml, "</Monostatic></ReferenceGeometry>");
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
    imf_xml_document xml = {.length = 0};
    imf_xml_add(&xml, "<CPHD xmlns=\"http://api.nsgreg.nga.mil/schema/cphd/1.1.0\">");
    add_global(&xml, c);
    add_scene(&xml, c);
    add_channel(&xml, c);
    add_geometry(&xml, c);
    imf_xml_add(&xml, "</CPHD>\f\n");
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
