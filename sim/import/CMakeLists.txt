pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)

tumble_library(import
    SOURCES adjust.c affine.c archive.c faces.c files.c formats.c ground.c import.c model.c model_to_scene.c names.c
        obj.c openddl.c openddl_literal.c opengex.c opengex_object.c reader.c scene_json.c
    USES tumble_scene PkgConfig::LIBZIP)
