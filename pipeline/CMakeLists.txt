file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(imform_pipeline STATIC ${sources})
imform_may_include(imform_pipeline base io kernels pipeline)
target_include_directories(imform_pipeline PUBLIC include)
target_link_libraries(imform_pipeline PUBLIC imform_io imform_kernels PkgConfig::JANSSON
                                             Threads::Threads)
imform_embed_data(imform_pipeline)
# nvJPEG is loaded at run time, and takes its version from the toolkit's.
string(REGEX MATCH "^[0-9]+" cuda_major "${CMAKE_CUDA_COMPILER_VERSION}")
set_source_files_properties(raw/sinks/gpu_jpeg.c PROPERTIES
                            COMPILE_DEFINITIONS IMF_NVJPEG_SONAME="libnvjpeg.so.${cuda_major}")

# libimform.so: the same objects, of which only the public functions can be seen.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(imform_shared SHARED $<TARGET_OBJECTS:imform_pipeline>)
add_library(imform::imform ALIAS imform_shared)
target_include_directories(imform_shared INTERFACE
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(imform_shared PRIVATE imform_pipeline)
# OpenMP's idle threads outlive a job, so dlclose must not unmap the code that they wait in.
target_link_options(imform_shared PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
set_target_properties(imform_shared PROPERTIES
                      OUTPUT_NAME imform EXPORT_NAME imform LINK_DEPENDS ${exports}
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
