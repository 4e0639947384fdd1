// The most that a scene or a batch of commands may hold. More is refused with TB_TOO_LARGE.
#pragma once

enum {
    TB_MAX_BODIES = 2000000,
    TB_MAX_JOINTS = 2000000,
    TB_MAX_NAME_LENGTH = 1024, // bytes
    TB_MAX_BODY_TAGS = 64,
    TB_MAX_USER_DATA = 65536, // bytes
    TB_MAX_BODY_COLLIDERS = 65536,
    TB_MAX_WORLD_COLLIDERS = 4000000, // bodies with equal colliders count them once
    TB_MAX_MESH_TRIANGLES = 1 << 25,
    TB_MAX_COOKED_VARIANTS = 256,      // the different collision options that one mesh is cooked with
    TB_MAX_LEVEL_SET_CELLS = 1 << 27,  // the cubes of the resolutions of a world's different level sets
    TB_MAX_ADDED_MESH_BYTES = 1 << 30, // that commands add to a world
    TB_MAX_PREFAB_MEMBERS = 4096,      // bodies and joints
    TB_MAX_WORLD_PREFAB_MEMBERS = 32768,
    TB_MAX_WORLD_PREFAB_BYTES = 16 << 20,
    TB_MAX_BATCH_SPAWNED_BYTES = 256 << 20, // each prefab counts as often as it is spawned
    TB_MAX_BATCH_COMMANDS = 100000,
    TB_MAX_BATCH_HITS = 500000, // in the lists of all its queries, which are cut short instead
    TB_MAX_BATCH_TICKS = 1000000,
    TB_MAX_BATCH_ANSWERS = 256 << 20, // the bytes of the bodies that it asks for
};

// A tick stays a number that any JSON reader holds exactly. A world steps no further, or it could not be restored.
#define TB_LAST_TICK (1ULL << 53)

// Seconds of a running world for each of the clock.
#define TB_SLOWEST_WORLD 0.05f
#define TB_FASTEST_WORLD 8.0f

// How far back a query may ask, in seconds of the world.
#define TB_PAST_SECONDS 1.0f
