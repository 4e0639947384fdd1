pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)

tumble_library(store
    SOURCES answers.c database.c departure.c draft.c keyframe.c read.c recording.c replayer.c store.c tally.c write.c
    USES tumble_scene PkgConfig::SQLITE)
target_compile_definitions(tumble_store PUBLIC TUMBLE_VERSION="${PROJECT_VERSION}")
