#include "server/host/node.h"

#include <ctype.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

static size_t length_of_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

// What follows the scheme must be letters, digits and `marks`.
static bool copy_url(char copy[TB_URL_SIZE], const char *url, size_t scheme_length, const char *marks) {
    size_t length = strlen(url);
    while (length > scheme_length && url[length - 1] == '/') {
        length--;
    }
    bool is_sound =
        scheme_length > 0 && length > scheme_length && length < TB_URL_SIZE && !strchr(":/", url[scheme_length]);
    for (size_t i = scheme_length; is_sound && i < length; i++) {
        is_sound = isalnum((unsigned char)url[i]) || strchr(marks, url[i]);
    }
    if (is_sound) {
        snprintf(copy, TB_URL_SIZE, "%.*s", (int)length, url);
    }
    return is_sound;
}

bool tb_node_set_url(tb_node *node, const char *url, tb_error *error) {
    return copy_url(node->url, url, length_of_prefix(url, "http://") + length_of_prefix(url, "https://"),
                    "-._~:[]/%") ||
           tb_fail(error, TB_INVALID, "\"%.100s\" is not http://HOST[:PORT][/PATH] or the same with https, in %d bytes",
                   url, TB_URL_SIZE - 1);
}

static bool has_sound_port(const char *url) {
    const char *colon = strrchr(url, ':');
    char *end = NULL;
    unsigned long port = colon && isdigit((unsigned char)colon[1]) ? strtoul(colon + 1, &end, 10) : 0;
    return port > 0 && port <= UINT16_MAX && !end[strspn(end, "/")];
}

bool tb_node_set_game_url(tb_node *node, const char *url, tb_error *error) {
    return (has_sound_port(url) && copy_url(node->game_url, url, length_of_prefix(url, "tcp://"), "-._:[]")) ||
           tb_fail(error, TB_INVALID, "\"%.100s\" is not tcp://HOST:PORT", url);
}

bool tb_check_id(const char *id, tb_error *error) {
    return (id && strlen(id) == TB_ID_SIZE - 1 && strspn(id, "0123456789abcdef") == TB_ID_SIZE - 1) ||
           tb_fail(error, TB_INVALID, "id: it must be %d hexadecimal digits", TB_ID_SIZE - 1);
}

bool tb_node_read(tb_node *node, const tb_msg_Node *message, tb_error *error) {
    snprintf(node->id, sizeof node->id, "%s", message->id ? message->id : "");
    return tb_check_id(message->id, error) && tb_node_set_url(node, message->url ? message->url : "", error) &&
           tb_node_set_game_url(node, message->game_url ? message->game_url : "", error);
}

void tb_draw_handover_id(char id[TB_ID_SIZE]) {
    uint8_t bits[TB_ID_SIZE / 2];
    randombytes_buf(bits, sizeof bits);
    sodium_bin2hex(id, TB_ID_SIZE, bits, sizeof bits);
}

tb_msg_Node tb_describe_node(const tb_node *node) {
    return (tb_msg_Node){.url = node->url, .game_url = node->game_url, .id = node->id};
}

tb_msg_Handover tb_describe_departure(const tb_departure *departure) {
    return (tb_msg_Handover){.id = departure->id, .has_to = true, .to = tb_describe_node(&departure->to)};
}

tb_msg_Error tb_describe_error(const tb_error *error, const tb_node *moved_to) {
    tb_msg_Node node = moved_to ? tb_describe_node(moved_to) : (tb_msg_Node){0};
    return (tb_msg_Error){tb_code_name(error->code), error->message, moved_to != NULL, node};
}

static size_t place_of(const tb_forwardings *forwardings, const char *world) {
    size_t place = 0;
    while (place < forwardings->count && strcmp(forwardings->items[place].world, world) != 0) {
        place++;
    }
    return place;
}

static void remove_at(tb_forwardings *forwardings, size_t place) {
    if (place < forwardings->count) {
        tb_forwarding *gap = &forwardings->items[place];
        memmove(gap, gap + 1, (--forwardings->count - place) * sizeof *gap);
    }
}

const tb_node *tb_forwardings_find(const tb_forwardings *forwardings, const char *world) {
    size_t place = place_of(forwardings, world);
    return place < forwardings->count ? &forwardings->items[place].to : NULL;
}

bool tb_forwardings_add(tb_forwardings *forwardings, const char *world, const tb_node *to) {
    tb_forwarding forwarding = {.to = *to};
    snprintf(forwarding.world, sizeof forwarding.world, "%s", world);
    if (forwardings->count == TB_MOST_FORWARDINGS) {
        remove_at(forwardings, 0);
    }
    return tb_push(forwardings, forwarding);
}

void tb_forwardings_remove(tb_forwardings *forwardings, const char *world) {
    remove_at(forwardings, place_of(forwardings, world));
}
