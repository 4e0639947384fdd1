tumble_library(cook SOURCES cook.c cook_file.c fit_hull.c gap.c modes.c USES tumble_scene tumble_import)
