#include "sim/scene/cooked_file.h"

#include "sim/scene/container.h"

static const tb_container format = {"cooked scene", {0x89, 'T', 'U', 'M', 'B', 'L', 'E', '\n'}, 1, &tb_type_Scene};

bool tb_is_cooked_file(tb_bytes content) {
    return tb_container_matches(&format, content);
}

bool tb_decode_cooked_file(tb_bytes content, tb_arena *arena, tb_msg_Scene *scene, tb_error *error) {
    return tb_container_open(&format, content, arena, scene, error);
}

bool tb_encode_cooked_file(const tb_msg_Scene *scene, tb_arena *arena, tb_bytes *content, tb_error *error) {
    return tb_container_seal(&format, scene, arena, content, error);
}
