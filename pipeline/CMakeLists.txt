pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(imform_pipeline STATIC ${sources})
imform_may_include(imform_pipeline base io kernels pipeline)
target_include_directories(imform_pipeline PUBLIC include)
target_link_libraries(imform_pipeline PUBLIC imform_io imform_kernels PkgConfig::JANSSON
                                             Threads::Threads)
imform_embed_text(imform_pipeline imf_page_html ${CMAKE_CURRENT_SOURCE_DIR}/html/page.html)
imform_embed_text(imform_pipeline imf_page_js ${CMAKE_CURRENT_SOURCE_DIR}/html/page.js)
