/* libexif tells which tags are standard, and converts their values. Its own reader and writer are
 * for the block in a JPEG: they take no raw file, and cannot place directories in a TIFF. */
#include "io/metadata/metadata.h"

#include <libexif/exif-tag.h>
#include <libexif/exif-utils.h>
#include <stdlib.h>

#include "io/camera/metadata_search.h"
#include "io/metadata/xmp.h"

static bool is_among(int tag, const uint16_t *tags, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tags[i] == tag)
            return true;
    return false;
}

/* The others in a main directory describe the stored samples or a preview. */
static bool is_carried_main_tag(int tag) {
    enum { RATING = 18246, RATING_PERCENT = 18249 };
    static const uint16_t tags[] = {EXIF_TAG_IMAGE_DESCRIPTION,
                                    EXIF_TAG_MAKE,
                                    EXIF_TAG_MODEL,
                                    EXIF_TAG_DATE_TIME,
                                    EXIF_TAG_ARTIST,
                                    EXIF_TAG_COPYRIGHT,
                                    RATING,
                                    RATING_PERCENT};
    return is_among(tag, tags, IMF_COUNT(tags)) ||
           (tag >= EXIF_TAG_XP_TITLE && tag <= EXIF_TAG_XP_SUBJECT);
}

static bool is_carried_exif_tag(int tag) {
    /* These are about the file's own pixels, or hold places in the file. */
    static const uint16_t stale[] = {EXIF_TAG_EXIF_VERSION,
                                     EXIF_TAG_FLASH_PIX_VERSION,
                                     EXIF_TAG_COMPONENTS_CONFIGURATION,
                                     EXIF_TAG_COMPRESSED_BITS_PER_PIXEL,
                                     EXIF_TAG_COLOR_SPACE,
                                     EXIF_TAG_GAMMA,
                                     EXIF_TAG_PIXEL_X_DIMENSION,
                                     EXIF_TAG_PIXEL_Y_DIMENSION,
                                     EXIF_TAG_NEW_CFA_PATTERN,
                                     EXIF_TAG_OECF,
                                     EXIF_TAG_MAKER_NOTE,
                                     EXIF_TAG_INTEROPERABILITY_IFD_POINTER,
                                     EXIF_TAG_EXIF_IFD_POINTER,
                                     EXIF_TAG_GPS_INFO_IFD_POINTER,
                                     EXIF_TAG_PADDING};
    /* libexif 0.6.24 lacks EXIF 2.31's surroundings, from Temperature on, and EXIF 3.0's texts. */
    const bool newer = (tag >= 0x9400 && tag <= 0x9405) || (tag >= 0xA436 && tag <= 0xA43C);
    const ExifSupportLevel level =
        exif_tag_get_support_level_in_ifd(tag, EXIF_IFD_EXIF, EXIF_DATA_TYPE_COMPRESSED);
    const bool standard =
        level == EXIF_SUPPORT_LEVEL_MANDATORY || level == EXIF_SUPPORT_LEVEL_OPTIONAL;
    return (standard || newer || tag == EXIF_TAG_TIME_ZONE_OFFSET) &&
           !is_among(tag, stale, IMF_COUNT(stale));
}

/* TIFF/EP and DNG have numbers of their own for some of EXIF's fields. */
static int exif_tag_for(int tag) {
    static const uint16_t pairs[][2] = {{37390, EXIF_TAG_FOCAL_PLANE_X_RESOLUTION},
                                        {37391, EXIF_TAG_FOCAL_PLANE_Y_RESOLUTION},
                                        {37392, EXIF_TAG_FOCAL_PLANE_RESOLUTION_UNIT},
                                        {37397, EXIF_TAG_EXPOSURE_INDEX},
                                        {37399, EXIF_TAG_SENSING_METHOD},
                                        {50735, EXIF_TAG_BODY_SERIAL_NUMBER},
                                        {50736, EXIF_TAG_LENS_SPECIFICATION}};
    for (size_t i = 0; i < IMF_COUNT(pairs); i++)
        if (pairs[i][0] == tag)
            return pairs[i][1];
    return tag;
}

/* Ends a text after its last sign, and returns its count; 0 if it says nothing of the capture. */
static size_t trim_text(char *text, size_t length) {
    while (length > 0 && (text[length - 1] == 0 || text[length - 1] == ' '))
        length--;
    text[length] = 0;
    /* tifffile and ImageJ describe a file's arrays so, and would look for those in the picture. */
    const bool layout = strncmp(text, "{\"shape\"", 8) == 0 || strncmp(text, "ImageJ=", 7) == 0;
    return text[0] == 0 || layout ? 0 : length + 1;
}

static void convert_values(const imf_tiff_tag *tag, uint8_t *values, size_t size, bool big_endian) {
    enum { PREFIX = 8 }; /* names the character set of a comment */
    if (!big_endian)
        return;
    const ExifByteOrder from = EXIF_BYTE_ORDER_MOTOROLA, to = EXIF_BYTE_ORDER_INTEL;
    if (tag->type == IMF_TAG_UNDEFINED && size > PREFIX && memcmp(values, "UNICODE", PREFIX) == 0)
        exif_array_set_byte_order(EXIF_FORMAT_SHORT, values + PREFIX, (size - PREFIX) / 2, from,
                                  to);
    else if ((int)tag->type == EXIF_FORMAT_FLOAT) /* which libexif leaves alone */
        exif_array_set_byte_order(EXIF_FORMAT_LONG, values, tag->count, from, to);
    else if (tag->type != IMF_TAG_DOUBLE)
        exif_array_set_byte_order((ExifFormat)tag->type, values, tag->count, from, to);
    for (size_t at = 0; tag->type == IMF_TAG_DOUBLE && at < size; at += sizeof(uint64_t))
        *(uint64_t *)(values + at) = __builtin_bswap64(*(uint64_t *)(values + at));
}

