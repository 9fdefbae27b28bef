file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
add_library(imform_io STATIC ${sources})
imform_may_include(imform_io base io)
target_link_libraries(imform_io PRIVATE Loaded::EXEMPI Loaded::GEOTIFF Loaded::HDF5
                      Loaded::JXL Loaded::LENSFUN Loaded::MATIO)
target_link_libraries(imform_io PUBLIC PkgConfig::EXIF PkgConfig::EXPAT PkgConfig::ISAL
                      PkgConfig::JPEG PkgConfig::LCMS Found::LIBRAW PkgConfig::PNG PkgConfig::TIFF
                      PkgConfig::ZLIB OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)
