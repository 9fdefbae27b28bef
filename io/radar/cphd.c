#include "io/radar/cphd.h"

#include <stdlib.h>

#include "io/number_text.h"
#include "io/radar/cphd_fields.h"

enum { MOST_HEADER = 1 << 16, WORD = 8 };

#define FIELD(name, member, ...) {name, offsetof(imf_cphd_vector, member), __VA_ARGS__}
const imf_cphd_field imf_cphd_fields[IMF_CPHD_FIELD_COUNT] = {
    FIELD("TxTime", tx_time, 1),      FIELD("TxPos", tx, 3),
    FIELD("TxVel", tx_velocity, 3),   FIELD("RcvTime", rx_time, 1),
    FIELD("RcvPos", rx, 3),           FIELD("RcvVel", rx_velocity, 3),
    FIELD("SRPPos", reference, 3),    FIELD("AmpSF", scale, 1, true),
    FIELD("aFDOP", doppler, 1),       FIELD("aFRR1", rate_terms[0], 1),
    FIELD("aFRR2", rate_terms[1], 1), FIELD("FX1", band[0], 1),
    FIELD("FX2", band[1], 1),         FIELD("TOA1", delays[0], 1),
    FIELD("TOA2", delays[1], 1),      FIELD("TDTropoSRP", troposphere, 1),
    FIELD("SC0", first, 1),           FIELD("SCSS", step, 1),
    FIELD("SIGNAL", signal, 1, true),
};

typedef struct {
    uint64_t offset, size;
} block;

typedef struct {
    block xml, vectors, signal;
} layout;

bool imf_cphd_recognise(const imf_file *file) {
    char start[5];
    imf_error ignored;
    return imf_file_read(file, 0, start, sizeof start, &ignored) == IMF_OK &&
           memcmp(start, "CPHD/", sizeof start) == 0;
}

static bool is_count(double value) {
    return value >= 0 && value < 0x1p53 && value == floor(value);
}

static imf_status header_count(const char *header, const char *name, const char *suffix,
                               uint64_t *count, imf_error *error) {
    char key[64];
    snprintf(key, sizeof key, "\n%s_BLOCK_%s", name, suffix);
    const char *line = strstr(header, key);
    double value = -1;
    if (line)
        imf_read_number(line + strlen(key) + strspn(line + strlen(key), " :="), &value);
    if (!is_count(value))
        return imf_cphd_fail_field(key + 1, error);
    *count = (uint64_t)value;
    return IMF_OK;
}

static imf_status parse_block(const imf_file *file, const char *header, const char *name,
                              block *found, imf_error *error) {
    IMF_TRY(header_count(header, name, "BYTE_OFFSET", &found->offset, error));
    IMF_TRY(header_count(header, name, "SIZE", &found->size, error));
    if (!imf_file_holds(file, found->offset, found->size))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is cut short: it ends before its %s block does; copy it again", name);
    return IMF_OK;
}

static imf_status parse_file_header(const imf_file *file, char *header, imf_cphd *cphd,
                                    layout *blocks, imf_error *error) {
    header[strcspn(header, "\f")] = 0;
    const char *version = header + strlen("CPHD/");
    snprintf(cphd->version, sizeof cphd->version, "%.*s", (int)strspn(version, "0123456789."),
             version);
    if (strncmp(version, "1.0", 3) != 0 && strncmp(version, "1.1", 3) != 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "is CPHD version %s, but only 1.0 and 1.1 are read; convert it",
                        cphd->version);
    IMF_TRY(parse_block(file, header, "XML", &blocks->xml, error));
    IMF_TRY(parse_block(file, header, "PVP", &blocks->vectors, error));
    return parse_block(file, header, "SIGNAL", &blocks->signal, error);
}

imf_status imf_cphd_read_reals(const imf_xml *from, const char *path, const char *leaves,
                               double *values, imf_error *error) {
    for (; *leaves; leaves = strchr(leaves, ' ') + 1) {
        char full[96];
        snprintf(full, sizeof full, "%s%s%.*s", path, *path ? "/" : "", (int)strcspn(leaves, " "),
                 leaves);
        const char *end = imf_read_number(imf_xml_text(from, full), values++);
        if (!end || *end)
            return imf_cphd_fail_field(full, error);
    }
    return IMF_OK;
}

