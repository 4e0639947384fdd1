foreach(topic motion contact properties events shapes sleep joint world)
    tumble_unit_test(dynamics_${topic} SOURCES test_${topic}.c USES tumble_dynamics)
endforeach()
