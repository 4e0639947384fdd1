#include "sim/import/gltf_extras.h"

#include "sim/scene/table.h"

#define COPY_OPTIONAL(field) (to->has_##field = from->has_##field, to->field = from->field)

void tb_copy_scene_extras(const tb_msg_Scene *from, tb_msg_Scene *to) {
    memcpy(to->gravity, from->gravity, sizeof to->gravity);
    to->gravity_count = from->gravity_count;
    COPY_OPTIONAL(tick_hz);
    COPY_OPTIONAL(sleep);
    COPY_OPTIONAL(bounds);
}

void tb_copy_body_extras(const tb_msg_Body *from, tb_msg_Body *to) {
    to->linear_damping = from->linear_damping;
    to->angular_damping = from->angular_damping;
    to->tags = from->tags;
    to->user_data = from->user_data;
    to->owner = from->owner;
    COPY_OPTIONAL(locks);
    to->which_controller = from->which_controller;
    to->controller = from->controller;
    COPY_OPTIONAL(hand);
}

void tb_copy_joint_extras(const tb_msg_Joint *from, tb_msg_Joint *to) {
    COPY_OPTIONAL(break_force);
    COPY_OPTIONAL(break_torque);
}

void tb_copy_collider_extras(const tb_msg_Collider *from, tb_msg_Collider *to) {
    to->rolling_resistance = from->rolling_resistance;
    to->has_rolling_resistance = from->rolling_resistance != 0;
    bool takes_grid = to->which_shape == 0 || to->which_shape == tb_msg_Collider_triangle_mesh_tag;
    if (from->which_shape == tb_msg_Collider_level_set_tag && takes_grid) {
        tb_msg_LevelSet set = {
            .has_resolution = from->shape.level_set.has_resolution,
            .resolution = from->shape.level_set.resolution,
            .scale_count = to->shape.triangle_mesh.scale_count,
        };
        memcpy(set.scale, to->shape.triangle_mesh.scale, sizeof set.scale);
        to->which_shape = tb_msg_Collider_level_set_tag;
        to->shape.level_set = set;
    }
}

const cJSON *tb_gltf_extras(const cJSON *owner) {
    return tb_gltf_member(tb_gltf_member(owner, "extras"), TB_GLTF_EXTRAS);
}

bool tb_gltf_read_extras(tb_gltf *gltf, const cJSON *owner, const tb_message_type *type, void *message) {
    tb_reader *reader = gltf->reader;
    const cJSON *extras = tb_gltf_extras(owner);
    if (!extras) {
        return true;
    }
    char *text = cJSON_PrintUnformatted(extras);
    bool done = text ? tb_decode_json(type, tb_name_key(text), reader->scratch, message, reader->error)
                     : tb_fail_memory(reader->error);
    cJSON_free(text);
    return done || tb_fail_at(reader->error, "extras." TB_GLTF_EXTRAS);
}
