tumble_unit_test(predict_course SOURCES test_course.c match.c USES tumble_player)
tumble_unit_test(predict_clock SOURCES test_clock.c match.c USES tumble_player)
