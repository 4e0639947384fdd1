pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(ASSIMP REQUIRED IMPORTED_TARGET assimp)
find_package(meshoptimizer CONFIG REQUIRED)

tumble_library(import
    SOURCES adjust.c affine.c archive.c assimp.c faces.c files.c formats.c gltf.c gltf_accessor.c gltf_document.c
        gltf_extras.c gltf_geometry.c gltf_joint.c gltf_mesh.c gltf_physics.c gltf_shape.c gltf_surface.c gltf_value.c
        ground.c import.c model.c model_to_scene.c names.c obj.c openddl.c openddl_literal.c opengex.c
        opengex_object.c ply.c reader.c scene_json.c stl.c words.c
    USES tumble_scene meshoptimizer::meshoptimizer PkgConfig::ASSIMP PkgConfig::LIBZIP)
