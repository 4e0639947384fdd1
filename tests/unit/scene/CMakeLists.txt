tumble_unit_test(scene_collision SOURCES test_collision.c USES tumble_scene)
tumble_unit_test(scene_commands SOURCES test_commands.c USES tumble_scene)
tumble_unit_test(scene_simulation SOURCES test_simulation.c USES tumble_scene)
tumble_unit_test(scene_queries SOURCES test_queries.c USES tumble_scene)
