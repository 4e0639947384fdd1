# `cmake -P clients/workspace.cmake` installs the npm packages, if the lock file has changed, and generates the
# protobuf code. With -DOUTPUT=assets.c it then bundles the viewer.
cmake_minimum_required(VERSION 3.22)

set(workspace "${CMAKE_CURRENT_LIST_DIR}")
find_program(NODE NAMES node nodejs REQUIRED)
find_program(NPM npm REQUIRED)

function(run)
    execute_process(COMMAND ${ARGV} WORKING_DIRECTORY "${workspace}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Every build folder of a checkout shares the packages and the generated code, so they take turns.
file(LOCK "${workspace}/.workspace.lock")

set(stamp "${workspace}/node_modules/.installed")
file(SHA256 "${workspace}/package-lock.json" wanted)
if(EXISTS "${stamp}")
    file(READ "${stamp}" installed)
endif()
if(NOT wanted STREQUAL "${installed}")
    run("${NPM}" ci --include=dev --loglevel=error)
    file(WRITE "${stamp}" "${wanted}")
endif()

run("${NPM}" run --silent generate --workspace js)
if(OUTPUT)
    run("${NODE}" viewer/embed.js "${OUTPUT}")
endif()
