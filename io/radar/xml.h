/* An XML document as a tree of elements and their text. An attribute becomes a child, and
 * namespaces are dropped. */
#ifndef IMF_IO_RADAR_XML_H
#define IMF_IO_RADAR_XML_H

#include "base/error.h"
#include "base/types.h"

enum { IMF_XML_MAX_BYTES = 64 << 20, IMF_XML_MAX_DEPTH = 64, IMF_XML_MAX_ELEMENTS = 1 << 20 };

typedef struct imf_xml {
    struct imf_xml *parent, *first_child, *last_child, *next;
    char *text; /* without the white space around it, and cut after 255 bytes; NULL if none */
    char name[];
} imf_xml;

/* Gives the root element. Refuses a document type declaration, and so all entities. */
imf_status imf_xml_parse(const char *text, size_t size, imf_xml **root, imf_error *error);
/* Accepts NULL. */
void imf_xml_free(imf_xml *root);

/* The first element at a path such as "Global/SGN", or NULL. `from` may be NULL. */
const imf_xml *imf_xml_find(const imf_xml *from, const char *path);
/* The next sibling of the same name, or NULL. */
const imf_xml *imf_xml_next(const imf_xml *element);
/* "" if the element is missing. */
const char *imf_xml_text(const imf_xml *from, const char *path);

#endif
