// What the subcommands that step or cook share: threads, import options, and loading a SCENE.
#pragma once

#include "server/cli/flags.h"
#include "sim/cook/cook.h"
#include "sim/scene/simulation.h"

// `address` is that of a uint64_t, which starts as 0.
#define TB_THREADS_FLAG(address)                                                                                       \
    TB_NUMBER_FLAG("threads", address, 1, TB_MAX_THREADS, "how many threads to use (default: one for each core)")

// The thread count that `--threads` gave (0 if none) and the instruction set that TUMBLE_SIMD allows, with no pool.
bool tb_choose_compute(uint64_t threads, tb_compute *compute, tb_error *error);

// The same with a pool of helpers for the calling thread. The caller destroys `compute->pool`.
bool tb_start_compute(uint64_t threads, tb_compute *compute, tb_error *error);

tb_flag_setter tb_set_import_option; // tb_msg_ImportOptions

#define TB_IMPORT_FLAG(options, flag, value, about) TB_FLAG(flag, value, tb_set_import_option, options, about)

// A row for each import option. `options` points to a zeroed tb_msg_ImportOptions.
#define TB_IMPORT_FLAGS(options)                                                                                       \
    TB_IMPORT_FLAG(options, "format", "EXTENSION", "the file's format, such as obj (default: sniffed)"),               \
        TB_IMPORT_FLAG(options, "mode", "MODE",                                                                        \
                       "generated collision: auto (default), aabb, box, sphere, capsule, tapered_capsule, "            \
                       "cylinder, hull, decompose, level_set, mesh or none"),                                          \
        TB_IMPORT_FLAG(options, "tolerance", "SHARE", "the largest gap, as a share of a mesh's size (default: 0.02)"), \
        TB_IMPORT_FLAG(options, "max-parts", "N", "the most colliders to generate for one mesh"),                      \
        TB_IMPORT_FLAG(options, "lod", "LEVEL", "the level of detail that gives complex collision (default: 0)"),      \
        TB_IMPORT_FLAG(options, "up", "AXIS", "which way is up in the file: y or z"),                                  \
        TB_IMPORT_FLAG(options, "scale", "FACTOR", "multiplies the file's lengths"),                                   \
        TB_IMPORT_FLAG(options, "dynamic", NULL, "bodies that the file gives no physics are dynamic, not static"),     \
        TB_IMPORT_FLAG(options, "ground", NULL, "add a plane under the scene")

// A tb_warnings' `add`, which prints to standard error and needs no context.
void tb_print_warning(void *context, const char *message);

// Cooks the scene at `path`, printing its warnings, or restores the checkpoint there. `scene` gets its cooked form.
// NULL, with `error` naming the file, on failure.
tb_simulation *tb_load_simulation(const char *path, const tb_msg_ImportOptions *options, tb_compute compute,
                                  tb_arena *arena, tb_msg_Scene *scene, tb_error *error);

// The same for a file that has been read.
tb_simulation *tb_read_simulation(const char *path, tb_bytes content, const tb_msg_ImportOptions *options,
                                  tb_compute compute, tb_arena *arena, tb_msg_Scene *scene, tb_error *error);
