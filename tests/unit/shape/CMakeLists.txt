foreach(name IN ITEMS compound concave heightfield hull mesh shape)
    tumble_unit_test(shape_${name} SOURCES test_${name}.c USES tumble_shape)
endforeach()
