// A client's copy of a world, kept up to date from the stream's messages.
#pragma once

#include "proto/codec.h"

typedef struct tb_mirror_body {
    uint32_t id;
    float position[3]; // of the pivot
    float rotation[4];
    float linear_velocity[3], angular_velocity[3]; // zeros unless the subscription asked for them
    bool sleeping;
    bool teleported;               // it jumped to this pose
    const tb_msg_Body *definition; // its name, colliders and mesh, as of its creation or last update
    tb_arena arena;                // holds the definition, unless the scene does
} tb_mirror_body;

typedef struct tb_mirror_joint {
    uint32_t id;
    const tb_msg_Joint *definition;
    tb_arena arena;
} tb_mirror_joint;

// All zeros is an empty mirror. Read it freely; a pointer into it lasts until the next message is applied.
typedef struct tb_mirror {
    uint64_t tick;
    uint64_t epoch;
    TB_ARRAY(tb_mirror_body) bodies;  // by id
    TB_ARRAY(tb_mirror_joint) joints; // by id
    tb_msg_StreamStart start;         // the world as the stream began, but with every mesh since
    tb_arena arena;
    struct tb_mirror_places *places;
} tb_mirror;

// Takes the message of a client's event: starts afresh at a stream_start, follows a snapshot, and ignores the rest.
// After a failure the mirror is safe to read, but no longer the server's world: subscribe again.
bool tb_mirror_apply(tb_mirror *mirror, const tb_msg_ServerMessage *message, tb_error *error);

// NULL if there is no such body or joint.
const tb_mirror_body *tb_mirror_find_body(const tb_mirror *mirror, uint32_t id);
const tb_mirror_joint *tb_mirror_find_joint(const tb_mirror *mirror, uint32_t id);

// NULL if there is none of that name.
const tb_msg_Mesh *tb_mirror_find_mesh(const tb_mirror *mirror, const char *name);

// Leaves it empty.
void tb_mirror_free(tb_mirror *mirror);
