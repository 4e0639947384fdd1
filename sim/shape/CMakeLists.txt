tumble_library(shape
    SOURCES box.c bvh.c compound.c cylinder.c heightfield.c heightfield_shape.c
            hull.c mesh.c mesh_build.c mesh_ridges.c mesh_visit.c partition.c plane.c polytope.c precise.c
            quickhull.c round.c shape.c taper.c
            level_set.c level_set_build.c level_set_signs.c level_set_surface.c mesh_features.c mesh_solid.c
    USES tumble_base tumble_math)
