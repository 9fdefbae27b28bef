# Enables CUDA if it is wanted and nvcc is there, and sets IMFORM_WITH_CUDA.
set(IMFORM_WITH_CUDA OFF)
if(IMFORM_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDACXX PATHS /usr/local/cuda/bin)
endif()
if(NOT IMFORM_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "imform: building for the CPU alone")
  return()
endif()

# Machine code for each GPU family that this nvcc knows, so that nothing is compiled at run time,
# and PTX of the newest for those still to come.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
  foreach(family 75 80 90 100 120)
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