static imf_status read_signal_kind(const imf_xml *root, imf_cphd *cphd, imf_error *error) {
    const char *domain = imf_xml_text(root, "Global/DomainType");
    if (strcmp(domain, "TOA") == 0)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds signals in the TOA domain, and only the FX domain is read; ask its "
                        "producer for FX");
    if (strcmp(domain, "FX") != 0)
        return imf_cphd_fail_field("Global/DomainType", error);
    if (imf_xml_find(root, "Data/SignalCompressionID"))
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "holds compressed signals (%s), which are not read; unpack them with its "
                        "producer's tool",
                        imf_xml_text(root, "Data/SignalCompressionID"));
    double sign;
    IMF_TRY(imf_cphd_read_reals(root, "Global", "SGN ", &sign, error));
    if (fabs(sign) != 1)
        return imf_cphd_fail_field("Global/SGN", error);
    cphd->sign = (int)sign;
    const char *format = imf_xml_text(root, "Data/SignalArrayFormat");
    snprintf(cphd->format, sizeof cphd->format, "%s", format);
    cphd->signal = (imf_array){IMF_NUMBER_F32, .is_complex = true, .big_endian = true, .rank = 2};
    if (strcmp(format, "CI4") == 0 || strcmp(format, "CI2") == 0)
        cphd->signal.type = format[2] == '4' ? IMF_NUMBER_I16 : IMF_NUMBER_I8;
    else if (strcmp(format, "CF8") != 0)
        return imf_cphd_fail_field("Data/SignalArrayFormat", error);
    return IMF_OK;
}

static imf_status read_fields(const imf_xml *root, imf_cphd *cphd, imf_error *error) {
    double bytes;
    IMF_TRY(imf_cphd_read_reals(root, "Data", "NumBytesPVP ", &bytes, error));
    if (!is_count(bytes) || bytes > IMF_CPHD_MAX_VECTOR_BYTES)
        return imf_cphd_fail_field("Data/NumBytesPVP", error);
    cphd->vector_bytes = (size_t)bytes;
    const imf_xml *fields = imf_xml_find(root, "PVP");
    for (size_t i = 0; i < IMF_CPHD_FIELD_COUNT; i++) {
        const imf_cphd_field *field = &imf_cphd_fields[i];
        double place[2];
        cphd->field_offsets[i] = -1;
        if (field->optional && !imf_xml_find(fields, field->name))
            continue;
        IMF_TRY(imf_cphd_read_reals(fields, field->name, "Offset Size ", place, error));
        if (!is_count(place[0]) || place[1] != (double)field->words ||
            (place[0] + place[1]) * WORD > bytes)
            return imf_cphd_fail_field(field->name, error);
        cphd->field_offsets[i] = (ptrdiff_t)place[0] * WORD;
    }
    return IMF_OK;
}

static const imf_xml *find_channel(const imf_xml *root, const char *name, imf_cphd *cphd) {
    const imf_xml *first = imf_xml_find(root, "Data/Channel"), *found = NULL;
    const char *wanted = name ? name : imf_xml_text(root, "Channel/RefChId");
    for (const imf_xml *channel = first; channel; channel = imf_xml_next(channel)) {
        const char *identifier = imf_xml_text(channel, "Identifier");
        const size_t used = strlen(cphd->channels);
        snprintf(cphd->channels + used, sizeof cphd->channels - used, "%s%s", used ? ", " : "",
                 identifier);
        cphd->channel_count++;
        if (!found && strcmp(identifier, wanted) == 0)
            found = channel;
    }
    return found || name ? found : first;
}

static bool block_holds(block whole, double offset, size_t size) {
    return is_count(offset) && imf_size_add((size_t)offset, size) <= whole.size;
}

static imf_status read_channel(const imf_xml *root, const char *name, const layout *blocks,
                               imf_cphd *cphd, imf_error *error) {
    const imf_xml *channel = find_channel(root, name, cphd);
    if (!channel && name)
        return IMF_FAIL(error, IMF_ERROR_USAGE, "has no channel %s; give --channel one of: %s",
                        name, cphd->channels);
    snprintf(cphd->channel, sizeof cphd->channel, "%s", imf_xml_text(channel, "Identifier"));
    double shape[2], offsets[2];
    IMF_TRY(imf_cphd_read_reals(channel, "", "NumVectors NumSamples ", shape, error));
    IMF_TRY(imf_cphd_read_reals(channel, "", "SignalArrayByteOffset PVPArrayByteOffset ", offsets,
                                error));
    for (int axis = 0; axis < 2; axis++)
        cphd->signal.shape[axis] = is_count(shape[axis]) ? (size_t)shape[axis] : 0;
    if (imf_array_count(&cphd->signal) == 0 ||
        !block_holds(blocks->signal, offsets[0], imf_array_bytes(&cphd->signal)) ||
        !block_holds(blocks->vectors, offsets[1],
                     imf_size_mul(cphd->signal.shape[0], cphd->vector_bytes)))
        return imf_cphd_fail_field("Data/Channel", error);
    cphd->signal.offset = blocks->signal.offset + (uint64_t)offsets[0];
    cphd->vectors_offset = blocks->vectors.offset + (uint64_t)offsets[1];
    return IMF_OK;
}

