tumble_library(collide
    SOURCES
        boxes.c clip.c collide.c convex.c couples.c curved.c expand.c impact.c parting.c reduce.c rim.c search.c sense.c
        sieve.c simplex.c touch.c
        triangle.c tree.c tree_optimize.c
        gap.c probe.c
        concave.c facets.c flat_side.c surface.c
    USES tumble_shape)
