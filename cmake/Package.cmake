# `cpack` makes a .deb of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The imform project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "imform develops camera raw files, and forms radar images from echoes and a
trajectory by backprojection. Each stage runs on the CPU or on an NVIDIA GPU.
This package holds the program, the C library and its headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# dpkg-shlibdeps sees only what is linked, and not what is loaded at run time. Debian names a
# library's package after its SONAME; some releases add a suffix, so dpkg is asked first.
foreach(library ${IMFORM_LOADED_LIBRARIES})
  file(REAL_PATH ${library} real)
  execute_process(COMMAND dpkg-query --search ${real} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^lib[^:]*" package "${owner}")
  if(NOT package)
    cmake_path(GET library FILENAME soname)
    string(REPLACE ".so." "" package ${soname})
  endif()
  list(APPEND loaded_packages ${package})
endforeach()
list(JOIN loaded_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
if(TARGET imform-mpi)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", mpi-default-bin") # even one rank needs its daemon
endif()

include(CPack)
