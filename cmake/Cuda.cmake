# Enables CUDA if it is wanted and nvcc is there, and sets IMFORM_WITH_CUDA.
set(IMFORM_WITH_CUDA OFF)
if(IMFORM_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDACXX PATHS /usr/local/cuda/bin)
endif()
if(NOT IMFORM_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "imform: building for the CPU alone")
  return()
endif()

# Kernels take __grid_constant__ parameters.
execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE banner)
if(banner MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS 11.7)
  message(WARNING "imform: building for the CPU alone, since ${CMAKE_CUDA_COMPILER} is of CUDA "
                  "${CMAKE_MATCH_1}. Name one of 11.7 or later with -DCMAKE_CUDA_COMPILER.")
  return()
endif()

# Machine code for each GPU family that this nvcc knows, so that nothing is compiled at run time,
# and PTX of the newest for those still to come.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
  set(wanted 75 80 90 100 120)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    # Jetson's GPUs run only their own code: Xavier, Orin, and Thor under both its numbers.
    list(APPEND wanted 72 87 101 110)
    list(SORT wanted COMPARE NATURAL)
  endif()
  foreach(family ${wanted})
    if(known MATCHES "sm_${family}\n")
      list(APPEND families ${family}-real)
      set(newest ${family})
    endif()
  endforeach()
  set(CMAKE_CUDA_ARCHITECTURES ${families} ${newest}-virtual CACHE STRING "GPUs to build for")
endif()

enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static) # so the program starts where there is no driver
set(IMFORM_WITH_CUDA ON)
message(STATUS "imform: building for GPUs ${CMAKE_CUDA_ARCHITECTURES}")
