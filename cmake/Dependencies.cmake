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

# For a library that is loaded only when a file needs it (io/shared_library.h). Makes Loaded::<name>,
# which gives its headers and IMF_<name>_SONAME, and adds its file to IMFORM_LOADED_LIBRARIES for the
# package and the bundle. Further arguments name subfolders that may hold the header or the library.
macro(imform_find_loaded name library header package)
  pkg_check_modules(${name}_MODULE QUIET ${library})
  find_library(${name}_LIBRARY ${library} HINTS ${${name}_MODULE_LIBRARY_DIRS} PATH_SUFFIXES ${ARGN})
  find_path(${name}_HEADERS ${header} HINTS ${${name}_MODULE_INCLUDE_DIRS} PATH_SUFFIXES ${ARGN})
  if(${name}_LIBRARY AND ${name}_HEADERS)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${${name}_LIBRARY} OUTPUT_VARIABLE dump)
    string(REGEX MATCH "SONAME +([^\n]+)" soname "${dump}")
    add_library(Loaded::${name} INTERFACE IMPORTED)
    target_include_directories(Loaded::${name} INTERFACE ${${name}_HEADERS})
    target_compile_definitions(Loaded::${name} INTERFACE IMF_${name}_SONAME="${CMAKE_MATCH_1}")
    file(REAL_PATH ${${name}_LIBRARY} real) # HDF5's link for the linker lies in another folder
    cmake_path(REPLACE_FILENAME real "${CMAKE_MATCH_1}" OUTPUT_VARIABLE loaded)
    list(APPEND IMFORM_LOADED_LIBRARIES ${loaded})
  else()
    list(APPEND missing ${package})
  endif()
endmacro()

imform_find(EXIF libexif>=0.6.22 libexif-dev)
imform_find(EXPAT expat libexpat1-dev)
imform_find(ISAL libisal libisal-dev)
imform_find(JANSSON jansson libjansson-dev)
imform_find(JPEG libjpeg libjpeg-dev)
imform_find(LCMS lcms2 liblcms2-dev)
imform_find(PNG libpng libpng-dev)
imform_find(TIFF libtiff-4 libtiff-dev)
imform_find(ZLIB zlib zlib1g-dev)
include(cmake/LibRaw.cmake)

# These bring in PROJ, HDF5 and libcurl, which take longer to load than a small job takes to run.
imform_find_loaded(GEOTIFF geotiff geo_simpletags.h libgeotiff-dev geotiff libgeotiff)
imform_find_loaded(HDF5 hdf5 hdf5.h libhdf5-dev hdf5/serial)
imform_find_loaded(MATIO matio matio.h libmatio-dev)
# These bring in the C++ runtime, and most files do not need them.
imform_find_loaded(EXEMPI exempi exempi/xmp.h libexempi-dev exempi-2.0)
imform_find_loaded(JXL jxl jxl/decode.h libjxl-dev)

# Only some runs look a lens up.
imform_find_loaded(LENSFUN lensfun lensfun.h liblensfun-dev lensfun)

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "imform needs packages that are missing or too old. On Debian or Ubuntu:\n"
                      "  sudo apt install ${missing}\n")
endif()

list(JOIN IMFORM_LOADED_LIBRARIES "\n" lines)
file(WRITE ${PROJECT_BINARY_DIR}/loaded-libraries.txt "${lines}\n")
