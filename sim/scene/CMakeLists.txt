tumble_library(scene
    SOURCES assets.c batch.c bodies.c changes.c collider.c collision.c commands.c cooked_file.c joints.c meshes.c
        outline.c queries.c report.c scale.c simulation.c table.c
    USES tumble_proto tumble_shape tumble_dynamics)
