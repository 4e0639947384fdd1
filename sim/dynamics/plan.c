#include "sim/dynamics/plan.h"

#include "sim/base/sets.h"
#include "sim/dynamics/contact.h"
#include "sim/dynamics/graph.h"
#include "sim/dynamics/grouping.h"
#include "sim/dynamics/wheels.h"

enum {
    // Each kind of constraint has a stage for each of its colours, then a serial one.
    STAGE_COUNT = 64 + TB_STAGE_KIND_COUNT - TB_STAGE_JOINTS,

    // Within a stage, constraints with as many points or rows are put together.
    SIZE_CLASSES = 4,
    BINS = STAGE_COUNT * SIZE_CLASSES,

    SPARE_LINKS = TB_LINKS_AHEAD + TB_MAX_LANES,
};

typedef struct group_tally {
    uint32_t next_body; // first a count, then a cursor
    uint32_t bins[BINS];
} group_tally;

typedef struct planner {
    tb_world *world;
    tb_plan *plan;
    TB_ARRAY(tb_constraint) constraints;
    uint32_t *groups; // by awake index
    group_tally *tallies;
    tb_link *links;
    const tb_constraint **sources; // of each link
} planner;

static unsigned serial_stage(tb_stage_kind kind) {
    return tb_first_color(kind + 1) + kind - TB_STAGE_JOINTS;
}

// For the lowest of `colors`, or the serial stage if there is none.
static uint16_t bin_for(tb_stage_kind kind, uint64_t colors, unsigned size_class) {
    unsigned stage = colors ? (unsigned)__builtin_ctzll(colors) + kind - TB_STAGE_JOINTS : serial_stage(kind);
    return (uint16_t)(stage * SIZE_CLASSES + (colors ? size_class : 0));
}

// Joins the islands of a constraint's bodies, and returns it with all that depends on them filled in.
static tb_constraint connect_bodies(const planner *p, const uint32_t slots[2], tb_stage_kind kind, uint32_t owner) {
    const uint32_t *awake_indices = p->world->bodies.awake_indices;
    bool moves_a = tb_is_dynamic(p->world, slots[0]);
    bool moves_b = tb_is_dynamic(p->world, slots[1]);
    if (moves_a && moves_b) {
        uint32_t a = tb_set_of(p->plan->islands, awake_indices[slots[0]]);
        uint32_t b = tb_set_of(p->plan->islands, awake_indices[slots[1]]);
        p->plan->islands[a > b ? a : b] = a > b ? b : a;
    }
    return (tb_constraint){
        .slots = {slots[0], slots[1]},
        .members = {awake_indices[slots[!moves_a]], awake_indices[slots[moves_b]]},
        .owner = owner,
        .kind = (uint8_t)kind,
        .copies = kind == TB_STAGE_STATIC_CONTACTS ? 0 : (moves_a ? 0 : 1) + (moves_b ? 0 : 2),
    };
}

static bool list_contacts(planner *p) {
    tb_world *world = p->world;
    for (size_t i = 0; i < world->contacts.patched_count; i++) {
        uint32_t index = world->contacts.awake.items[i];
        const tb_contact *contact = tb_awake_contact(world, i, world->contacts.patched_count);
        tb_constraint listed = connect_bodies(p, contact->slots, tb_contact_kind(contact), index);
        uint64_t colors = contact->colors;
        p->plan->patch_count += contact->patch_count;
        for (uint32_t patch = 0; patch < contact->patch_count; patch++, colors &= colors - 1) {
            listed.record = &contact->patches[patch];
            listed.bin = bin_for(listed.kind, colors, contact->point_counts >> 2 * patch & 3);
            if (!tb_push_in(&world->scratch, &p->constraints, listed)) {
                return false;
            }
        }
    }
    return true;
}

static bool list_joints(planner *p) {
    tb_world *world = p->world;
    for (size_t i = 0; tb_stored_joint_count(world) > 0 && i < world->bodies.awake.count; i++) {
        uint32_t slot = world->bodies.awake.items[i];
        uint32_t edge = tb_is_dynamic(world, slot) ? world->bodies.records[slot].first_joint : TB_NONE;
        for (; edge != TB_NONE; edge = tb_joint_edge(world, edge)->next) {
            const tb_joint *joint = &world->joints.all.items[edge / 2];
            if (edge % 2 == 0 && tb_is_dynamic(world, joint->slots[1])) {
                continue; // B lists it
            }
            tb_constraint listed = connect_bodies(p, joint->slots, TB_STAGE_JOINTS, edge / 2);
            listed.record = joint->rows;
            listed.bin = bin_for(TB_STAGE_JOINTS, joint->color,
                                 (joint->row_count > 3) + (joint->row_count > 5) + (joint->row_count > 6));
            if (!tb_push_in(&world->scratch, &p->constraints, listed)) {
                return false;
            }
        }
    }
    return true;
}

