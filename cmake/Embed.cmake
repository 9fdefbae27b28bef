# Compiles a text file into a target, as the C string `symbol`.
function(imform_embed_text target symbol path)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  file(GENERATE OUTPUT ${source} CONTENT "const char ${symbol}[] = \"${escaped}\";\n")
  target_sources(${target} PRIVATE ${source})
endfunction()
