// A body has keys only while it moves. glTF cannot create or remove a node, so a body has a scale of 0 while it is not
// in the world.
#include "sim/export/animation.h"

#include "sim/export/exporter.h"
#include "sim/export/spool.h"

// Beyond this the keys alone would pass the 4 GiB that a GLB file can hold.
#define MOST_KEYS (UINT32_MAX / sizeof(tb_key))

typedef struct track {
    tb_body_id body;
    uint32_t node;
    tb_compound *colliders; // retained, because the exporter knows hulls by their addresses
    float birth, death;     // a death of 0 is yet to come
    tb_key last;            // the newest key, or before any the pose that it started with
    tb_key_list keys;
} track;

struct tb_animation {
    tb_glb glb;
    tb_exporter exporter;
    tb_spool spool;
    TB_ARRAY(track) tracks;
    TB_ARRAY(uint32_t) living; // indices of tracks
    tb_body_id last_body;      // the newest that has been looked at
    uint64_t first_tick;
    size_t key_count;
    float time; // of the last sample; below 0 before any
};

tb_animation *tb_animation_create(const tb_simulation *simulation) {
    tb_animation *self = calloc(1, sizeof *self);
    if (self) {
        tb_glb_init(&self->glb);
        self->exporter = (tb_exporter){.simulation = simulation, .glb = &self->glb};
        self->time = -1;
    }
    return self;
}

void tb_animation_destroy(tb_animation *self) {
    if (!self) {
        return;
    }
    for (size_t i = 0; i < self->tracks.count; i++) {
        tb_compound_release(self->tracks.items[i].colliders);
        tb_key_list_free(&self->tracks.items[i].keys);
    }
    tb_array_free(&self->tracks);
    tb_array_free(&self->living);
    tb_spool_free(&self->spool);
    tb_exporter_free(&self->exporter);
    tb_glb_free(&self->glb);
    free(self);
}

static void add_look(tb_animation *self, const tb_msg_Body *body, tb_look look, cJSON *body_node) {
    if (look.mesh) {
        cJSON *node = tb_glb_node(&self->glb, NULL, look.pose, look.scale);
        tb_write_look(&self->exporter, body, look.mesh, node);
        tb_glb_whole(&self->glb, tb_glb_list(&self->glb, body_node, "children"), NULL,
                     tb_glb_append(&self->glb, TB_GLB_NODES, node));
    }
}

static bool add_track(tb_animation *self, const tb_selection_member *member, float time) {
    tb_exporter *out = &self->exporter;
    tb_body_options options = tb_simulation_body_options(out->simulation, member->id);
    if (!member->is_chosen && options.type != TB_STATIC) {
        return true;
    }
    if (!tb_reserve(&self->tracks, self->tracks.count + 1) || !tb_push(&self->living, (uint32_t)self->tracks.count)) {
        return false;
    }
    tb_msg_Body body;
    tb_simulation_body(out->simulation, member->id, &body);
    tb_transform pose = TB_GET_POSE(&body, TB_TRANSFORM_IDENTITY);
    cJSON *node = tb_glb_node(&self->glb, body.name, pose, tb_splat(time > 0 ? 0 : 1));
    add_look(self, &body, tb_look_of_mesh(out, &body), node);
    for (uint32_t i = 0; i < options.colliders->count; i++) {
        add_look(self, &body, tb_look_of_collider(out, &body, i), node);
    }
    self->tracks.items[self->tracks.count++] = (track){
        .body = member->id,
        .node = tb_glb_append(&self->glb, TB_GLB_NODES, node),
        .colliders = tb_compound_retain(options.colliders),
        .birth = time,
        .last = {time, pose},
    };
    return !self->glb.failed;
}

static bool add_key(tb_animation *self, track *path, tb_key key, tb_error *error) {
    if (++self->key_count > MOST_KEYS) {
        return tb_fail(error, TB_TOO_LARGE, "a GLB file holds under 4 GiB; record fewer bodies or ticks");
    }
    path->last = key;
    return tb_spool_add(&self->spool, &path->keys, key, error);
}

// Keeps the body where it was until the last sample, so that it does not drift through a rest.
static bool hold_still(tb_animation *self, track *path, tb_error *error) {
    return (path->keys.count > 0 && path->last.time == self->time) ||
           add_key(self, path, (tb_key){self->time, path->last.pose}, error);
}

static bool follow(tb_animation *self, track *path, tb_key key, tb_error *error) {
    tb_transform was = path->last.pose;
    tb_quat is = key.pose.rotation;
    if (tb_quat_dot(is, was.rotation) < 0) { // the same turn, but not every player takes the short way to it
        is = key.pose.rotation = (tb_quat){-is.x, -is.y, -is.z, -is.w};
    }
    bool is_still = tb_is_zero(tb_sub(key.pose.position, was.position)) && is.w == was.rotation.w &&
                    tb_is_zero(tb_sub(tb_quat_vector(is), tb_quat_vector(was.rotation)));
    return is_still || (hold_still(self, path, error) && add_key(self, path, key, error));
}

