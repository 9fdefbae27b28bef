# imform-mpi: the same program, launched as the ranks of an MPI job.
option(IMFORM_MPI "Build imform-mpi if MPI is found" ON)
if(IMFORM_MPI)
  find_package(MPI 3.0 QUIET COMPONENTS C)
endif()
if(NOT IMFORM_MPI OR NOT MPI_C_FOUND)
  message(STATUS "imform: MPI is not used, so imform-mpi is not built")
  return()
endif()

get_target_property(shared_sources imform SOURCES)
list(FILTER shared_sources EXCLUDE REGEX "launch_alone\\.c$")
add_executable(imform-mpi launch.c transport.c ${shared_sources})
target_link_libraries(imform-mpi PRIVATE $<TARGET_PROPERTY:imform,LINK_LIBRARIES> MPI::MPI_C)
target_link_options(imform-mpi PRIVATE $<TARGET_PROPERTY:imform,LINK_OPTIONS>)

include(GNUInstallDirs)
install(TARGETS imform-mpi RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR} COMPONENT mpi)
