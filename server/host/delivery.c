#include "server/host/delivery.h"

#include "proto/told.h"
#include "server/host/envelope.h"
#include "server/host/limits.h"
#include "sim/cook/asset.h"
#include "sim/scene/checkpoint.h"
#include "sim/scene/collision.h"
#include "sim/scene/cooked_file.h"
#include "sim/scene/order.h"

static bool open_answer(tb_request *request, tb_bytes answer, tb_arena *arena, tb_msg_Scene *scene,
                        tb_msg_WorldInfo *notes) {
    tb_msg_ServerMessage head;
    tb_bytes cooked;
    if (!tb_envelope_open(answer, &tb_type_ServerMessage, &request->arena, &head, &cooked, &request->error)) {
        return false;
    }
    if (head.which_content != tb_msg_ServerMessage_world_info_tag) {
        bool is_error = head.which_content == tb_msg_ServerMessage_error_tag;
        return tb_fail_as_told(is_error ? &head.content.error : &(tb_msg_Error){0}, &request->error);
    }
    *notes = head.content.world_info;
    return tb_decode_cooked_file(cooked, arena, scene, &request->error);
}

static void keep_simulation(tb_request *request, tb_simulation *simulation, tb_delivery *delivery) {
    const tb_msg_PutWorld *put = &request->message.request.put_world;
    delivery->simulation = simulation;
    if (simulation && put->has_paused) {
        tb_simulation_set_paused(simulation, put->paused);
    } else if (!simulation && put->file_name) {
        tb_error_prefix(&request->error, "%.100s", put->file_name);
    }
}

static bool deliver_asset(tb_request *request, tb_msg_Scene *scene, const tb_msg_WorldInfo *notes) {
    const char *name = request->message.request.put_asset.name;
    if (!tb_name_asset(scene, name, &request->arena, &request->error)) {
        return false;
    }
    for (size_t i = 0; i < scene->meshes.count; i++) {
        tb_msg_Command add = {.which_action = tb_msg_Command_add_mesh_tag, .action.add_mesh = scene->meshes.items[i]};
        if (!tb_push_in(&request->arena, &request->additions.commands, add)) {
            return tb_fail_memory(&request->error);
        }
    }
    tb_msg_CookedCollision plain = tb_collision_request(&(tb_msg_Body){.type = tb_msg_Body_Type_DYNAMIC});
    const tb_msg_CookedCollision *cooked = tb_find_cooked(&scene->meshes.items[0], &plain);
    request->asset = (tb_msg_AssetInfo){
        .name = name,
        .triangle_count = (uint32_t)(scene->meshes.items[0].indices.count / 3),
        .collider_count = cooked ? (uint32_t)cooked->colliders.count : 0,
        .error = cooked ? cooked->error : 0,
        .warnings = {notes->warnings.items, notes->warnings.count, 0},
    };
    return true;
}

void tb_deliver_answer(tb_request *request, tb_bytes answer, tb_compute compute, tb_delivery *delivery) {
    tb_msg_Scene scene;
    if (request->message.which_request == tb_msg_ClientMessage_put_asset_tag) {
        (void)(open_answer(request, answer, &request->arena, &scene, &delivery->notes) &&
               deliver_asset(request, &scene, &delivery->notes));
        return;
    }
    tb_arena arena = {.limit = TB_LIMIT_DECODED};
    if (open_answer(request, answer, &arena, &scene, &delivery->notes)) {
        tb_msg_CommandBatch batch = tb_commands_of(request);
        if (request->message.which_request == tb_msg_ClientMessage_put_world_tag) {
            keep_simulation(request, tb_simulation_create(&scene, compute, &request->error), delivery);
        } else if (!tb_deliver_order(&scene, &batch, &request->arena, &request->additions)) {
            (void)tb_fail_memory(&request->error);
        }
    }
    tb_arena_free(&arena);
}

void tb_deliver_checkpoint(tb_request *request, tb_compute compute, tb_delivery *delivery) {
    const tb_msg_PutWorld *put = &request->message.request.put_world;
    if (tb_has_import_options(&put->options)) {
        (void)tb_push_in(&request->arena, &delivery->notes.warnings, TB_IGNORED_OPTIONS_WARNING);
    }
    size_t memory = tb_checkpoint_memory(TB_LIMIT_DECODED, put->file.size);
    keep_simulation(request, tb_simulation_restore(put->file, memory, compute, &request->error), delivery);
}
