find_package(meshoptimizer CONFIG REQUIRED)

tumble_library(cook
    SOURCES asset.c cook.c cook_file.c cooking.c modes.c single.c screen.c lod.c strip.c
            surface.c gap.c gap_bound.c solid.c seal.c moments.c minimize.c
            primitive.c fit_primitive.c fit_upright.c fit_ball.c fit_hull.c
            decompose/decompose.c decompose/model.c decompose/winding.c decompose/air.c decompose/skin.c
            decompose/part.c decompose/sketch.c decompose/split.c decompose/merge.c decompose/finish.c
            decompose/bore.c
    USES tumble_scene tumble_import meshoptimizer::meshoptimizer)
