tumble_library(scene
    SOURCES collider.c collision.c cooked_file.c meshes.c table.c
    USES tumble_proto tumble_shape)
