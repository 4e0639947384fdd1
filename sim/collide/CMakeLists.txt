tumble_library(collide SOURCES tree.c tree_optimize.c USES tumble_shape)
