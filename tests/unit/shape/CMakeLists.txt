foreach(name IN ITEMS compound concave heightfield hull mesh shape)
    tumble_unit_test(shape_${name} SOURCES ${name}.c USES tumble_shape)
endforeach()
