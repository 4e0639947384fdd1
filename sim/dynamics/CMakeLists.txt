tumble_library(dynamics
    SOURCES body.c body_control.c broad_phase.c carryover.c check.c contact.c contact_state.c crowd.c event.c joint_state.c touch.c graph.c grouping.c joint.c joint_rows.c motion.c narrow_phase.c
            past.c patch.c plan.c hits.c query.c sleep.c solver.c state_hash.c store.c sweep.c target.c trail.c world.c
            blast.c tyre.c upright.c vehicle.c wheel_footing.c wheel_placing.c wheel_solver.c
            character.c mover.c squeeze.c stance.c surroundings.c
            grip.c hold.c
    USES tumble_collide)
add_subdirectory(kernel)
