# What a wheel holds beside the Python sources: the library, and the program.
install(FILES $<TARGET_FILE:imform_shared> DESTINATION ${SKBUILD_PLATLIB_DIR}/imform
        RENAME libimform.so COMPONENT python)
install(PROGRAMS $<TARGET_FILE:imform> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
