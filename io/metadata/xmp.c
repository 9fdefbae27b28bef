/* Exempi parses and writes the packets. It is loaded only for a source that has XMP. */
#include "io/metadata/xmp.h"

#include <exempi/xmp.h>
#include <expat.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/shared_library.h"

// clang-format off
#define EXEMPI_FUNCTIONS(X) \
    X(xmp_init) X(xmp_new) X(xmp_new_empty) X(xmp_free) \
    X(xmp_serialize_and_format) X(xmp_has_property) X(xmp_set_property) X(xmp_delete_property) \
    X(xmp_string_new) X(xmp_string_free) X(xmp_string_cstr) X(xmp_string_len) \
    X(xmp_iterator_new) X(xmp_iterator_next) X(xmp_iterator_skip) X(xmp_iterator_free)
// clang-format on
IMF_SHARED_LIBRARY(exempi, IMF_EXEMPI_SONAME, EXEMPI_FUNCTIONS)

enum { DEEPEST_ELEMENT = 64, MOST_DROPPED_PROPERTIES = 16 };

static bool exempi_started;

static void start_exempi(void) {
    exempi_started = load_exempi() && exempi.xmp_init();
}

static bool has_exempi(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_exempi);
    return exempi_started;
}

/* ---- Walking a tree ---- */

typedef struct {
    XmpIteratorPtr iterator;
    XmpStringPtr schema_text, path_text, value_text;
    const char *schema, *path, *value; /* of the current node; a schema's own has no path */
    uint32_t form;
} walk;

static walk walk_over(XmpPtr tree) {
    return (walk){exempi.xmp_iterator_new(tree, NULL, NULL, XMP_ITER_PROPERTIES),
                  exempi.xmp_string_new(), exempi.xmp_string_new(), exempi.xmp_string_new()};
}

/* Parents come before their parts. It frees the walk when it returns false. */
static bool walk_on(walk *at) {
    if (at->iterator && exempi.xmp_iterator_next(at->iterator, at->schema_text, at->path_text,
                                                 at->value_text, &at->form)) {
        at->schema = exempi.xmp_string_cstr(at->schema_text);
        at->path = exempi.xmp_string_cstr(at->path_text);
        at->value = exempi.xmp_string_cstr(at->value_text);
        return true;
    }
    if (at->iterator)
        exempi.xmp_iterator_free(at->iterator);
    exempi.xmp_string_free(at->schema_text);
    exempi.xmp_string_free(at->path_text);
    exempi.xmp_string_free(at->value_text);
    return false;
}

static bool is_top_level(const walk *at) {
    return at->path[0] && !strpbrk(at->path, "/[");
}

/* ---- Merging ---- */

typedef struct {
    imf_metadata_choice choice;
    const imf_warnings *warnings;
    XmpPtr tree;  /* NULL until there is a packet */
    size_t count; /* of the properties in it */
} merging;

/* A property that an earlier packet has given stays whole. */
static void merge_tree(merging *self, XmpPtr source) {
    char schema[256] = ""; /* Exempi gives a field's own namespace, but wants its property's. */
    for (walk at = walk_over(source); walk_on(&at);) {
        if (!at.path[0]) {
            snprintf(schema, sizeof schema, "%s", at.schema);
            continue;
        }
        const bool top = is_top_level(&at);
        if (!imf_xmp_is_carried(schema, at.path, self->choice) ||
            (top && exempi.xmp_has_property(self->tree, schema, at.path))) {
            exempi.xmp_iterator_skip(at.iterator, XMP_ITER_SKIPSUBTREE);
            continue;
        }
        const uint32_t form = at.form & (XMP_PROP_COMPOSITE_MASK | XMP_PROP_VALUE_IS_URI);
        const char *value = XMP_IS_PROP_SIMPLE(form) ? at.value : "";
        self->count += exempi.xmp_set_property(self->tree, schema, at.path, value, form) && top;
    }
}

static void enter_element(void *parser, const XML_Char *name, const XML_Char **attributes) {
    (void)name, (void)attributes;
    if (++*(int *)XML_GetUserData((XML_Parser)parser) > DEEPEST_ELEMENT)
        XML_StopParser(parser, XML_FALSE);
}

static void leave_element(void *parser, const XML_Char *name) {
    (void)name;
    --*(int *)XML_GetUserData((XML_Parser)parser);
}

/* Exempi recurses as deep as the elements go. It forgives Latin-1 among UTF-8, and so does this,
 * by reading any bytes as that; a mark at the start still chooses UTF-8 or UTF-16. */
static bool is_shallow_xml(const char *text, size_t size) {
    XML_Parser parser = XML_ParserCreate((uint8_t)text[0] < 0x80 ? "ISO-8859-1" : NULL);
    if (!parser)
        return false;
    int depth = 0;
    XML_SetUserData(parser, &depth);
    XML_UseParserAsHandlerArg(parser);
    XML_SetElementHandler(parser, enter_element, leave_element);
    const bool sound = XML_Parse(parser, text, (int)size, XML_TRUE) == XML_STATUS_OK;
    XML_ParserFree(parser);
    return sound;
}

