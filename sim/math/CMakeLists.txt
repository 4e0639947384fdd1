tumble_library(math SOURCES matrix.c trigonometry.c USES tumble_base)
