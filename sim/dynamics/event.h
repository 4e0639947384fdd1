// What happened in a world, to be read after a step or a change.
#pragma once

#include "sim/dynamics/joint.h"

typedef enum tb_event_kind {
    TB_EVENT_CONTACT_BEGIN, // once for a pair of bodies, however many of their colliders touch
    TB_EVENT_CONTACT_END,   // also when one of them is removed
    TB_EVENT_HIT,           // they met at more than TB_HIT_SPEED, whether or not they were touching elsewhere
    TB_EVENT_SENSOR_ENTER,  // A has the sensor; static bodies do not sense each other
    TB_EVENT_SENSOR_LEAVE,
    TB_EVENT_SLEEP,
    TB_EVENT_WAKE,
    TB_EVENT_JOINT_BROKEN,  // the joint is gone
    TB_EVENT_OUT_OF_BOUNDS, // the body is gone, and its joints with it
    TB_EVENT_GRAB,          // A is now held, by B or else by the world
    TB_EVENT_RELEASE,       // it no longer is, for whatever reason
    TB_EVENT_KIND_COUNT,
} tb_event_kind;

#define TB_HIT_SPEED 0.5f // m/s

typedef struct tb_event {
    uint64_t tick; // the world's tick once it had happened
    tb_event_kind kind;
    tb_body_id body_a, body_b; // B is 0 where only one body is concerned; in a contact or a hit, A has the lower id
    tb_joint_id joint;

    // Of a contact's beginning or a hit.
    tb_vec3 point;
    tb_vec3 normal; // from A to B
    float speed;    // of approach
    float impulse;  // along the normal, over the tick
} tb_event;

// Has the world record these kinds from now on; bit n is for kind n. Broken joints, strays, grabs and releases
// are always recorded. Watching changes no result.
void tb_world_watch(tb_world *world, uint32_t kinds);

// What has been recorded since the last tb_world_clear_events. The order is the same on every run: each tick, and each
// run of changes between ticks or calls to this, by kind and then by ids. The array is valid until the world next
// changes.
const tb_event *tb_world_events(tb_world *world, size_t *count);
void tb_world_clear_events(tb_world *world);
