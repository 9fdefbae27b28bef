#include "io/radar/xml.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    XML_Parser parser;
    imf_xml *root, *open;
    size_t depth, count;
    char text[256];
    size_t length;
    const char *refusal;
    bool out_of_memory;
} builder;

static void stop(builder *b, const char *refusal) {
    b->refusal = refusal;
    b->out_of_memory = !refusal;
    XML_StopParser(b->parser, XML_FALSE);
}

static void open_element(builder *b, const char *name) {
    if (b->refusal || b->out_of_memory)
        return;
    if (++b->depth > IMF_XML_MAX_DEPTH || ++b->count > IMF_XML_MAX_ELEMENTS) {
        stop(b, "its elements are too many or too deeply nested");
        return;
    }
    const char *colon = strrchr(name, ':');
    name = colon ? colon + 1 : name;
    imf_xml *element = calloc(1, sizeof *element + strlen(name) + 1);
    if (!element) {
        stop(b, NULL);
        return;
    }
    memcpy(element->name, name, strlen(name) + 1);
    element->parent = b->open;
    if (b->open) {
        *(b->open->last_child ? &b->open->last_child->next : &b->open->first_child) = element;
        b->open->last_child = element;
    } else {
        b->root = element;
    }
    b->open = element;
    b->length = 0;
}

static void add_text(void *user, const XML_Char *text, int length) {
    builder *b = user;
    for (int i = 0; i < length && b->length + 1 < sizeof b->text; i++)
        if (b->length > 0 || (unsigned char)text[i] > ' ')
            b->text[b->length++] = text[i];
}

static void end_element(void *user, const XML_Char *name) {
    builder *b = user;
    (void)name;
    if (b->refusal || b->out_of_memory)
        return;
    while (b->length > 0 && (unsigned char)b->text[b->length - 1] <= ' ')
        b->length--;
    b->open->text = b->length > 0 ? strndup(b->text, b->length) : NULL;
    if (b->length > 0 && !b->open->text)
        stop(b, NULL);
    b->open = b->open->parent;
    b->depth--;
    b->length = 0;
}

static void begin_element(void *user, const XML_Char *name, const XML_Char **attributes) {
    open_element(user, name);
    for (; *attributes; attributes += 2) {
        open_element(user, attributes[0]);
        add_text(user, attributes[1], (int)strlen(attributes[1]));
        end_element(user, attributes[0]);
    }
}

static void refuse_document_type(void *user, const XML_Char *name, const XML_Char *system_id,
                                 const XML_Char *public_id, int has_subset) {
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    stop(user, "it declares a document type");
}

imf_status imf_xml_parse(const char *text, size_t size, imf_xml **root, imf_error *error) {
    *root = NULL;
    builder b = {.parser = XML_ParserCreate(NULL)};
    if (!b.parser)
        return IMF_FAIL_MEMORY(error);
    XML_SetUserData(b.parser, &b);
    XML_SetElementHandler(b.parser, begin_element, end_element);
    XML_SetCharacterDataHandler(b.parser, add_text);
    XML_SetStartDoctypeDeclHandler(b.parser, refuse_document_type);
    const bool parsed =
        XML_Parse(b.parser, text, (int)IMF_MIN(size, IMF_XML_MAX_BYTES), XML_TRUE) == XML_STATUS_OK;
    const enum XML_Error cause = XML_GetErrorCode(b.parser);
    XML_ParserFree(b.parser);
    if (parsed) {
        *root = b.root;
        return IMF_OK;
    }
    imf_xml_free(b.root);
    if (b.out_of_memory || cause == XML_ERROR_NO_MEMORY)
        return IMF_FAIL_MEMORY(error);
    return IMF_FAIL(error, IMF_ERROR_INPUT, "its XML cannot be read (%s); get the file again",
                    b.refusal ? b.refusal : XML_ErrorString(cause));
}

void imf_xml_free(imf_xml *root) {
    while (root) {
        imf_xml *next = root->next;
        imf_xml_free(root->first_child);
        free(root->text);
        free(root);
        root = next;
    }
}

static const imf_xml *first_named(const imf_xml *element, const char *name, size_t length) {
    while (element && (strncmp(element->name, name, length) != 0 || element->name[length]))
        element = element->next;
    return element;
}

const imf_xml *imf_xml_find(const imf_xml *from, const char *path) {
    while (from && *path) {
        const size_t length = strcspn(path, "/");
        from = first_named(from->first_child, path, length);
        path += length + (path[length] == '/');
    }
    return from;
}

const imf_xml *imf_xml_next(const imf_xml *element) {
    return first_named(element->next, element->name, strlen(element->name));
}

const char *imf_xml_text(const imf_xml *from, const char *path) {
    const imf_xml *element = imf_xml_find(from, path);
    return element && element->text ? element->text : "";
}
