#include "sim/export/selection.h"

#include "sim/base/ids.h"
#include "sim/dynamics/joint.h"

#include <fnmatch.h>
#include <string.h>

// A name such as "wheel[0]" is taken at its word as well as for a pattern.
static bool matches(const tb_choice *choice, const tb_msg_Body *body) {
    if (!choice->pattern) {
        return choice->id == body->id;
    }
    const char *name = body->name ? body->name : "";
    return strcmp(choice->pattern, name) == 0 || fnmatch(choice->pattern, name, 0) == 0;
}

static bool add_body(tb_selection *selection, const tb_simulation *simulation, tb_body_id id) {
    tb_msg_Body body;
    tb_simulation_body(simulation, id, &body);
    tb_selection_member member = {.id = id, .name = body.name ? strdup(body.name) : NULL};
    for (size_t i = 0; i < selection->choices.count; i++) {
        if (matches(&selection->choices.items[i], &body)) {
            member.is_chosen = selection->choices.items[i].has_matched = true;
        }
    }
    if ((body.name && !member.name) || !tb_push(&selection->bodies, member)) {
        free(member.name);
        return false;
    }
    return true;
}

static bool update_bodies(tb_selection *selection, const tb_simulation *simulation) {
    const tb_world *world = tb_simulation_world(simulation);
    for (; selection->last_body + 1 < tb_world_next_body_id(world); selection->last_body++) {
        tb_body_id id = selection->last_body + 1;
        if (tb_body_exists(world, id) && !add_body(selection, simulation, id)) {
            return false;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < selection->bodies.count; i++) {
        tb_selection_member member = selection->bodies.items[i];
        if (!tb_body_exists(world, member.id)) {
            free(member.name);
            continue;
        }
        if (selection->choices.count == 0) { // a command may have changed its type
            member.is_chosen = tb_simulation_body_options(simulation, member.id).type != TB_STATIC;
        }
        selection->bodies.items[kept++] = member;
    }
    selection->bodies.count = kept;
    return true;
}

static bool holds_a_chosen_body(const tb_selection *selection, const tb_joint_options *joint) {
    return selection->choices.count == 0 || (joint->body_a && tb_selection_find(selection, joint->body_a)->is_chosen) ||
           (joint->body_b && tb_selection_find(selection, joint->body_b)->is_chosen);
}

static bool update_joints(tb_selection *selection, const tb_world *world) {
    size_t kept = 0;
    for (size_t i = 0; i < selection->joints.count; i++) {
        if (tb_joint_exists(world, selection->joints.items[i])) {
            selection->joints.items[kept++] = selection->joints.items[i];
        }
    }
    selection->joints.count = kept;
    for (; selection->last_joint + 1 < tb_world_next_joint_id(world); selection->last_joint++) {
        tb_joint_id id = selection->last_joint + 1;
        if (tb_joint_exists(world, id) && holds_a_chosen_body(selection, tb_joint_get_options(world, id)) &&
            !tb_push(&selection->joints, id)) {
            return false;
        }
    }
    return true;
}

bool tb_selection_update(tb_selection *selection, const tb_simulation *simulation) {
    return update_bodies(selection, simulation) && update_joints(selection, tb_simulation_world(simulation));
}

const tb_selection_member *tb_selection_find(const tb_selection *selection, tb_body_id id) {
    return bsearch(&id, selection->bodies.items, selection->bodies.count, sizeof(tb_selection_member), tb_compare_ids);
}

void tb_selection_free(tb_selection *selection) {
    for (size_t i = 0; i < selection->bodies.count; i++) {
        free(selection->bodies.items[i].name);
    }
    tb_array_free(&selection->choices);
    tb_array_free(&selection->bodies);
    tb_array_free(&selection->joints);
}