// Wheels have no stage, but they do tie their body to its ground.
static void connect_wheels(const planner *p) {
    for (const tb_vehicle *vehicle = p->world->vehicles; vehicle; vehicle = vehicle->next) {
        for (size_t i = 0; tb_is_rolling(p->world, vehicle) && i < vehicle->wheel_count; i++) {
            if (vehicle->wheels[i].partner != TB_NONE) {
                connect_bodies(p, (uint32_t[]){vehicle->wheels[i].partner, vehicle->slot}, TB_STAGE_CONTACTS, 0);
            }
        }
    }
}

static bool find_islands(planner *p) {
    tb_world *world = p->world;
    uint32_t count = (uint32_t)world->bodies.awake.count;
    uint32_t *islands = p->plan->islands = tb_sets_make(&p->plan->memory, count);
    p->constraints.capacity = 2 * world->contacts.patched_count + tb_stored_joint_count(world);
    p->constraints.items = TB_NEW_RAW(&world->scratch, tb_constraint, p->constraints.capacity);
    if (!islands || !p->constraints.items) {
        return false;
    }

    if (!list_contacts(p) || !list_joints(p)) {
        return false;
    }
    connect_wheels(p);
    // A parent never comes after its child, so one pass points every body at its root.
    for (uint32_t i = 0; i < count; i++) {
        islands[i] = islands[islands[i]];
    }
    return true;
}

// The narrowest kernel that takes the stage in one batch, or else the widest that may be used.
static const tb_kernel *pick_kernel(const tb_world *world, size_t count) {
#if defined(__x86_64__)
    static const tb_kernel *const kernels[] = {&tb_kernel_1, &tb_kernel_4, &tb_kernel_8, &tb_kernel_16};
#else
    static const tb_kernel *const kernels[] = {&tb_kernel_1};
#endif
    tb_simd simd = TB_SIMD_SCALAR;
    while (simd < world->options.compute.simd && kernels[simd]->width < count) {
        simd++;
    }
    return kernels[simd];
}

static void add_stage(const planner *p, tb_group *group, tb_stage stage) {
    stage.kernel = pick_kernel(p->world, stage.is_serial ? 1 : stage.count);
    stage.batch_count = (stage.count + stage.kernel->width - 1) / stage.kernel->width;
    stage.offset = group->memory_size;
    const tb_kernel_part *part = stage.kernel->parts[stage.kind];
    stage.annex_size = part->annex_size ? part->annex_size(p->world->needs) : 0;
    group->memory_size += (stage.batch_count * (part->batch_size + stage.annex_size) + 63) / 64 * 64;
    group->stages[group->stage_count++] = stage;
}

// Turns a group's counts into stages and cursors. It has at least one idle body, at its end.
static bool lay_out_group(planner *p, tb_group *group, group_tally *tally, uint32_t *bodies, uint32_t *links) {
    group->stages = TB_NEW_RAW(&p->plan->memory, tb_stage, 1 + STAGE_COUNT);
    if (!group->stages) {
        return false;
    }
    uint32_t body_count = (tally->next_body / TB_MAX_LANES + 1) * TB_MAX_LANES;
    add_stage(p, group, (tb_stage){.kind = TB_STAGE_BODIES, .count = body_count, .first_body = *bodies});
    tally->next_body = *bodies;
    *bodies += body_count;

    tb_stage_kind kind = TB_STAGE_JOINTS;
    for (unsigned stage = 0; stage < STAGE_COUNT; stage++) {
        uint32_t first = *links;
        for (unsigned bin = stage * SIZE_CLASSES; bin < (stage + 1) * SIZE_CLASSES; bin++) {
            uint32_t count = tally->bins[bin];
            tally->bins[bin] = *links;
            *links += count;
        }
        bool is_serial = stage == serial_stage(kind);
        if (*links > first) {
            add_stage(p, group,
                      (tb_stage){.kind = kind,
                                 .is_serial = is_serial,
                                 .count = *links - first,
                                 .links = p->links + first,
                                 .idle_body = *bodies - 1});
        }
        kind += is_serial;
    }
    return true;
}

