# Finds the libraries, and names the Debian packages of all that are missing in one message.
find_package(Threads REQUIRED)
find_package(OpenMP COMPONENTS C)
find_package(PkgConfig)

set(missing)
if(NOT OpenMP_C_FOUND)
  list(APPEND missing libomp-dev) # gcc comes with its own
endif()
if(NOT PKG_CONFIG_FOUND)
  list(APPEND missing pkg-config)
endif()

# Makes PkgConfig::<name>. Each module is looked up alone: in a joint search, one's folder could
# supply another's library, of a different version than its headers.
macro(imform_find name module package)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${name} IMPORTED_TARGET ${module})
    if(NOT ${name}_FOUND)
      list(APPEND missing ${package})
    endif()
  endif()
endmacro()

imform_find(EXPAT expat libexpat1-dev)
imform_find(ISAL libisal libisal-dev)
imform_find(JANSSON jansson libjansson-dev)
imform_find(JPEG libjpeg libjpeg-dev)
imform_find(LCMS lcms2 liblcms2-dev)
imform_find(LIBRAW libraw_r>=0.20 libraw-dev)
imform_find(MATIO matio libmatio-dev)
imform_find(PNG libpng libpng-dev)
imform_find(TIFF libtiff-4 libtiff-dev)
imform_find(ZLIB zlib zlib1g-dev)

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "imform needs packages that are missing or too old. On Debian or Ubuntu:\n"
                      "  sudo apt install ${missing}\n")
endif()

# matio brings in HDF5 and libcurl, which take longer to load than a small job takes to run, so it
# is loaded by this name when a MAT file needs it.
find_library(MATIO_LIBRARY matio HINTS ${MATIO_LIBRARY_DIRS} REQUIRED)
file(REAL_PATH ${MATIO_LIBRARY} MATIO_FILE)
string(REGEX MATCH "libmatio\\.so(\\.[0-9]+)?" MATIO_SONAME ${MATIO_FILE})
