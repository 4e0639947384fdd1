pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
find_package(meshoptimizer CONFIG REQUIRED)

add_library(import_test_support STATIC draco_grid.cpp samples.c support.c)
target_link_libraries(import_test_support PUBLIC tumble_import PkgConfig::CMOCKA PkgConfig::LIBZIP)

foreach(name conventions corpus damage files gltf gltf_physics meshes opengex options)
    tumble_unit_test(import_${name} SOURCES test_${name}.c USES import_test_support meshoptimizer::meshoptimizer)
endforeach()
target_link_libraries(test_import_conventions PRIVATE tumble_cook)
set_tests_properties(import_corpus PROPERTIES SKIP_RETURN_CODE 77)
