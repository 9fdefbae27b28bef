/* Which XMP properties no longer hold for a developed picture, and which tell a place. */
#include <fnmatch.h>

#include "io/metadata/xmp.h"

/* The lists are of shell patterns, and end with NULL. */
static bool matches(const char *text, const char *const *patterns, int flags) {
    while (*patterns && fnmatch(*patterns, text, flags) != 0)
        patterns++;
    return *patterns != NULL;
}

static const char *const STALE_SCHEMAS[] = {
    /* Other programs' develop settings, which they would apply a second time. */
    "http://ns.adobe.com/camera-raw-*", "http://darktable.sf.net/*", "*rawtherapee.com/*",
    "*bibblelabs.com/*", "*ononesoftware.com/*", "*alienskin.com/*", "*dxo.com/*",
    /* Pointers to other pictures and films in the source file. */
    "http://ns.adobe.com/xmp/note/", "http://ns.adobe.com/hdr-gain-map/*",
    "http://ns.google.com/photos/1.0/container/*", "http://ns.google.com/photos/1.0/image/*",
    "http://ns.google.com/photos/1.0/depthmap/*", "http://ns.google.com/photos/dd/*", NULL};

/* Exempi gives the standard namespaces their usual prefixes, whatever a packet calls them. */
static const char *const STALE_PROPERTIES[] = {"dc:format",
                                               "xmp:Thumbnails",
                                               "xmp:CreatorTool",
                                               "xmpMM:DocumentID",
                                               "xmpMM:InstanceID",
                                               "xmpMM:History",
                                               "xmpMM:DerivedFrom",
                                               "photoshop:ColorMode",
                                               "photoshop:ICCProfile",
                                               "photoshop:History",
                                               "photoshop:SidecarForExtension",
                                               "*:*Digest",
                                               "exif:Pixel?Dimension",
                                               "exif:ColorSpace",
                                               "exif:CFAPattern",
                                               "exif:OECF",
                                               "exif:ComponentsConfiguration",
                                               "exif:CompressedBitsPerPixel",
                                               "exifEX:Gamma",
                                               "tiff:Orientation",
                                               "tiff:ImageWidth",
                                               "tiff:ImageLength",
                                               "tiff:ImageHeight",
                                               "tiff:BitsPerSample",
                                               "tiff:Compression",
                                               "tiff:PhotometricInterpretation",
                                               "tiff:SamplesPerPixel",
                                               "tiff:PlanarConfiguration",
                                               "tiff:YCbCr*",
                                               "tiff:*Resolution*",
                                               "tiff:TransferFunction",
                                               "tiff:WhitePoint",
                                               "tiff:PrimaryChromaticities",
                                               "tiff:ReferenceBlackWhite",
                                               "acdsee:rpp",
                                               "acdsee:dpp",
                                               "digiKam:ImageHistory",
                                               "*:MotionPhoto*",
                                               "*:MicroVideo*",
                                               NULL};

/* In the source's pixels, and so wrong at another scale or with another corner. */
static const char *const OF_SCALE[] = {"exif:FocalPlane*", "*:CalibratedFocalLength", NULL};
static const char *const OF_PIXELS[] = {"exif:SubjectArea", "exif:SubjectLocation",
                                        "*:CalibratedOpticalCenter?", "*:DewarpData", NULL};
/* In fractions of the source's frame, as faces are. */
static const char *const OF_FRAME[] = {"*:Regions", "*:RegionInfo", "*:ImageRegion", NULL};

/* Names without their prefix, at any depth. A height above the take-off point tells no place. */
static const char *const PLACE_WORDS[] = {
    "*gps*",          "*gnss*",       "rtk*",      "*latitude*",
    "*longitude*",    "*longtitude*", "altitude*", "absolute*altitude",
    "*location*",     "city",         "state",     "*province*",
    "*country*",      "worldregion",  "*address*", "*postal*",
    "licensorregion", "ciadr*",       "geo*",      "place*",
    "*coordinates",   "lat",          "lon",       "lng",
    "long",           "alt",          NULL};
static const char *const PLACE_ENDINGS[] = {"*Lat", "*Lon", "*Lng", "*Alt", "*City", NULL};

static bool tells_place(const char *path) {
    const char *colon = strrchr(path, ':'), *name = colon ? colon + 1 : path;
    return strcmp(path, "exif:SubjectLocation") != 0 &&
           (matches(name, PLACE_WORDS, FNM_CASEFOLD) || matches(name, PLACE_ENDINGS, 0));
}

bool imf_xmp_is_carried(const char *schema, const char *path, imf_metadata_choice choice) {
    if (!choice.location && tells_place(path))
        return false;
    if (strpbrk(path, "/[")) /* a part of a property that is carried */
        return true;
    return !matches(schema, STALE_SCHEMAS, 0) && !matches(path, STALE_PROPERTIES, 0) &&
           (choice.same_scale || !matches(path, OF_SCALE, 0)) &&
           (choice.same_frame || !matches(path, OF_FRAME, 0)) &&
           ((choice.same_scale && choice.same_frame) || !matches(path, OF_PIXELS, 0));
}
