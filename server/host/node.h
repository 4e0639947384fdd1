// The addresses of nodes: this one's, and where the worlds that left it went. For the loop thread.
#pragma once

#include "server/host/limits.h"
#include "server/store/departure.h"

// These check an address, and copy it without any slash at its end. It is then safe in a header or a log.
bool tb_node_set_url(tb_node *node, const char *url, tb_error *error);
bool tb_node_set_game_url(tb_node *node, const char *url, tb_error *error);

// Both of those, and an id.
bool tb_node_read(tb_node *node, const tb_msg_Node *message, tb_error *error);

// Of a node or a hand-over.
bool tb_check_id(const char *id, tb_error *error);

// At random.
void tb_draw_handover_id(char id[TB_ID_SIZE]);

// These borrow their text.
tb_msg_Node tb_describe_node(const tb_node *node);
tb_msg_Handover tb_describe_departure(const tb_departure *departure);
tb_msg_Error tb_describe_error(const tb_error *error, const tb_node *moved_to); // which may be NULL

typedef struct tb_forwarding {
    char world[TB_LIMIT_WORLD_NAME + 1];
    tb_node to;
} tb_forwarding;

// The store's settled departures, oldest first. All zeros is none.
typedef TB_ARRAY(tb_forwarding) tb_forwardings;

// NULL if it has none. It lasts until the next change.
const tb_node *tb_forwardings_find(const tb_forwardings *forwardings, const char *world);

// False when memory runs out.
bool tb_forwardings_add(tb_forwardings *forwardings, const char *world, const tb_node *to);

void tb_forwardings_remove(tb_forwardings *forwardings, const char *world);