static void read_provenance(const imf_xml *root, imf_provenance *about) {
    const imf_xml *identity = imf_xml_find(root, "CollectionID");
    snprintf(about->collector, sizeof about->collector, "%s",
             imf_xml_text(identity, "CollectorName"));
    snprintf(about->name, sizeof about->name, "%s", imf_xml_text(identity, "CoreName"));
    snprintf(about->mode, sizeof about->mode, "%s", imf_xml_text(identity, "RadarMode/ModeType"));
    snprintf(about->classification, sizeof about->classification, "%s",
             imf_xml_text(identity, "Classification"));
    imf_read_utc(imf_xml_text(root, "Global/Timeline/CollectionStart"), &about->start);
}

static imf_status read_metadata(const imf_xml *root, const char *channel, const layout *blocks,
                                imf_cphd *cphd, imf_error *error) {
    read_provenance(root, &cphd->provenance);
    cphd->models_troposphere = imf_xml_find(root, "Global/TropoParameters");
    IMF_TRY(read_signal_kind(root, cphd, error));
    IMF_TRY(read_fields(root, cphd, error));
    IMF_TRY(read_channel(root, channel, blocks, cphd, error));
    return imf_cphd_read_scene(root, cphd, error);
}

imf_status imf_cphd_read_header(const imf_file *file, const char *channel, imf_cphd *cphd,
                                imf_error *error) {
    *cphd = (imf_cphd){0};
    if (!imf_cphd_recognise(file))
        return IMF_FAIL(error, IMF_ERROR_INPUT, "is not a CPHD file; check its name");
    uint8_t *text;
    layout blocks;
    IMF_TRY(imf_file_load(file, 0, IMF_MIN(file->size, MOST_HEADER), &text, error));
    imf_status status = parse_file_header(file, (char *)text, cphd, &blocks, error);
    free(text);
    IMF_TRY(status);
    if (blocks.xml.size > IMF_XML_MAX_BYTES)
        return IMF_FAIL(error, IMF_ERROR_INPUT,
                        "its XML is larger than the limit of %d MiB; get the file again",
                        IMF_XML_MAX_BYTES >> 20);
    imf_xml *root;
    IMF_TRY(imf_file_load(file, blocks.xml.offset, blocks.xml.size, &text, error));
    status = imf_xml_parse((const char *)text, strlen((const char *)text), &root, error);
    free(text);
    if (status == IMF_OK)
        status = read_metadata(root, channel, &blocks, cphd, error);
    imf_xml_free(root);
    return status;
}

static imf_cphd_vector parse_vector(const imf_cphd *cphd, const uint8_t *raw) {
    imf_cphd_vector vector = {.scale = 1, .signal = 1};
    for (size_t i = 0; i < IMF_CPHD_FIELD_COUNT; i++) {
        const imf_cphd_field *field = &imf_cphd_fields[i];
        if (cphd->field_offsets[i] < 0)
            continue;
        imf_bytes bytes = imf_bytes_over(raw + cphd->field_offsets[i], field->words * WORD, true);
        const bool integer = field->member == offsetof(imf_cphd_vector, signal);
        for (size_t word = 0; word < field->words; word++) {
            const double value =
                integer ? (double)imf_bytes_uint(&bytes, WORD) : imf_bytes_f64(&bytes);
            memcpy((char *)&vector + field->member + word * WORD, &value, WORD);
        }
    }
    return vector;
}

imf_status imf_cphd_read_vectors(const imf_file *file, const imf_cphd *cphd, size_t first,
                                 size_t count, imf_cphd_vector *vectors, imf_error *error) {
    uint8_t *raw;
    IMF_TRY(imf_file_load(file, cphd->vectors_offset + first * cphd->vector_bytes,
                          count * cphd->vector_bytes, &raw, error));
    for (size_t i = 0; i < count; i++)
        vectors[i] = parse_vector(cphd, raw + i * cphd->vector_bytes);
    free(raw);
    return IMF_OK;
}
