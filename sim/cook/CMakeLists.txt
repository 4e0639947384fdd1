tumble_library(cook
    SOURCES cook.c cook_file.c modes.c gap.c moments.c minimize.c
            primitive.c fit_primitive.c fit_upright.c fit_ball.c fit_hull.c
    USES tumble_scene tumble_import)
