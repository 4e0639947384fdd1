tumble_library(export
    SOURCES animation.c glb.c selection.c series.c sheet.c spool.c write_collider.c write_joint.c write_mesh.c write_scene.c
    USES tumble_import)
