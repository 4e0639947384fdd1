tumble_unit_test(collide_pairs SOURCES test_pairs.c bodies.c USES tumble_collide)
tumble_unit_test(collide_contacts SOURCES test_contacts.c bodies.c USES tumble_collide)
tumble_unit_test(collide_tree SOURCES test_tree.c USES tumble_collide)
