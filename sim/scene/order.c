// The way back of an order. batch.c and assets.c take it.
#include "sim/scene/order.h"

#include "sim/scene/table.h"

static bool index_added_meshes(tb_msg_CommandBatch *batch, tb_table *added) {
    for (size_t i = batch->commands.count; i-- > 0;) {
        tb_msg_Command *command = &batch->commands.items[i];
        if (command->which_action == tb_msg_Command_add_mesh_tag &&
            !tb_table_set(added, tb_name_key(command->action.add_mesh.name), &command->action.add_mesh)) {
            return false;
        }
    }
    return true;
}

static bool deliver_mesh(const tb_msg_Mesh *cooked, const tb_table *added, tb_arena *arena,
                         tb_msg_CommandBatch *additions) {
    tb_msg_Command command = {.which_action = tb_msg_Command_add_mesh_tag};
    tb_msg_Mesh *copy = &command.action.add_mesh;
    if (!tb_copy_message(&tb_type_Mesh, &(tb_msg_Mesh){.name = cooked->name, .cooked = cooked->cooked}, arena, copy)) {
        return false;
    }
    tb_msg_Mesh *own = tb_table_get(added, tb_name_key(cooked->name));
    for (size_t i = 0; own && i < copy->cooked.count; i++) {
        if (!tb_push_in(arena, &own->cooked, copy->cooked.items[i])) {
            return false;
        }
    }
    return own || tb_push_in(arena, &additions->commands, command);
}

bool tb_deliver_order(const tb_msg_Scene *cooked, tb_msg_CommandBatch *batch, tb_arena *arena,
                      tb_msg_CommandBatch *additions) {
    *additions = (tb_msg_CommandBatch){0};
    tb_table added = {0};
    bool is_delivered = index_added_meshes(batch, &added);
    for (size_t i = 0; is_delivered && i < cooked->meshes.count; i++) {
        is_delivered = deliver_mesh(&cooked->meshes.items[i], &added, arena, additions);
    }
    tb_table_free(&added);
    return is_delivered;
}
