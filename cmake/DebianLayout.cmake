# Run by cpack on the staged files: moves those that Debian keeps elsewhere.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(COPY_FILE ${share}/doc/imform/LICENSE ${share}/doc/imform/copyright)
execute_process(COMMAND gzip -9n ${share}/man/man1/imform.1 COMMAND_ERROR_IS_FATAL ANY)
