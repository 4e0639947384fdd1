// Builds a body to collide with from its description.
#include "clients/c/predict/neighbour.h"

#include "sim/dynamics/carryover.h"
#include "sim/dynamics/check.h"
#include "sim/scene/characters.h"

// Reading a collider normalizes it, which may change the last bit of what the server has normalized already.
static bool read_collider(tb_scenery *self, tb_neighbour *body, const tb_msg_Collider *given, tb_collider *collider,
                          tb_error *error) {
    tb_msg_Collider message = *given;
    tb_shared_shape **shared = &body->shapes.items[body->shapes.count++];
    if (!tb_geometry_lend(&self->geometry, &message, &self->scratch, collider, shared, error)) {
        return false;
    }
    collider->pose.rotation = tb_quat_restore(TB_GET_QUAT(given, rotation, TB_QUAT_IDENTITY));
    if (collider->shape.kind == TB_PLANE) {
        collider->shape.plane.normal = TB_GET_VEC3(&given->shape.plane, normal, tb_axis(1));
        collider->shape.plane.offset = given->shape.plane.offset;
    }
    return true;
}

static tb_compound *read_colliders(tb_scenery *self, tb_neighbour *body, const tb_msg_Body *description,
                                   tb_error *error) {
    size_t count = description->colliders.count;
    tb_arena_reset(&self->scratch);
    tb_collider *colliders = TB_NEW(&self->scratch, tb_collider, count);
    bool is_read = (colliders && tb_reserve(&body->shapes, count)) || tb_fail_memory(error);
    for (size_t i = 0; is_read && i < count; i++) {
        is_read = read_collider(self, body, &description->colliders.items[i], &colliders[i], error);
    }
    return is_read ? tb_compound_create(colliders, count, error) : NULL;
}

// A drift is that of the pivot, so that is the centre of mass here. Mass decides whether it can shove a character.
static tb_body_options options_of(const tb_msg_Body *description) {
    tb_body_options options = tb_body_defaults();
    bool is_dynamic = description->type == tb_msg_Body_Type_DYNAMIC && !description->infinite_mass;
    options.type = description->type == tb_msg_Body_Type_STATIC ? TB_STATIC : is_dynamic ? TB_DYNAMIC : TB_KINEMATIC;
    options.has_center_of_mass = true;
    options.mass = TB_GET(description, mass, 0);
    options.gravity_factor = TB_GET(description, gravity_factor, 1);
    if (description->which_controller == tb_msg_Body_character_tag) {
        options.type = TB_DYNAMIC;
        tb_set_character_options(description, &options);
    }
    return options;
}

bool tb_neighbour_build(tb_scenery *self, tb_neighbour *body, const tb_msg_Body *description, tb_error *error) {
    tb_body_options options = options_of(description);
    options.pose = body->drift.pose;
    options.colliders = read_colliders(self, body, description, error);
    // The server may have a mass for it, from its mesh, that its colliders alone do not give.
    if (options.type == TB_DYNAMIC && !options.is_character && !tb_body_check(&options, NULL)) {
        options.type = TB_KINEMATIC;
    }
    bool is_created =
        options.colliders &&
        (!options.is_character || tb_world_reserve_characters(self->world, self->walker_count + 1, error)) &&
        tb_body_restore(self->world, body->id, &options, &(tb_body_carryover){0}, error);
    if (is_created) {
        body->reach = tb_compound_reach(options.colliders, tb_splat(0));
    }
    if (is_created && options.is_character) {
        body->walker = (tb_walker){tb_mover_of(body->id, &options), description->controller.character};
        self->walker_count++;
    }
    tb_compound_release(options.colliders);
    return is_created;
}

void tb_neighbour_release(tb_scenery *self, tb_neighbour *body) {
    for (size_t i = 0; i < body->shapes.count; i++) {
        tb_geometry_return(&self->geometry, body->shapes.items[i]);
    }
    free((void *)body->shapes.items);
    self->walker_count -= body->walker.mover.body != 0;
}
