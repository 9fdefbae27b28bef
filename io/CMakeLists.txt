file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(imform_io STATIC ${sources})
imform_may_include(imform_io base io)
target_include_directories(imform_io SYSTEM PRIVATE ${MATIO_INCLUDE_DIRS})
set_source_files_properties(radar/mat_library.c PROPERTIES
                            COMPILE_DEFINITIONS IMF_MATIO_SONAME="${MATIO_SONAME}")
target_link_libraries(imform_io PUBLIC PkgConfig::EXPAT PkgConfig::ISAL PkgConfig::JPEG
                      PkgConfig::LCMS PkgConfig::LIBRAW PkgConfig::PNG PkgConfig::TIFF
                      PkgConfig::ZLIB OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)
