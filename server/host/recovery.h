// Gives a host its first worlds. Those that take a host use its store directly, so they are for before the loop runs.
#pragma once

#include "server/host/host.h"

// Reads all that leads to where a world comes back: the end of its history, or the start of a recording.
bool tb_read_for_recovery(tb_store *store, const char *name, tb_stored_world *stored, tb_replayer *replayer,
                          tb_answers *answers, tb_error *error);

// Goes there. `stop` may be NULL.
tb_simulation *tb_replay_for_recovery(const tb_stored_world *stored, tb_replayer *replayer, const atomic_bool *stop,
                                      tb_compute compute, tb_error *error);

// Brings back every stored world. If one cannot be read it fails, and leaves the store as it was.
bool tb_recover_worlds(tb_host *host, tb_error *error);

// Stores and hosts a new world. It takes the simulation even if it fails.
bool tb_found_world(tb_host *host, const char *name, tb_simulation *simulation, tb_error *error);

// The same for the content of a recording's file, which starts to play.
bool tb_found_playback(tb_host *host, const char *name, tb_bytes file, tb_error *error);
