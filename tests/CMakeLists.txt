pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

foreach(folder base math proto shape collide dynamics scene import cook host stream)
    add_subdirectory(unit/${folder})
endforeach()
add_subdirectory(e2e)
add_subdirectory(browser)
add_subdirectory(bench)
add_subdirectory(layering)
