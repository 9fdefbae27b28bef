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

# Makes PkgConfig::<name> from pairs of a pkg-config module and its Debian package.
macro(imform_find name)
  set(pairs ${ARGN})
  set(modules)
  while(pairs AND PKG_CONFIG_FOUND)
    list(POP_FRONT pairs module package)
    list(APPEND modules ${module})
    pkg_check_modules(IMFORM_HAS_${package} QUIET ${module})
    if(NOT IMFORM_HAS_${package}_FOUND)
      message(STATUS "imform: pkg-config does not find ${module}")
      list(APPEND missing ${package})
    endif()
  endwhile()
  if(NOT missing)
    pkg_check_modules(${name} REQUIRED IMPORTED_TARGET ${modules})
  endif()
endmacro()

imform_find(IO expat libexpat1-dev
               lcms2 liblcms2-dev
               libisal libisal-dev
               libjpeg libjpeg-dev
               libpng libpng-dev
               libraw_r>=0.20 libraw-dev
               libtiff-4 libtiff-dev
               zlib zlib1g-dev)
imform_find(JANSSON jansson libjansson-dev)
imform_find(MATIO matio libmatio-dev)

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
