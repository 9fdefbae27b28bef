/* A picture's XMP, from that of its source and of the source's sidecars. */
#ifndef IMF_IO_METADATA_XMP_H
#define IMF_IO_METADATA_XMP_H

#include "io/metadata/metadata.h"

/* Gives a packet that the caller frees, or NULL if there is nothing to say. */
imf_status imf_xmp_build(const imf_metadata *metadata, imf_metadata_choice choice,
                         const imf_warnings *warnings, char **packet, imf_error *error);

/* Whether a property goes into the picture. `path` is Exempi's, such as
 * "Iptc4xmpExt:LocationShown[1]/Iptc4xmpExt:City", and `schema` the namespace of its first step. */
bool imf_xmp_is_carried(const char *schema, const char *path, imf_metadata_choice choice);

#endif
