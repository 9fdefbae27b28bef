# The program sees only the public header.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(imform ${sources})
target_link_libraries(imform PRIVATE imform_pipeline)

# openmp.c says why. LibRaw keeps the shared runtime, so ours is hidden from it.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libgomp.a
                  OUTPUT_VARIABLE static_openmp OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(IS_ABSOLUTE "${static_openmp}")
    target_link_options(imform PRIVATE LINKER:--exclude-libs,libgomp.a
                        LINKER:--whole-archive,${static_openmp},--no-whole-archive)
  endif()
endif()

add_subdirectory(mpi)
if(SKBUILD)
  add_subdirectory(python)
endif()
