foreach(topic absurd batches bodies character_bodies character_ground checkpoint collision commands driving holds joints
        meshes owners prefabs queries radial_impulse simulation vehicles)
    tumble_unit_test(scene_${topic} SOURCES test_${topic}.c USES tumble_scene)
endforeach()
