find_package(nanopb CONFIG REQUIRED)
pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET GLOBAL libsodium)
find_program(TUMBLE_PROTOC protoc REQUIRED)
find_program(TUMBLE_NANOPB_GENERATOR NAMES nanopb_generator.py nanopb_generator REQUIRED)

# The first python3 on the path is often a virtual environment without protobuf, so try the system's too.
if(NOT TUMBLE_PROTOBUF_PYTHON)
    foreach(python python3 /usr/bin/python3)
        execute_process(COMMAND ${python} -c "import sys, google.protobuf; print(sys.executable, end='')"
            RESULT_VARIABLE status OUTPUT_VARIABLE found ERROR_QUIET)
        if(status EQUAL 0)
            set(TUMBLE_PROTOBUF_PYTHON "${found}" CACHE FILEPATH "A Python that has the protobuf package" FORCE)
            break()
        endif()
    endforeach()
endif()
if(NOT TUMBLE_PROTOBUF_PYTHON)
    message(FATAL_ERROR "No Python has the protobuf package. Install python3-protobuf or set TUMBLE_PROTOBUF_PYTHON.")
endif()

file(GLOB schema CONFIGURE_DEPENDS tumble/v1/*.proto)
set(generated "${PROJECT_BINARY_DIR}/generated/proto")
file(MAKE_DIRECTORY "${generated}")
add_custom_command(
    OUTPUT "${generated}/messages.h" "${generated}/messages.pb.h" "${generated}/schema.c"
    COMMAND "${TUMBLE_PROTOC}" -I "${CMAKE_CURRENT_SOURCE_DIR}" --include_source_info -o descriptors.pb ${schema}
    COMMAND "${TUMBLE_PROTOBUF_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/generate.py" descriptors.pb
        "${TUMBLE_NANOPB_GENERATOR}" "${generated}"
    DEPENDS generate.py ${schema}
    COMMENT "Generating the messages"
    VERBATIM)

tumble_library(proto
    SOURCES "${generated}/schema.c" base64.c decimal.c decode.c encode.c fields.c framing.c json_read.c json_syntax.c
        json_write.c told.c datagram.c compact/decoder.c compact/entry.c compact/grid.c
    USES tumble_base nanopb::protobuf-nanopb-static PkgConfig::CJSON PkgConfig::SODIUM m)
target_include_directories(tumble_proto PUBLIC "${PROJECT_BINARY_DIR}/generated")
