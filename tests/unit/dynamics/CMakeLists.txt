foreach(topic motion contact sleep joint world)
    tumble_unit_test(dynamics_${topic} SOURCES test_${topic}.c USES tumble_dynamics)
endforeach()
