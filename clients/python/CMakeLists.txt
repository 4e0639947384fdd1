# Assembles the package in build/python, so that PYTHONPATH can stand in for an install.
find_program(TUMBLE_PROTOC protoc REQUIRED)

set(folder "${PROJECT_BINARY_DIR}/python")
file(GLOB schemas CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/proto/tumble/v1/*.proto")
file(GLOB modules CONFIGURE_DEPENDS tumble/*.py tumble/py.typed)
add_custom_command(
    OUTPUT "${folder}/tumble/v1/__init__.py"
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${folder}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}/tumble"
    COMMAND "${CMAKE_COMMAND}" -E copy ${modules} "${folder}/tumble"
    COMMAND "${TUMBLE_PROTOC}" -I "${PROJECT_SOURCE_DIR}/proto" --python_out "${folder}" --pyi_out "${folder}" ${schemas}
    COMMAND "${CMAKE_COMMAND}" -E touch "${folder}/tumble/v1/__init__.py"
    DEPENDS ${schemas} ${modules}
    COMMENT "Assembling the Python client")
add_custom_target(tumble_python ALL DEPENDS "${folder}/tumble/v1/__init__.py")
