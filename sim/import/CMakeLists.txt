pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(ASSIMP REQUIRED assimp)
pkg_check_modules(DRACO REQUIRED draco)
find_package(meshoptimizer CONFIG REQUIRED)

# Draco's archive brings only its decoder, which costs no memory until a file uses it.
find_library(DRACO_LIBRARY NAMES libdraco.a draco HINTS ${DRACO_LIBRARY_DIRS} REQUIRED)
add_library(tumble_draco INTERFACE)
target_include_directories(tumble_draco SYSTEM INTERFACE ${DRACO_INCLUDE_DIRS})
target_link_libraries(tumble_draco INTERFACE ${DRACO_LIBRARY})

tumble_library(import
    SOURCES adjust.c affine.c archive.c assimp.c assimp_library.c collada_text.c conventions.c draco.cpp faces.c
        files.c formats.c gltf.c gltf_accessor.c gltf_document.c gltf_extras.c gltf_geometry.c gltf_joint.c
        gltf_mesh.c gltf_physics.c gltf_shape.c gltf_surface.c gltf_value.c ground.c import.c isolate.c marks.c
        model.c model_to_scene.c names.c obj.c openddl.c openddl_literal.c opengex.c opengex_object.c parts.c ply.c
        proxies.c reader.c scene_json.c stl.c weld.c words.c
    USES tumble_scene tumble_draco meshoptimizer::meshoptimizer PkgConfig::LIBZIP ${CMAKE_DL_LIBS})

# Assimp is not linked but loaded, under the name of the version whose headers were used.
string(REGEX MATCH "^[0-9]+" assimp_major "${ASSIMP_VERSION}")
set(assimp_name "$<IF:$<PLATFORM_ID:Darwin>,libassimp.${assimp_major}.dylib,libassimp.so.${assimp_major}>")
target_include_directories(tumble_import SYSTEM PRIVATE ${ASSIMP_INCLUDE_DIRS})
target_compile_definitions(tumble_import PRIVATE TB_ASSIMP_NAME="${assimp_name}" TB_ASSIMP_FOLDER="${ASSIMP_LIBDIR}")
