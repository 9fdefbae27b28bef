# Compiler settings for all targets, and the rule that includes point one way.
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 IMF_VERSION="${PROJECT_VERSION}"
                        $<$<BOOL:${IMFORM_WITH_CUDA}>:IMF_WITH_CUDA>)

set(warnings -Wall -Wextra -Wshadow -Wformat=2 -Wno-missing-field-initializers
             $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>
             $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed> $<$<BOOL:${IMFORM_WERROR}>:-Werror>)
# Without the last two, gcc vectorises neither clamps nor square roots.
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${warnings};-Wmissing-prototypes;-Wvla>"
                    "$<$<COMPILE_LANGUAGE:C>:-fno-math-errno;-fno-trapping-math>"
                    "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers>")
if(IMFORM_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Werror>")
endif()
add_link_options(LINKER:--as-needed)

# Lets a target include the given top-level folders and no others, through a directory of links.
function(imform_may_include target)
  string(JOIN "-" name ${ARGN})
  set(links ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${links})
  foreach(folder ${ARGN})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${links}/${folder} SYMBOLIC)
  endforeach()
  target_include_directories(${target} PRIVATE ${links})
endfunction()