static bool lay_out(planner *p) {
    tb_plan *plan = p->plan;
    size_t awake_count = p->world->bodies.awake.count;
    p->tallies = TB_NEW(&p->world->scratch, group_tally, plan->group_count);
    p->sources = TB_NEW_RAW(&p->world->scratch, const tb_constraint *, p->constraints.count);
    p->links = TB_NEW_RAW(&plan->memory, tb_link, p->constraints.count + SPARE_LINKS);
    plan->groups = TB_NEW(&plan->memory, tb_group, plan->group_count);
    if (!p->tallies || !p->sources || !p->links || !plan->groups) {
        return false;
    }
    for (size_t i = 0; i < SPARE_LINKS; i++) {
        p->links[p->constraints.count + i] = (tb_link){.record = p->links};
    }
    for (size_t i = 0; i < awake_count; i++) {
        p->tallies[p->groups[i]].next_body++;
    }
    for (const tb_constraint *c = p->constraints.items; c < p->constraints.items + p->constraints.count; c++) {
        group_tally *tally = &p->tallies[tb_group_of(p->groups, c)];
        tally->bins[c->bin]++;
        tally->next_body += c->copies != 0;
    }
    uint32_t bodies = 0;
    uint32_t links = 0;
    for (size_t i = 0; i < plan->group_count; i++) {
        if (!lay_out_group(p, &plan->groups[i], &p->tallies[i], &bodies, &links)) {
            return false;
        }
    }
    plan->solver_bodies = TB_NEW_RAW(&plan->memory, uint32_t, awake_count);
    plan->slots = TB_NEW(&plan->memory, uint32_t, bodies + TB_LINKS_AHEAD); // idle bodies are copies of TB_WORLD_SLOT
    plan->motions = TB_NEW_RAW(&plan->memory, tb_solver_motion, bodies);
    plan->poses = TB_NEW_RAW(&plan->memory, tb_solver_pose, bodies);
    plan->warm_starts = TB_NEW_RAW(&plan->memory, tb_screw, bodies);
    return plan->solver_bodies && plan->slots && plan->motions && plan->poses && plan->warm_starts;
}

static uint32_t add_solver_body(const planner *p, group_tally *tally, uint32_t slot) {
    p->plan->slots[tally->next_body] = slot;
    return tally->next_body++;
}

static uint32_t link_end(const planner *p, group_tally *tally, const tb_constraint *c, int side) {
    uint32_t slot = c->slots[side];
    if (c->copies >> side & 1) {
        return add_solver_body(p, tally, slot);
    }
    bool is_static = side == 0 && c->kind == TB_STAGE_STATIC_CONTACTS;
    return is_static ? slot : p->plan->solver_bodies[p->world->bodies.awake_indices[slot]];
}

static void fill_stages(const planner *p) {
    const tb_indices *awake = &p->world->bodies.awake;
    for (size_t i = 0; i < awake->count; i++) {
        p->plan->solver_bodies[i] = add_solver_body(p, &p->tallies[p->groups[i]], awake->items[i]);
    }
    for (const tb_constraint *c = p->constraints.items; c < p->constraints.items + p->constraints.count; c++) {
        group_tally *tally = &p->tallies[tb_group_of(p->groups, c)];
        uint32_t at = tally->bins[c->bin]++;
        p->links[at].record = c->record;
        p->links[at].a = link_end(p, tally, c, 0);
        p->links[at].b = link_end(p, tally, c, 1);
        p->sources[at] = c;
    }
}

// Order matters in a serial stage, so it is that of ids. A contact's patches are together already, and stay so.
static bool sort_serial_stage(const planner *p, const tb_stage *stage) {
    const tb_world *world = p->world;
    size_t first = (size_t)(stage->links - p->links);
    tb_keyed *runs = TB_NEW_RAW(&p->world->scratch, tb_keyed, stage->count);
    const tb_link *unsorted = tb_arena_copy(&p->world->scratch, stage->links, stage->count * sizeof(tb_link));
    if (!runs || !unsorted) {
        return false;
    }
    size_t run_count = 0;
    for (uint32_t i = 0; i < stage->count; i++) {
        uint32_t owner = p->sources[first + i]->owner;
        uint64_t key =
            stage->kind == TB_STAGE_JOINTS ? world->joints.all.items[owner].id : world->contacts.all.items[owner].key;
        if (run_count == 0 || runs[run_count - 1].key != key) {
            runs[run_count++] = (tb_keyed){key, i, i};
        }
        runs[run_count - 1].other++;
    }
    tb_sort_keyed(runs, run_count);
    for (const tb_keyed *run = runs; run < runs + run_count; run++) {
        for (uint32_t i = run->index; i < run->other; i++) {
            p->links[first++] = unsorted[i];
        }
    }
    return true;
}

bool tb_make_plan(tb_world *world) {
    tb_plan *plan = &world->plan;
    tb_arena_reset(&plan->memory);
    *plan = (tb_plan){.memory = plan->memory};
    planner p = {.world = world, .plan = plan};
    p.groups = find_islands(&p) ? tb_form_groups(world, p.constraints.items, p.constraints.count) : NULL;
    if (!p.groups || !lay_out(&p)) {
        return false;
    }
    fill_stages(&p);
    for (const tb_group *group = plan->groups; group < plan->groups + plan->group_count; group++) {
        for (const tb_stage *stage = group->stages; stage < group->stages + group->stage_count; stage++) {
            if (stage->is_serial && !sort_serial_stage(&p, stage)) {
                return false;
            }
        }
    }
    world->plan_is_stale = false;
    return true;
}
