# One program a parser. The kernels read no files, so the fuzzer is not told what they do.
target_compile_options(imform_io PRIVATE -fsanitize=fuzzer-no-link)
target_compile_options(imform_pipeline PRIVATE -fsanitize=fuzzer-no-link)

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(imform-fuzz-${name} ${source})
  imform_may_include(imform-fuzz-${name} base io kernels pipeline tests)
  target_link_libraries(imform-fuzz-${name} PRIVATE imform_pipeline)
  target_compile_options(imform-fuzz-${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(imform-fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()

# In unrolled vector code these checks multiply the compile time, and AddressSanitizer sees their
# faults too. Code that this machine cannot run is built as cheaply as possible.
foreach(isa ${IMFORM_ISAS})
  target_compile_options(imform_kernels_${isa} PRIVATE -fsanitize-address-outline-instrumentation
                         -fno-sanitize=null,alignment,pointer-overflow,object-size)
endforeach()
file(STRINGS /proc/cpuinfo avx512 REGEX avx512f LIMIT_COUNT 1)
if(TARGET imform_kernels_avx512 AND NOT avx512)
  target_compile_options(imform_kernels_avx512 PRIVATE -O0 -fno-sanitize=all)
endif()