/* `text` has a zero after it. `name` follows "its". */
static void merge_packet(merging *self, const char *text, size_t size, const char *name) {
    const bool utf16 =
        size > 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0);
    if (!utf16) /* cameras fill the room after a packet with zeros */
        size = strlen(text);
    if (strspn(text, " \t\r\n") == size)
        return;
    if (!has_exempi()) {
        imf_warn(self->warnings,
                 "its %s is not copied, since " IMF_EXEMPI_SONAME
                 " cannot be loaded; install Exempi",
                 name);
        return;
    }
    if (!self->tree)
        self->tree = exempi.xmp_new_empty();
    XmpPtr source = is_shallow_xml(text, size) ? exempi.xmp_new(text, size) : NULL;
    if (!source) {
        imf_warn(self->warnings, "its %s is damaged, and is not copied into the picture", name);
        return;
    }
    merge_tree(self, source);
    exempi.xmp_free(source);
}

static imf_status load_sidecar(const char *path, uint8_t **text, size_t *size, imf_error *error) {
    imf_file file;
    IMF_TRY(imf_file_open(&file, path, error));
    *size = file.size;
    const imf_status status =
        file.size > IMF_XMP_MOST_BYTES
            ? IMF_FAIL(error, IMF_ERROR_INPUT, "is over the limit of %d bytes", IMF_XMP_MOST_BYTES)
            : imf_file_load(&file, 0, file.size, text, error);
    imf_file_close(&file);
    return status;
}

/* That named by the first `length` bytes of the source's path, if there is one. */
static imf_status merge_sidecar(merging *self, const char *source, size_t length,
                                imf_error *error) {
    char path[PATH_MAX + 8], name[sizeof path + 8];
    snprintf(path, sizeof path, "%.*s.xmp", (int)length, source);
    if (access(path, F_OK) != 0)
        snprintf(path, sizeof path, "%.*s.XMP", (int)length, source);
    if (access(path, F_OK) != 0)
        return IMF_OK;
    snprintf(name, sizeof name, "sidecar %s", path);
    uint8_t *text = NULL;
    size_t size = 0;
    const imf_status status = load_sidecar(path, &text, &size, error);
    if (status == IMF_OK)
        merge_packet(self, (const char *)text, size, name);
    else if (status != IMF_ERROR_MEMORY)
        imf_warn(self->warnings, "its %s is not copied into the picture: %s", name, error->message);
    free(text);
    return status == IMF_ERROR_MEMORY ? status : IMF_OK;
}

/* darktable and digiKam write photo.nef.xmp, and Adobe's programs photo.xmp. */
static imf_status merge_sidecars(merging *self, const char *path, imf_error *error) {
    const char *dot = strrchr(path, '.');
    IMF_TRY(merge_sidecar(self, path, strlen(path), error));
    return dot && !strchr(dot, '/') ? merge_sidecar(self, path, (size_t)(dot - path), error)
                                    : IMF_OK;
}

/* ---- Writing ---- */

typedef struct {
    char schema[256], path[256];
    size_t bytes;
} property;

static void drop_largest_property(const merging *self) {
    property largest = {0}, current = {0};
    for (walk at = walk_over(self->tree); walk_on(&at);) {
        if (is_top_level(&at)) {
            snprintf(current.schema, sizeof current.schema, "%s", at.schema);
            snprintf(current.path, sizeof current.path, "%s", at.path);
            current.bytes = 0;
        }
        current.bytes += strlen(at.path) + strlen(at.value);
        if (current.bytes > largest.bytes)
            largest = current;
    }
    exempi.xmp_delete_property(self->tree, largest.schema, largest.path);
    imf_warn(
        self->warnings,
        "its XMP is over the %zu bytes that this format holds, so the picture lacks %s; PNG and "
        "TIFF hold more",
        self->choice.most_xmp_bytes, largest.path);
}

static imf_status write_packet(const merging *self, char **packet, imf_error *error) {
    const uint32_t form = XMP_SERIAL_USECOMPACTFORMAT;
    XmpStringPtr text = exempi.xmp_string_new();
    bool fits = false;
    for (int dropped = 0; exempi.xmp_serialize_and_format(self->tree, text, form, 1, "\n", " ", 0);
         dropped++) {
        fits = exempi.xmp_string_len(text) <= self->choice.most_xmp_bytes;
        if (fits || dropped == MOST_DROPPED_PROPERTIES)
            break;
        drop_largest_property(self);
    }
    if (fits)
        *packet = strdup(exempi.xmp_string_cstr(text));
    else
        imf_warn(self->warnings, "its XMP is too large, and is not copied into the picture");
    exempi.xmp_string_free(text);
    return fits && !*packet ? IMF_FAIL_MEMORY(error) : IMF_OK;
}

imf_status imf_xmp_build(const imf_metadata *metadata, imf_metadata_choice choice,
                         const imf_warnings *warnings, char **packet, imf_error *error) {
    merging self = {choice, warnings};
    *packet = NULL;
    imf_status status = metadata->path ? merge_sidecars(&self, metadata->path, error) : IMF_OK;
    if (status == IMF_OK && metadata->packet)
        merge_packet(&self, (const char *)metadata->packet, metadata->packet_size, "XMP");
    if (status == IMF_OK && self.count > 0)
        status = write_packet(&self, packet, error);
    if (self.tree)
        exempi.xmp_free(self.tree);
    return status;
}
