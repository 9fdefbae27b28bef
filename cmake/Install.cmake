# What `cmake --install` puts in place. Nothing names the prefix, so an installed tree can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS imform COMPONENT program)
install(FILES share/imform.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
install(FILES share/imform.bash RENAME imform
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT program)
install(FILES share/imform.zsh RENAME _imform
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions COMPONENT program)
install(FILES LICENSE README.md TYPE DOC COMPONENT docs)
install(DIRECTORY docs TYPE DOC COMPONENT docs)

install(TARGETS imform_shared EXPORT imform
        LIBRARY COMPONENT library NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY pipeline/include/ TYPE INCLUDE COMPONENT development)
install(DIRECTORY examples TYPE DOC COMPONENT docs OPTIONAL)

# The library is shared and its headers include no other's, so its users need no other package.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/imform)
install(EXPORT imform NAMESPACE imform:: FILE imformTargets.cmake DESTINATION ${package_folder}
        COMPONENT development)
write_basic_package_version_file(imformConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/imformConfig.cmake ${PROJECT_BINARY_DIR}/imformConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT development)

set(prefix ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${prefix})
string(REGEX REPLACE "/$" "" pc_to_prefix "${pc_to_prefix}")
file(RELATIVE_PATH pc_libdir ${prefix} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${prefix} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/imform.pc.in imform.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/imform.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT development)
