// Carries worlds from one node to others, by the requests of fleet.proto. It keeps nothing that a crash could lose.
#pragma once

#include "clients/c/client.h"

// A node, connected to whenever it is needed. Set the first and zero the rest.
typedef struct tb_contact {
    const char *url; // of its game port
    tb_client *client;
} tb_contact;

typedef struct tb_courier {
    tb_client_options options;
    tb_contact source;
    tb_contact *targets;
    size_t target_count;
    size_t next_target; // they take turns
} tb_courier;

// Sets whether the source is draining, and lists its worlds.
bool tb_courier_survey(tb_courier *courier, bool draining, tb_arena *arena, tb_msg_WorldList *list, tb_error *error);

// Settles the world's hand-over, if it has one. If it is then still at the source, and there are targets, it goes to
// the first of them that takes it. Prints where it went. TB_UNAVAILABLE is worth another survey and another try.
bool tb_courier_carry(tb_courier *courier, const tb_msg_WorldInfo *world, tb_error *error);

void tb_courier_hang_up(tb_courier *courier);
