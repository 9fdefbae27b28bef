pkg_check_modules(IO REQUIRED IMPORTED_TARGET
                  expat lcms2 libisal libjpeg libpng libraw_r>=0.20 libtiff-4 zlib)
# matio brings in HDF5 and libcurl, which take longer to load than a small job takes to run, so it
# is loaded when a MAT file needs it.
pkg_check_modules(MATIO REQUIRED matio)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(imform_io STATIC ${sources})
imform_may_include(imform_io base io)
target_include_directories(imform_io SYSTEM PRIVATE ${MATIO_INCLUDE_DIRS})
find_library(MATIO_LIBRARY matio HINTS ${MATIO_LIBRARY_DIRS} REQUIRED)
file(REAL_PATH ${MATIO_LIBRARY} matio_file)
string(REGEX MATCH "libmatio\\.so(\\.[0-9]+)?" matio_soname ${matio_file})
set_source_files_properties(radar/mat_library.c PROPERTIES
                            COMPILE_DEFINITIONS IMF_MATIO_SONAME="${matio_soname}")
target_link_libraries(imform_io PUBLIC PkgConfig::IO OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)
