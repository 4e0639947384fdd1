#include "sim/scene/saved_contact.h"

#include "sim/scene/collision.h"
#include "sim/scene/fields.h"

static bool save_patch(const tb_patch_carryover *patch, tb_arena *arena, tb_msg_SavedPatch *saved) {
    *saved = (tb_msg_SavedPatch){
        .friction = patch->friction,
        .static_friction = patch->static_friction,
        .restitution = patch->restitution,
        .rolling_lever = patch->rolling_lever,
        .points = {TB_NEW(arena, tb_msg_SavedPoint, patch->point_count), patch->point_count},
        .twist_impulse = patch->twist_impulse,
    };
    TB_SET_VEC3(saved, normal, patch->normal);
    TB_SET_VEC3(saved, friction_impulse, patch->friction_impulse);
    TB_SET_VEC3(saved, rolling_impulse, patch->rolling_impulse);
    for (size_t i = 0; saved->points.items && i < patch->point_count; i++) {
        tb_msg_SavedPoint *point = &saved->points.items[i];
        *point = (tb_msg_SavedPoint){.offset = patch->points[i].offset, .impulse = patch->points[i].impulse};
        TB_SET_VEC3(point, on_b, patch->points[i].on_b);
    }
    return saved->points.items != NULL;
}

static bool read_patch(const tb_msg_SavedPatch *saved, tb_patch_carryover *patch, tb_error *error) {
    if (saved->points.count > TB_MAX_POINTS) {
        return tb_fail(error, TB_INVALID, "it has more than %d points", TB_MAX_POINTS);
    }
    *patch = (tb_patch_carryover){
        .normal = TB_GET_VEC3(saved, normal, tb_splat(0)),
        .friction = saved->friction,
        .static_friction = saved->static_friction,
        .restitution = saved->restitution,
        .rolling_lever = saved->rolling_lever,
        .point_count = saved->points.count,
        .friction_impulse = TB_GET_VEC3(saved, friction_impulse, tb_splat(0)),
        .rolling_impulse = TB_GET_VEC3(saved, rolling_impulse, tb_splat(0)),
        .twist_impulse = saved->twist_impulse,
    };
    for (size_t i = 0; i < saved->points.count; i++) {
        const tb_msg_SavedPoint *point = &saved->points.items[i];
        patch->points[i].on_b = TB_GET_VEC3(point, on_b, tb_splat(0));
        patch->points[i].offset = point->offset;
        patch->points[i].impulse = point->impulse;
    }
    return true;
}

bool tb_save_contact(tb_contact_carryover *contact, tb_arena *arena, tb_msg_SavedContact *saved) {
    *saved = (tb_msg_SavedContact){
        .body_a_id = contact->body_a,
        .body_b_id = contact->body_b,
        .touching = contact->touching,
        .a_senses_b = contact->a_senses_b,
        .b_senses_a = contact->b_senses_a,
        .has_collided_at = true,
        .gap = contact->gap,
        .colors = contact->colors,
        .hint = {contact->hint.words, TB_COUNT(contact->hint.words)},
        .patches = {TB_NEW(arena, tb_msg_SavedPatch, contact->patch_count), contact->patch_count},
    };
    TB_SET_POSE(&saved->collided_at, contact->collided_at);
    bool is_saved = saved->patches.items != NULL;
    for (size_t i = 0; is_saved && i < contact->patch_count; i++) {
        is_saved = save_patch(&contact->patches[i], arena, &saved->patches.items[i]);
    }
    return is_saved;
}

bool tb_restore_contact(tb_world *world, const tb_msg_SavedContact *saved, tb_error *error) {
    tb_patch_carryover patches[TB_MAX_MANIFOLDS];
    tb_contact_carryover contact = {
        .body_a = saved->body_a_id,
        .body_b = saved->body_b_id,
        .touching = saved->touching,
        .a_senses_b = saved->a_senses_b,
        .b_senses_a = saved->b_senses_a,
        .collided_at = TB_GET_POSE(&saved->collided_at, TB_TRANSFORM_IDENTITY),
        .gap = saved->gap,
        .colors = saved->colors,
        .patch_count = saved->patches.count,
        .patches = patches,
    };
    if (saved->hint.count != TB_COUNT(contact.hint.words)) {
        return tb_fail(error, TB_INVALID, "hint needs %zu numbers", TB_COUNT(contact.hint.words));
    }
    memcpy(contact.hint.words, saved->hint.items, sizeof contact.hint.words);
    if (saved->patches.count > TB_MAX_MANIFOLDS) {
        return tb_fail(error, TB_INVALID, "it has more than %d patches", TB_MAX_MANIFOLDS);
    }
    for (size_t i = 0; i < saved->patches.count; i++) {
        if (!read_patch(&saved->patches.items[i], &patches[i], error)) {
            return tb_fail_in(error, "patches", i, NULL);
        }
    }
    return tb_contact_restore(world, &contact, error);
}
