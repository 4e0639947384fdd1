tumble_library(math SOURCES half_spaces.c matrix.c trigonometry.c USES tumble_base)
