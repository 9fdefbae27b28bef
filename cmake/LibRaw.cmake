# Finds LibRaw as Found::LIBRAW: the system's, or the one in the folder IMFORM_LIBRAW, which is then
# installed with imform. That folder holds include/libraw/, and in lib/ the shared library with those
# that it needs and the system lacks. tools/current_libraw.sh makes one.
set(IMFORM_LIBRAW "" CACHE PATH "A folder with a LibRaw to use in place of the system's")
add_library(Found::LIBRAW INTERFACE IMPORTED)
if(NOT IMFORM_LIBRAW)
  imform_find(LIBRAW libraw_r>=0.20 libraw-dev)
  target_link_libraries(Found::LIBRAW INTERFACE PkgConfig::LIBRAW)
  return()
endif()

file(GLOB IMFORM_PRIVATE_LIBRARIES ${IMFORM_LIBRAW}/lib/*.so.*)
file(GLOB libraw ${IMFORM_LIBRAW}/lib/libraw_r.so.*)
if(NOT libraw)
  message(FATAL_ERROR "${IMFORM_LIBRAW} holds no LibRaw. Make one with tools/current_libraw.sh, "
                      "or use the system's with -DIMFORM_LIBRAW=")
endif()
target_include_directories(Found::LIBRAW INTERFACE ${IMFORM_LIBRAW}/include)
target_link_libraries(Found::LIBRAW INTERFACE ${libraw})

# The installed programs and library find it from where they lie.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(CMAKE_INSTALL_RPATH $ORIGIN/${bin_to_lib}/imform $ORIGIN/imform)
foreach(component program library mpi)
  install(FILES ${IMFORM_PRIVATE_LIBRARIES} DESTINATION ${CMAKE_INSTALL_LIBDIR}/imform
          COMPONENT ${component})
endforeach()
install(DIRECTORY ${IMFORM_LIBRAW}/licences TYPE DOC COMPONENT docs OPTIONAL)