bool tb_animation_sample(tb_animation *self, const tb_selection *selection, tb_error *error) {
    const tb_world *world = tb_simulation_world(self->exporter.simulation);
    self->first_tick = self->time < 0 ? tb_world_tick(world) : self->first_tick;
    float time = (float)((double)(tb_world_tick(world) - self->first_tick) / tb_world_get_options(world).tick_hz);
    if (time <= self->time) {
        return true; // after millions of ticks a float cannot tell each from the next, and times must rise
    }
    size_t kept = 0;
    for (size_t i = 0; i < self->living.count; i++) {
        track *path = &self->tracks.items[self->living.items[i]];
        if (!tb_body_exists(world, path->body)) {
            path->death = time;
        } else if (follow(self, path, (tb_key){time, tb_body_get_state(world, path->body).pose}, error)) {
            self->living.items[kept++] = self->living.items[i];
        } else {
            return false;
        }
    }
    self->living.count = kept;
    for (size_t i = 0; i < selection->bodies.count; i++) {
        const tb_selection_member *member = &selection->bodies.items[i];
        if (member->id > self->last_body && !add_track(self, member, time)) {
            return tb_fail_memory(error);
        }
    }
    self->last_body = selection->last_body;
    self->time = time;
    return true;
}

typedef struct sampler {
    const char *property, *interpolation;
    uint32_t times, values; // accessors
} sampler;

static void add_channel(tb_glb *glb, const track *path, sampler keys, size_t *channel_count) {
    cJSON *list = tb_glb_list(glb, glb->root, "animations");
    cJSON *clip = list && list->child ? list->child : tb_glb_object(glb, list, NULL);
    cJSON *entry = tb_glb_object(glb, tb_glb_list(glb, clip, "samplers"), NULL);
    tb_glb_whole(glb, entry, "input", keys.times);
    tb_glb_whole(glb, entry, "output", keys.values);
    tb_glb_text(glb, entry, "interpolation", keys.interpolation);
    cJSON *channel = tb_glb_object(glb, tb_glb_list(glb, clip, "channels"), NULL);
    tb_glb_whole(glb, channel, "sampler", (*channel_count)++);
    cJSON *target = tb_glb_object(glb, channel, "target");
    tb_glb_whole(glb, target, "node", path->node);
    tb_glb_text(glb, target, "path", keys.property);
}

static void add_lifetime(tb_glb *glb, const track *path, size_t *channel_count) {
    const float times[] = {0, path->birth, path->death};
    const float scales[][3] = {{0, 0, 0}, {1, 1, 1}, {0, 0, 0}};
    size_t first = path->birth > 0 ? 0 : 1;
    size_t count = (path->death > 0 ? 3 : 2) - first;
    if (count > 1) {
        sampler keys = {"scale", "STEP", .times = tb_glb_add_floats(glb, times + first, count, 1, TB_GLB_NO_TARGET)};
        keys.values = tb_glb_add_floats(glb, (const float *)scales + 3 * first, count, 3, TB_GLB_NO_TARGET);
        add_channel(glb, path, keys, channel_count);
    }
}

// What each moving body has in the buffer, in this order.
static const struct key_part {
    const char *property; // NULL for the times
    size_t offset, width;
} key_parts[] = {
    {NULL, offsetof(tb_key, time), 1},
    {"translation", offsetof(tb_key, pose.position), 3},
    {"rotation", offsetof(tb_key, pose.rotation), 4},
};

static void add_motion(tb_glb *glb, const track *path, size_t *channel_count) {
    const float span[] = {path->keys.first_time, path->last.time};
    uint32_t times = tb_glb_promise_floats(glb, path->keys.count, 1, span);
    for (size_t i = 1; i < TB_COUNT(key_parts); i++) {
        uint32_t values = tb_glb_promise_floats(glb, path->keys.count, key_parts[i].width, NULL);
        add_channel(glb, path, (sampler){key_parts[i].property, NULL, times, values}, channel_count);
    }
}

static bool finish_document(tb_animation *self, tb_error *error) {
    tb_glb *glb = &self->glb;
    cJSON *scene = cJSON_CreateObject();
    size_t channel_count = 0;
    for (size_t i = 0; i < self->tracks.count; i++) {
        tb_glb_whole(glb, tb_glb_list(glb, scene, "nodes"), NULL, self->tracks.items[i].node);
        add_lifetime(glb, &self->tracks.items[i], &channel_count);
    }
    tb_glb_whole(glb, glb->root, "scene", tb_glb_append(glb, TB_GLB_SCENES, scene));
    for (size_t i = 0; i < self->tracks.count; i++) {
        track *path = &self->tracks.items[i];
        if (path->keys.count == 0) {
            continue;
        }
        if (path->death == 0 && !hold_still(self, path, error)) { // so that the clip lasts as long as the run
            return false;
        }
        add_motion(glb, path, &channel_count);
    }
    return true;
}

typedef struct part_writer {
    FILE *stream;
    const struct key_part *part;
} part_writer;

static void write_part(void *context, const tb_key *key) {
    const part_writer *writer = context;
    fwrite((const char *)key + writer->part->offset, sizeof(float), writer->part->width, writer->stream);
}

bool tb_animation_write(tb_animation *self, FILE *stream, tb_error *error) {
    bool is_written = finish_document(self, error) && tb_glb_write(&self->glb, stream, error);
    for (size_t i = 0; is_written && i < self->tracks.count * TB_COUNT(key_parts); i++) {
        part_writer writer = {stream, &key_parts[i % TB_COUNT(key_parts)]};
        const track *path = &self->tracks.items[i / TB_COUNT(key_parts)];
        is_written = tb_spool_read(&self->spool, &path->keys, write_part, &writer, error);
    }
    return is_written;
}
