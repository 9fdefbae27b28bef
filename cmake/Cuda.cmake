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

execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)

# Machine code for each GPU family that this nvcc knows, so that nothing is compiled at run time,
# and PTX of the newest for those still to come.
function(imform_all_gpu_families result)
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
  set(${result} ${families} ${newest}-virtual PARENT_SCOPE)
endfunction()

# Machine code for the GPUs in this machine, or PTX for one that is newer than this nvcc.
function(imform_own_gpus result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE listing RESULT_VARIABLE failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${listing}")
  imform_all_gpu_families(all)
  list(GET all -1 newest_ptx)
  foreach(capability ${capabilities})
    string(REPLACE "." "" number ${capability})
    if(failed OR number LESS 72)
      continue()
    elseif(known MATCHES "sm_${number}\n")
      list(APPEND own ${number}-real)
    else()
      list(APPEND own ${newest_ptx})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES own)
  set(${result} "${own}" PARENT_SCOPE)
endfunction()

# The choice is not cached, so that a build folder follows IMFORM_THIS_MACHINE when that changes.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  if(IMFORM_THIS_MACHINE)
    imform_own_gpus(CMAKE_CUDA_ARCHITECTURES)
  else()
    imform_all_gpu_families(CMAKE_CUDA_ARCHITECTURES)
  endif()
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    message(STATUS "imform: building for the CPU alone, since this machine has no usable GPU")
    return()
  endif()
endif()

enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static) # so the program starts where there is no driver
set(IMFORM_WITH_CUDA ON)
message(STATUS "imform: building for GPUs ${CMAKE_CUDA_ARCHITECTURES}")
