#include "server/host/show.h"

#include "sim/export/export.h"
#include "sim/scene/checkpoint.h"
#include "sim/scene/cooked_file.h"

// A stream in memory drops what it has no room for, and reports no error. The header has the file's true length.
static bool is_whole_glb(const char *content, size_t size) {
    enum {
        LENGTH_OFFSET = 8
    };
    uint32_t length = 0;
    if (!content || size < LENGTH_OFFSET + sizeof length) {
        return false;
    }
    memcpy(&length, content + LENGTH_OFFSET, sizeof length);
    return length == size;
}

static bool encode_glb(const tb_simulation *simulation, tb_arena *arena, tb_bytes *file, tb_error *error) {
    char *content = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&content, &size);
    if (!stream) {
        return tb_fail_memory(error);
    }
    bool is_exported = tb_export_glb(simulation, stream, error);
    bool is_whole = fclose(stream) == 0 && is_whole_glb(content, size);
    *file = (tb_bytes){is_exported && is_whole ? tb_arena_copy(arena, content, size) : NULL, size};
    free(content);
    return is_exported && (file->data || tb_fail_memory(error));
}

static bool show_file(const tb_simulation *simulation, tb_msg_GetScene_Format format, tb_arena *arena, tb_bytes *file,
                      tb_error *error) {
    tb_msg_Scene scene;
    return format == tb_msg_GetScene_Format_GLB ? encode_glb(simulation, arena, file, error)
                                                : tb_simulation_given_scene(simulation, arena, &scene, error) &&
                                                      tb_encode_cooked_file(&scene, arena, file, error);
}

static bool show_scene(const tb_simulation *simulation, const tb_grant *grant, tb_arena *arena, tb_msg_Scene *scene,
                       tb_error *error) {
    if (!tb_simulation_scene(simulation, arena, scene, error)) {
        return false;
    }
    tb_outlook outlook = tb_outlook_of(simulation, &grant->sight);
    tb_narrow_scene(&outlook, scene);
    scene->prefabs.count = tb_grant_rules(grant) ? scene->prefabs.count : 0;
    return true;
}

static bool show_state(const tb_simulation *simulation, const tb_grant *grant, tb_arena *arena, tb_msg_State *state,
                       tb_error *error) {
    if (!tb_simulation_state(simulation, arena, state, error)) {
        return false;
    }
    tb_outlook outlook = tb_outlook_of(simulation, &grant->sight);
    tb_narrow_state(&outlook, state);
    return true;
}

bool tb_show_simulation(const tb_simulation *simulation, const tb_request *request, tb_arena *arena,
                        tb_msg_ServerMessage *reply, tb_error *error) {
    const tb_msg_GetScene *get_scene = &request->message.request.get_scene;
    switch (request->message.which_request) {
    case tb_msg_ClientMessage_get_scene_tag:
        if (get_scene->format == tb_msg_GetScene_Format_MESSAGE) {
            reply->which_content = tb_msg_ServerMessage_scene_tag;
            return show_scene(simulation, &request->grant, arena, &reply->content.scene, error);
        }
        reply->which_content = tb_msg_ServerMessage_scene_file_tag;
        return show_file(simulation, get_scene->format, arena, &reply->content.scene_file.file, error);
    case tb_msg_ClientMessage_get_checkpoint_tag:
        reply->which_content = tb_msg_ServerMessage_checkpoint_tag;
        return tb_simulation_save(simulation, arena, &reply->content.checkpoint.file, error);
    default:
        reply->which_content = tb_msg_ServerMessage_state_tag;
        return show_state(simulation, &request->grant, arena, &reply->content.state, error);
    }
}
