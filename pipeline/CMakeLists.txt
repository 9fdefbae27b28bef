pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(imform_pipeline STATIC ${sources})
imform_may_include(imform_pipeline base io kernels pipeline)
target_include_directories(imform_pipeline PUBLIC include)
target_link_libraries(imform_pipeline PUBLIC imform_io imform_kernels PkgConfig::JANSSON
                                             Threads::Threads)
