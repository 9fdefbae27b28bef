/* The NITF file around a SICD image: a header, segments of whole rows, and the XML in an extension.
 * Every field of NITF is text of a fixed width. */
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "io/radar/sicd.h"

enum { SEGMENT_HEADER_BYTES = 512, EXTENSION_HEADER_BYTES = 973, MOST_SEGMENT_ROWS = 99999 };
static const uint64_t MOST_SEGMENT_BYTES = 9999999998, MOST_PIXELS = 100000000000;

typedef struct {
    const imf_sicd *sicd;
    const imf_sicd_writer *writer;
    size_t rows, segments;
    double corners[4][2], now;
    imf_xml_document xml, header; /* the latter serves as a buffer for each header in turn */
} file_plan;

static size_t rows_of(const file_plan *plan, size_t segment) {
    return IMF_MIN(plan->writer->segment_rows, plan->rows - segment * plan->writer->segment_rows);
}

/* A row's first pixel, or with the count of rows the end of the last. */
static uint64_t offset_of(const imf_sicd_writer *writer, size_t segment, size_t row) {
    return writer->header_bytes + (segment + 1) * SEGMENT_HEADER_BYTES +
           (uint64_t)row * writer->columns * sizeof(imf_complex);
}

static void add_field(imf_xml_document *header, const char *text, size_t width) {
    for (size_t i = 0; i < width; i++, text += *text != 0)
        imf_xml_add(header, "%c", *text >= ' ' && *text <= '~' ? *text : ' ');
}

/* A marking that is not known to be a level's is still in the XML. */
static void add_security(imf_xml_document *header, const imf_sicd *sicd) {
    const char level = sicd->provenance.classification[0];
    imf_xml_add(header, "%-167c", level && strchr("TSCR", level) ? level : 'U');
}

static int complexity_level(const file_plan *plan, uint64_t size) {
    const size_t side = IMF_MAX(plan->rows, plan->writer->columns);
    if (side <= 2048 && size < 50 << 20)
        return 3;
    if (side <= 8192 && size < 1 << 30)
        return 5;
    return side <= 65536 && size < (uint64_t)2 << 30 ? 6 : size < (uint64_t)10 << 30 ? 7 : 9;
}

static void make_file_header(file_plan *plan, uint64_t size) {
    imf_xml_document *header = &plan->header;
    imf_xml_add(header, "NITF02.10%02dBF01%-10s%sSICD: ", complexity_level(plan, size), "imform",
                imf_write_utc(plan->now, false).text);
    add_field(header, plan->sicd->provenance.name, 74);
    add_security(header, plan->sicd);
    imf_xml_add(header, "00000000000");
    memset(header->text + header->length, 0, 3); /* the background's colour */
    header->length += 3;
    imf_xml_add(header, "%42s%012" PRIu64 "%06zu%03zu", "", size, plan->writer->header_bytes,
                plan->segments);
    for (size_t segment = 0; segment < plan->segments; segment++)
        imf_xml_add(header, "%06d%010zu", SEGMENT_HEADER_BYTES,
                    rows_of(plan, segment) * plan->writer->columns * sizeof(imf_complex));
    imf_xml_add(header, "000000000001%04d%09zu0000000000000", EXTENSION_HEADER_BYTES,
                plan->xml.length);
}

static imf_vector on_ellipsoid(const double corner[2]) {
    return imf_earth_from_geodetic((imf_geodetic){corner[0] * IMF_DEGREE, corner[1] * IMF_DEGREE});
}

/* A segment's corners lie on the straight lines between the image's. */
static void add_segment_corner(file_plan *plan, size_t row, bool last_column) {
    const imf_vector first = on_ellipsoid(plan->corners[last_column]);
    const imf_vector last = on_ellipsoid(plan->corners[3 - last_column]);
    const double share = (double)IMF_MIN(row, plan->rows - 1) / (double)IMF_MAX(plan->rows - 1, 1);
    const imf_geodetic place =
        imf_geodetic_from_earth(imf_moved(first, imf_minus(last, first), share));
    for (int i = 0; i < 2; i++) {
        const double angle = i ? place.longitude : place.latitude;
        const long seconds = lround(fabs(angle) / IMF_DEGREE * 3600);
        imf_xml_add(&plan->header, "%0*ld%02ld%02ld%c", 2 + i, seconds / 3600, seconds / 60 % 60,
                    seconds % 60, (i ? "EW" : "NS")[angle < 0]);
    }
}

static void make_segment_header(file_plan *plan, size_t segment) {
    imf_xml_document *header = &plan->header;
    const imf_provenance *about = &plan->sicd->provenance;
    const size_t rows = rows_of(plan, segment), columns = plan->writer->columns;
    const size_t first = segment * plan->writer->segment_rows, most_block_side = 8192;
    imf_xml_add(header, "IMSICD%03zu   %s%17s", plan->segments > 1 ? segment + 1 : 0,
                imf_write_utc(about->start, false).text, "");
    add_field(header, about->name, 80);
    add_security(header, plan->sicd);
    imf_xml_add(header, "0");
    add_field(header, about->collector, 42);
    imf_xml_add(header, "%08zu%08zuR  NODISPLYSAR     32RG", rows, columns);
    for (int corner = 0; corner < 4; corner++)
        add_segment_corner(plan, corner < 2 ? first : first + rows, corner == 1 || corner == 2);
    imf_xml_add(header, "0NC2  I     N   0  Q     N   00P00010001%04zu%04zu32%03zu%03zu%05zu00000",
                columns > most_block_side ? 0 : columns, rows > most_block_side ? 0 : rows,
                segment + 1, segment, segment > 0 ? plan->writer->segment_rows : 0);
    imf_xml_add(header, "1.0 0000000000");
}

