# The program sees only the public header.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(imform ${sources})
target_link_libraries(imform PRIVATE imform_pipeline)
