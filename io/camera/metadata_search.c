#include "io/camera/metadata_search.h"

#include "io/encode/picture_metadata.h"

enum { MOST_PARTS = 64 }; /* segments, boxes or blocks that are looked at on one level */

typedef struct {
    const imf_file *file;
    const imf_metadata_visitor *visitor;
    bool sound;
} search;

typedef struct {
    uint8_t bytes[48];
} head;

/* Zeros past the file's end. */
static head head_at(const search *s, uint64_t position) {
    head found = {{0}};
    imf_error ignored;
    if (position < s->file->size)
        (void)imf_file_read(s->file, position, found.bytes,
                            IMF_MIN(s->file->size - position, sizeof found.bytes), &ignored);
    return found;
}

static uint64_t big_endian_at(const uint8_t *bytes, size_t width) {
    imf_bytes number = imf_bytes_over(bytes, width, true);
    return imf_bytes_uint(&number, width);
}

static void report_packet(const search *s, uint64_t position, uint64_t size) {
    if (s->visitor->packet)
        s->visitor->packet(s->visitor->owner, position, size);
}

static void visit_linked(const search *s, const imf_tiff_ifd *first, int tag,
                         imf_directory_kind kind) {
    imf_tiff_ifd linked;
    imf_tiff_read_ifd(first->tiff, imf_tiff_offset(imf_tiff_number(first, tag, 0)), &linked);
    s->visitor->directory(s->visitor->owner, kind, &linked);
}

/* `kind` is that of its first directory. Returns where Panasonic's preview is, or 0. */
static uint64_t visit_tiff(search *s, uint64_t base, imf_directory_kind kind) {
    enum { PANASONIC_PREVIEW = 46 };
    imf_tiff tiff;
    imf_tiff_ifd first;
    if (!imf_tiff_begin(&tiff, s->file, base))
        return 0;
    imf_tiff_read_ifd(&tiff, tiff.first, &first);
    const imf_tiff_entry *packet = NULL, *preview = NULL;
    if (kind == IMF_DIRECTORY_MAIN) {
        visit_linked(s, &first, IMF_TAG_EXIF, IMF_DIRECTORY_EXIF);
        visit_linked(s, &first, IMF_TAG_GPS, IMF_DIRECTORY_GPS);
        packet = imf_tiff_find(&first, IMF_TAG_XMP);
        preview = imf_tiff_find(&first, PANASONIC_PREVIEW);
    }
    s->visitor->directory(s->visitor->owner, kind, &first);
    if (packet)
        report_packet(s, packet->position, packet->count);
    s->sound &= tiff.status == IMF_OK;
    return preview ? preview->position : 0;
}

static void visit_jpeg(search *s, uint64_t position) {
    enum { START = 0xD8, APP1 = 0xE1, SCAN = 0xDA };
    static const char exif[] = "Exif\0", xmp[] = IMF_JPEG_XMP_LABEL;
    if (big_endian_at(head_at(s, position).bytes, 2) != (0xFF00 | START))
        return;
    position += 2;
    for (int i = 0; i < MOST_PARTS; i++) {
        const head segment = head_at(s, position);
        const uint64_t length = big_endian_at(segment.bytes + 2, 2);
        if (segment.bytes[0] != 0xFF || segment.bytes[1] == SCAN || length < 2)
            return;
        if (segment.bytes[1] == APP1 && memcmp(segment.bytes + 4, exif, sizeof exif) == 0)
            visit_tiff(s, position + 4 + sizeof exif, IMF_DIRECTORY_MAIN);
        if (segment.bytes[1] == APP1 && memcmp(segment.bytes + 4, xmp, sizeof xmp) == 0 &&
            length > 2 + sizeof xmp)
            report_packet(s, position + 4 + sizeof xmp, length - 2 - sizeof xmp);
        position += 2 + length;
    }
}

/* CR3 is made of ISO boxes. Canon's own, inside `moov`, holds a TIFF for each directory. */
static void visit_boxes(search *s, uint64_t position, uint64_t end, int depth) {
    static const char canon[] = "uuid\x85\xc0\xb6\x87\x82\x0f\x11\xe0";
    static const char xmp[] = "uuid\xbe\x7a\xcf\xcb\x97\xa9\x42\xe8";
    static const char *const directories[] = {"CMT1", "CMT2", "CMT4"}; /* by their kinds */
    enum { BOX_HEAD = 8, UUID_HEAD = 24 };
    for (int i = 0; i < MOST_PARTS && position < end; i++) {
        const head box = head_at(s, position);
        const uint8_t *name = box.bytes + 4;
        const uint64_t short_size = big_endian_at(box.bytes, 4);
        const uint64_t size = short_size == 1 ? big_endian_at(box.bytes + BOX_HEAD, 8) : short_size;
        if (size < BOX_HEAD || size > end - position)
            return;
        if (depth == 0 && memcmp(name, "moov", 4) == 0)
            visit_boxes(s, position + BOX_HEAD, position + size, 1);
        if (depth == 1 && memcmp(name, canon, sizeof canon - 1) == 0)
            visit_boxes(s, position + UUID_HEAD, position + size, 2);
        if (depth == 0 && memcmp(name, xmp, sizeof xmp - 1) == 0 && size > UUID_HEAD)
            report_packet(s, position + UUID_HEAD, size - UUID_HEAD);
        for (size_t kind = 0; depth == 2 && kind < IMF_COUNT(directories); kind++)
            if (memcmp(name, directories[kind], 4) == 0)
                visit_tiff(s, position + BOX_HEAD, (imf_directory_kind)kind);
        position += size;
    }
}

static void visit_minolta(search *s) {
    uint64_t position = 8;
    for (int i = 0; i < MOST_PARTS; i++) {
        const head block = head_at(s, position);
        if (memcmp(block.bytes, "\0TTW", 4) == 0) {
            visit_tiff(s, position + 8, IMF_DIRECTORY_MAIN);
            return;
        }
        position += 8 + big_endian_at(block.bytes + 4, 4);
    }
}

bool imf_metadata_visit(const imf_file *file, const imf_metadata_visitor *visitor) {
    enum { FUJIFILM_PREVIEW = 84 };
    search s = {file, visitor, true};
    const head start = head_at(&s, 0);
    uint64_t preview = 0; /* a JPEG that holds all of the metadata, or what the TIFF lacks */
    if (memcmp(start.bytes, "FUJIFILM", 8) == 0)
        preview = big_endian_at(head_at(&s, FUJIFILM_PREVIEW).bytes, 4);
    else if (memcmp(start.bytes + 4, "ftypcrx", 7) == 0)
        visit_boxes(&s, 0, file->size, 0);
    else if (memcmp(start.bytes, "\0MRM", 4) == 0)
        visit_minolta(&s);
    else
        preview = visit_tiff(&s, 0, IMF_DIRECTORY_MAIN);
    if (preview)
        visit_jpeg(&s, preview);
    return s.sound;
}
