pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "imform: cmocka was not found, so the tests are not built")
  return()
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(imform_test_support OBJECT ${support_sources})
imform_may_include(imform_test_support base io kernels pipeline tests)
target_link_libraries(imform_test_support PUBLIC imform_pipeline PkgConfig::CMOCKA)

foreach(suite unit parity faults)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${suite}/*.c)
  add_executable(imform-${suite}-tests ${sources})
  imform_may_include(imform-${suite}-tests base io kernels pipeline tests)
  target_link_libraries(imform-${suite}-tests PRIVATE imform_test_support)
  add_test(NAME ${suite} COMMAND imform-${suite}-tests)
endforeach()
# Faults are planted by the linker, so that the library needs no way in for them.
target_link_options(imform-faults-tests PRIVATE LINKER:--wrap=imf_chain_prepare
                    LINKER:--wrap=imf_compress_cpu,--wrap=imf_backproject_cpu,--wrap=imf_detect)