static void copy_tag(imf_metadata *self, imf_tiff *tiff, const imf_tiff_entry *entry, uint16_t id,
                     imf_tiff_directory *target) {
    const size_t size = (size_t)exif_format_get_size(entry->type) * entry->count;
    if (size == 0 || imf_directory_find(target, id))
        return;
    /* One vast tag must leave room for those that follow it. */
    const size_t room = sizeof self->values - self->used;
    if (size + 8 > room - (size > 256 ? IMF_MIN(room, 4096) : 0)) {
        self->dropped_tag = entry->tag;
        return;
    }
    uint8_t *values = self->values + self->used;
    imf_tiff_tag tag = {id, entry->type, entry->count, values};
    imf_error ignored;
    if (imf_file_read(tiff->file, entry->position, values, size, &ignored) != IMF_OK) {
        self->damaged = true;
        return;
    }
    convert_values(&tag, values, size, tiff->big_endian);
    if (tag.type == IMF_TAG_ASCII)
        tag.count = trim_text((char *)values, size);
    if (tag.count == 0)
        return;
    imf_directory_add(target, tag);
    self->used += IMF_ROUND_UP(size + 1, 8);
}

typedef struct {
    imf_metadata *metadata;
    const imf_file *file;
    bool out_of_memory;
} reading;

static void take_directory(void *owner, imf_directory_kind kind, const imf_tiff_ifd *directory) {
    imf_metadata *self = ((reading *)owner)->metadata;
    for (int i = 0; i < directory->count; i++) {
        const imf_tiff_entry *entry = &directory->entries[i];
        const int id = exif_tag_for(entry->tag);
        if (kind == IMF_DIRECTORY_GPS) {
            if (exif_tag_get_name_in_ifd(id, EXIF_IFD_GPS) &&
                id <= EXIF_TAG_GPS_H_POSITIONING_ERROR)
                copy_tag(self, directory->tiff, entry, id, &self->tags.gps);
        } else if (is_carried_main_tag(id)) {
            copy_tag(self, directory->tiff, entry, id, &self->tags.main);
        } else if (is_carried_exif_tag(id)) { /* TIFF/EP keeps these in the main directory */
            copy_tag(self, directory->tiff, entry, id, &self->tags.exif);
        }
    }
}

static void take_packet(void *owner, uint64_t position, uint64_t size) {
    reading *state = owner;
    imf_metadata *self = state->metadata;
    imf_error ignored;
    if (self->packet)
        return;
    const imf_status status = size > IMF_XMP_MOST_BYTES ? IMF_ERROR_INPUT
                                                        : imf_file_load(state->file, position, size,
                                                                        &self->packet, &ignored);
    self->packet_size = size;
    self->damaged |= status != IMF_OK;
    state->out_of_memory |= status == IMF_ERROR_MEMORY;
}

imf_status imf_metadata_read(imf_metadata **metadata, const imf_file *file, const char *path,
                             imf_error *error) {
    imf_metadata *self = *metadata = malloc(sizeof *self);
    if (!self)
        return IMF_FAIL_MEMORY(error);
    memset(self, 0, offsetof(imf_metadata, values));
    self->path = path ? strdup(path) : NULL;
    reading state = {self, file, path && !self->path};
    if (!imf_metadata_visit(file, &(imf_metadata_visitor){take_directory, take_packet, &state}))
        self->damaged = true;
    if (self->tags.gps.count == 1) /* only its version, as from a camera without a receiver */
        imf_directory_remove(&self->tags.gps, EXIF_TAG_GPS_VERSION_ID);
    return state.out_of_memory ? IMF_FAIL_MEMORY(error) : IMF_OK;
}

void imf_metadata_free(imf_metadata *metadata) {
    if (!metadata)
        return;
    free(metadata->packet);
    free(metadata->path);
    free(metadata);
}

imf_status imf_metadata_choose(const imf_metadata *metadata, imf_metadata_choice choice,
                               const imf_warnings *warnings, imf_picture_metadata *chosen,
                               imf_error *error) {
    *chosen = (imf_picture_metadata){metadata->tags};
    imf_tiff_directory *exif = &chosen->tags.exif;
    if (!choice.location)
        chosen->tags.gps.count = 0;
    for (int id = EXIF_TAG_FOCAL_PLANE_X_RESOLUTION;
         !choice.same_scale && id <= EXIF_TAG_FOCAL_PLANE_RESOLUTION_UNIT; id++)
        imf_directory_remove(exif, id);
    if (!choice.same_scale || !choice.same_frame) {
        imf_directory_remove(exif, EXIF_TAG_SUBJECT_AREA);
        imf_directory_remove(exif, EXIF_TAG_SUBJECT_LOCATION);
    }
    if (metadata->damaged)
        imf_warn(warnings,
                 "some of its EXIF or XMP is damaged or too large, and the picture lacks that");
    if (metadata->dropped_tag)
        imf_warn(warnings, "its EXIF has over %d bytes, so the picture lacks tag number %d",
                 IMF_EXIF_MOST_BYTES, metadata->dropped_tag);
    return imf_xmp_build(metadata, choice, warnings, &chosen->xmp, error);
}
