// Gives a host its first worlds. These use the store directly, so they are for before the loop first runs.
#pragma once

#include "server/host/host.h"

// Brings back every stored world. If one cannot be read it fails, and leaves the store as it was.
bool tb_recover_worlds(tb_host *host, tb_error *error);

// Stores and hosts a new world. It takes the simulation even if it fails.
bool tb_found_world(tb_host *host, const char *name, tb_simulation *simulation, tb_error *error);

// The same for the content of a recording's file, which starts to play.
bool tb_found_playback(tb_host *host, const char *name, tb_bytes file, tb_error *error);
