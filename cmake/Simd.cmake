# Compiles sources once for each instruction set; kernels/cpu/isa.h chooses among them at run time.
set(IMFORM_ISAS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND IMFORM_ISAS avx2 avx512)
endif()
set(IMFORM_ISA_LIMIT 3 CACHE STRING "How many of baseline, AVX2 and AVX-512 to build")
mark_as_advanced(IMFORM_ISA_LIMIT) # the sanitized builds save time with it
list(SUBLIST IMFORM_ISAS 0 ${IMFORM_ISA_LIMIT} IMFORM_ISAS)
list(LENGTH IMFORM_ISAS built_isas)
add_compile_definitions(IMF_BUILT_ISAS=${built_isas})
set(IMFORM_FLAGS_avx2 -mavx2 -mfma -mbmi -mbmi2)
set(IMFORM_FLAGS_avx512 ${IMFORM_FLAGS_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl
                        -mprefer-vector-width=512)

function(imform_add_simd_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 simd "" "" "SOURCES;MAY_INCLUDE")
  if(NOT simd_SOURCES)
    return()
  endif()
  foreach(isa ${IMFORM_ISAS})
    add_library(${target}_${isa} OBJECT ${simd_SOURCES})
    imform_may_include(${target}_${isa} ${simd_MAY_INCLUDE})
    target_compile_definitions(${target}_${isa} PRIVATE IMF_ISA_SUFFIX=${isa})
    # Strict C11 would not fuse multiply-adds.
    target_compile_options(${target}_${isa} PRIVATE ${IMFORM_FLAGS_${isa}} -ffp-contract=fast)
    target_link_libraries(${target}_${isa} PRIVATE OpenMP::OpenMP_C)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${isa}>)
  endforeach()
endfunction()
