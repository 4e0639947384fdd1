// What a subscriber has asked for, checked and with the defaults filled in.
#pragma once

#include "server/host/packet.h"
#include "sim/scene/events.h"
#include "sim/scene/sight.h"

// A body is wanted if it is among `ids` or is `center_body`, or if there are conditions and it meets them all.
typedef struct tb_interest {
    bool is_narrowed; // if not, every body is wanted
    bool has_conditions;
    bool has_region, has_layers;
    tb_aabb region;
    uint32_t layers;
    tb_body_id center_body; // 0 for none
    float radius;
    const tb_body_id *ids; // in rising order
    size_t id_count;
    tb_sight sight; // what is not seen is not wanted, whatever the rest says
} tb_interest;

typedef struct tb_precision {
    float metres, radians;
    bool has_velocities;
} tb_precision;

typedef struct tb_terms {
    tb_encoding encoding;
    bool is_compact;
    tb_event_kinds event_kinds;
    float rate;      // snapshots a second; 0 for one in every tick
    uint32_t budget; // bytes a second; 0 for no limit
    float hold;      // seconds; 0 for none. It changes nothing that is sent.
    tb_precision precision;
    tb_interest interest;
} tb_terms;

// The terms point into `asked`, whose ids this sorts.
bool tb_read_terms(tb_msg_Subscribe *asked, tb_encoding encoding, tb_terms *terms, tb_error *error);

// A copy on the heap, which is freed with free(). NULL when memory runs out.
tb_terms *tb_copy_terms(const tb_terms *terms);

bool tb_same_terms(const tb_terms *a, const tb_terms *b);
bool tb_same_precision(tb_precision a, tb_precision b);

// Whether a body with these bounds and layers is wanted, if it is seen. `center` is NULL unless `center_body` exists.
bool tb_is_wanted(const tb_interest *interest, const tb_vec3 *center, tb_body_id id, tb_aabb bounds, uint32_t layers);