static void make_extension_header(file_plan *plan) {
    imf_xml_document *header = &plan->header;
    imf_xml_add(header, "DE%-25s01", "XML_DATA_CONTENT");
    add_security(header, plan->sicd);
    imf_xml_add(header, "077399999%-8s%sZ%40s%-60s%-10s2021-11-30T00:00:00Z%-120s", "XML",
                imf_write_utc(plan->now, true).text, "",
                "SICD Volume 1 Design & Implementation Description Document", "1.3.0",
                "urn:SICD:1.3.0");
    for (int i = 0; i < 10; i++) { /* the first corner comes again at the end */
        const double degrees = plan->corners[i / 2 % 4][i % 2];
        const long long units = llround(fabs(degrees) * 1e8);
        imf_xml_add(header, "%c%0*lld.%08lld", degrees < 0 ? '-' : '+', 2 + i % 2,
                    units / 100000000, units % 100000000);
    }
    imf_xml_add(header, "%365s", "");
}

static imf_status flush_header(file_plan *plan, imf_writer *file, uint64_t offset,
                               imf_error *error) {
    const size_t length = plan->header.length;
    plan->header.length = 0;
    return imf_writer_write_at(file, offset, plan->header.text, length, error);
}

imf_status imf_sicd_write_headers(imf_sicd_writer *writer, const imf_sicd *sicd, imf_error *error) {
    const size_t rows = sicd->axes[0].count;
    file_plan *plan = &(file_plan){sicd, writer, rows, IMF_DIV_UP(rows, writer->segment_rows),
                                   .now = (double)time(NULL)};
    imf_sicd_corners(sicd, plan->corners);
    imf_sicd_describe(sicd, &plan->xml);
    const uint64_t end = offset_of(writer, plan->segments - 1, rows);
    imf_writer *file = &writer->file.file;
    make_file_header(plan, writer->size);
    IMF_TRY(flush_header(plan, file, 0, error));
    for (size_t segment = 0; segment < plan->segments; segment++) {
        make_segment_header(plan, segment);
        const uint64_t pixels = offset_of(writer, segment, segment * writer->segment_rows);
        IMF_TRY(flush_header(plan, file, pixels - SEGMENT_HEADER_BYTES, error));
    }
    make_extension_header(plan);
    IMF_TRY(flush_header(plan, file, end, error));
    return imf_writer_write_at(file, end + EXTENSION_HEADER_BYTES, plan->xml.text, plan->xml.length,
                               error);
}

imf_status imf_sicd_lay_out(imf_sicd_writer *writer, const imf_sicd *sicd, imf_error *error) {
    const size_t rows = sicd->axes[0].count, columns = sicd->axes[1].count;
    const size_t row_bytes = columns * sizeof(imf_complex);
    *writer = (imf_sicd_writer){.columns = columns, .segment_rows = rows};
    if (IMF_MAX(rows, columns) > IMF_SICD_MOST_PIXELS_A_SIDE || rows * columns > MOST_PIXELS)
        return IMF_FAIL(error, IMF_ERROR_USAGE,
                        "%zu x %zu pixels pass SICD's limit of 10^6 a side and 10^11 in all; form "
                        "the scene in parts",
                        rows, columns);
    if (rows * row_bytes > MOST_SEGMENT_BYTES)
        writer->segment_rows = IMF_MIN(MOST_SEGMENT_BYTES / row_bytes, (size_t)MOST_SEGMENT_ROWS);
    const size_t segments = IMF_DIV_UP(rows, writer->segment_rows);
    imf_xml_document xml = {.length = 0};
    imf_sicd_describe(sicd, &xml);
    writer->header_bytes = 401 + 16 * segments;
    writer->size = offset_of(writer, segments - 1, rows) + EXTENSION_HEADER_BYTES + xml.length;
    return IMF_OK;
}

imf_status imf_sicd_write(imf_sicd_writer *writer, size_t row, size_t column, imf_complex *pixels,
                          size_t count, imf_error *error) {
    char *bytes = (char *)pixels;
    for (size_t i = 0; __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__ && i < 2 * count; i++) {
        uint32_t bits;
        memcpy(&bits, bytes + i * sizeof bits, sizeof bits);
        bits = __builtin_bswap32(bits);
        memcpy(bytes + i * sizeof bits, &bits, sizeof bits);
    }
    const size_t size = count * sizeof *pixels;
    const uint64_t offset =
        offset_of(writer, row / writer->segment_rows, row) + column * sizeof *pixels;
    return imf_bulk_write_rows(&writer->file, offset, (imf_file_rows){bytes, 0, size, 1, size},
                               error);
}
