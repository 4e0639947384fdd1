tumble_library(scene
    SOURCES assets.c batch.c bodies.c body_commands.c body_record.c changes.c characters.c checkpoint.c collider.c
        collision.c commands.c container.c cooked_file.c description.c events.c geometry.c hold_commands.c holds.c
        inspection.c joint_checks.c joint_commands.c joint_options.c joints.c mesh_list.c meshes.c motion_commands.c
        order.c outline.c owners.c patch.c prefab.c prefab_commands.c queries.c report.c saved_contact.c scale.c sight.c
        simulation.c table.c vehicles.c world_commands.c
    USES tumble_proto tumble_shape tumble_dynamics)
