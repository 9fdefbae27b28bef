# Read by find_package(imform), which gives the target imform::imform.
include(${CMAKE_CURRENT_LIST_DIR}/imformTargets.cmake)
