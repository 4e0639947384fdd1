// Each sub-step solves every constraint once with soft springs, moves the bodies, and solves once more without the
// springs. See Macklin and others, "Small Steps in Physics Simulation" (2019), and Catto, "Solver2D" (2024).
#include "sim/dynamics/solver.h"

#include "sim/dynamics/tuning.h"
#include "sim/dynamics/wheels.h"

enum {
    // The constraints in one piece of a shared stage: a few microseconds, against a hand-over of a fraction of one.
    STAGE_GRAIN = 64,

    // A body that strikes with several patches at once needs them to agree.
    BOUNCE_PASSES = 3,

    // Preparing takes about as long as this many other passes.
    PREPARE_WEIGHT = 6,
};

static const tb_pass substep_passes[] = {TB_PASS_WARM_START, TB_PASS_SOLVE, TB_PASS_ADVANCE, TB_PASS_RELAX};

// A tick's passes are numbered: one to prepare, those of the sub-steps, those for bounces, and one to finish.
typedef struct solver {
    tb_world *world;
    tb_solver_view view;
    size_t last_relax, pass_count;
} solver;

typedef struct group_run {
    tb_solver_view view;
    const tb_group *group;
    char *memory;
    tb_fleet fleet;
    tb_team *team; // NULL if one thread has the group to itself

    // What the team is at.
    const tb_stage *stage;
    tb_pass_function *function;
} group_run;

static tb_softness soften(float frequency_share, float damping_ratio, float substep_time) {
    float angle = 2 * TB_PI * frequency_share; // of the spring's phase in a sub-step
    float resistance = 2 * damping_ratio + angle;
    return (tb_softness){angle / (resistance * substep_time), 1 - 1 / (1 + angle * resistance)};
}

int tb_substep_count(const tb_world *world) {
    int substeps = (int)ceilf(TB_MIN_SUBSTEP_RATE / world->options.tick_hz);
    return substeps < TB_MIN_SUBSTEPS ? TB_MIN_SUBSTEPS : substeps;
}

static solver make_solver(tb_world *world) {
    int substeps = tb_substep_count(world);
    float substep_time = world->tick_time / (float)substeps;
    float speed_gain = tb_length(world->options.gravity) * tb_minf(world->tick_time, 1.0f / 60);
    tb_solver_view view = {
        .tick_time = world->tick_time,
        .substep_time = substep_time,
        .substep_rate = 1 / substep_time,
        .gravity = world->options.gravity,
        .bounce_speed = tb_maxf(TB_BOUNCE_TICKS * speed_gain, TB_MIN_BOUNCE_SPEED),
        .contact_softness = soften(TB_CONTACT_FREQUENCY, TB_CONTACT_DAMPING_RATIO, substep_time),
        .joint_softness = soften(TB_JOINT_FREQUENCY, TB_JOINT_DAMPING_RATIO, substep_time),
        .frames = world->bodies.frames,
        .velocities = world->bodies.velocities,
        .inertias = world->bodies.inertias,
        .freedoms = world->bodies.freedoms,
        .loads = world->bodies.loads,
        .slots = world->plan.slots,
        .motions = world->plan.motions,
        .poses = world->plan.poses,
        .warm_starts = world->plan.warm_starts,
    };
    size_t last_relax = (size_t)substeps * TB_COUNT(substep_passes);
    return (solver){world, view, last_relax, last_relax + (world->needs.bounces ? BOUNCE_PASSES : 0) + 2};
}

static tb_pass pass_at(const solver *s, size_t number) {
    if (number > s->last_relax) {
        return number + 1 < s->pass_count ? TB_PASS_BOUNCE : TB_PASS_FINISH;
    }
    return number > 0 ? substep_passes[(number - 1) % TB_COUNT(substep_passes)] : TB_PASS_PREPARE;
}

static void run_batches(void *context, size_t begin, size_t end, int seat) {
    (void)seat;
    const group_run *run = context;
    run->function(&run->view, run->stage, run->memory + run->stage->offset, begin, end);
}

static void run_pass(const solver *s, group_run *run, size_t number) {
    tb_pass pass = pass_at(s, number);
    run->view.is_last_substep = number + TB_COUNT(substep_passes) > s->last_relax;
    for (const tb_stage *stage = run->group->stages; stage < run->group->stages + run->group->stage_count; stage++) {
        run->stage = stage;
        run->function = stage->kernel->parts[stage->kind]->passes[pass];
        if (run->function && run->team && !stage->is_serial) {
            tb_team_for(run->team, stage->batch_count, STAGE_GRAIN / stage->kernel->width, run_batches, run);
        } else if (run->function) {
            run_batches(run, 0, stage->batch_count, 0);
        }
        if (stage->kind == TB_STAGE_BODIES) {
            tb_run_fleet(&run->fleet, &run->view, pass);
        }
    }
}

static void solve_group(const solver *s, const tb_group *group, tb_seat *seat, tb_team *team) {
    tb_arena *memory = seat == s->world->seats ? &s->world->scratch : &seat->memory;
    tb_arena_reset(memory);
    group_run run = {
        .view = s->view,
        .group = group,
        .memory = tb_arena_alloc_raw(memory, group->memory_size, 1),
        .team = team,
    };
    if (!run.memory || !tb_gather_fleet(s->world, group, memory, &run.fleet)) {
        seat->failed = true;
        return;
    }
    for (size_t pass = 0; pass < s->pass_count; pass++) {
        run_pass(s, &run, pass);
    }
}

static void solve_own_groups(void *context, size_t begin, size_t end, int seat) {
    const solver *s = context;
    const tb_plan *plan = &s->world->plan;
    for (size_t i = begin; i < end; i++) {
        solve_group(s, &plan->groups[plan->first_own + i], &s->world->seats[seat], NULL);
    }
}

// Each pass runs along a train's bands, as close behind the one before it as it can. A band therefore has its whole
// tick while it is in the cache, and then leaves its memory to a later one. Threads each take a stretch of the passes.
// Stencil codes know this as time skewing.
typedef struct wave {
    const solver *solver;
    const tb_group *bands;
    size_t band_count;
    size_t stretch_count;
    size_t *lags;  // by pass: how many bands it is behind the first
    char **berths; // the memory of the bands under the wave, which take it in turn
    size_t berth_count;
    size_t front; // the band that the first pass is at
} wave;

static size_t stretch_of(const wave *w, size_t pass) {
    return pass ? (pass + PREPARE_WEIGHT) * w->stretch_count / (w->solver->pass_count + PREPARE_WEIGHT) : 0;
}

// A band's constraints also move the bodies of the band before it, so a pass that has any must be a band ahead of the
// next. Two threads keep one more between them.
static bool space_passes(wave *w) {
    const solver *s = w->solver;
    w->lags = TB_NEW(&s->world->scratch, size_t, s->pass_count);
    for (size_t i = 1; w->lags && i < s->pass_count; i++) {
        tb_pass before = pass_at(s, i - 1);
        bool is_for_bodies =
            before == TB_PASS_ADVANCE || (before == TB_PASS_WARM_START && tb_stored_joint_count(s->world) == 0);
        w->lags[i] = w->lags[i - 1] + !is_for_bodies + (stretch_of(w, i) != stretch_of(w, i - 1));
    }
    return w->lags != NULL;
}

static bool make_berths(wave *w) {
    tb_arena *scratch = &w->solver->world->scratch;
    w->berth_count = w->lags[w->solver->pass_count - 1] + 1;
    w->berths = TB_NEW(scratch, char *, w->berth_count);
    for (size_t i = 0; w->berths && i < w->berth_count; i++) {
        size_t size = 0;
        for (size_t band = i; band < w->band_count; band += w->berth_count) {
            size = w->bands[band].memory_size > size ? w->bands[band].memory_size : size;
        }
        w->berths[i] = tb_arena_alloc_raw(scratch, size, 1);
        if (!w->berths[i]) {
            return false;
        }
    }
    return w->berths != NULL;
}

static void run_stretches(void *context, size_t begin, size_t end, int seat) {
    (void)seat;
    const wave *w = context;
    group_run run = {.view = w->solver->view};
    for (size_t pass = 0; pass < w->solver->pass_count && w->lags[pass] <= w->front; pass++) {
        size_t band = w->front - w->lags[pass];
        if (band < w->band_count && stretch_of(w, pass) >= begin && stretch_of(w, pass) < end) {
            run.group = &w->bands[band];
            run.memory = w->berths[band % w->berth_count];
            run_pass(w->solver, &run, pass);
        }
    }
}

static bool solve_train(const solver *s, const tb_train *train) {
    tb_world *world = s->world;
    tb_arena_reset(&world->scratch);
    wave w = {
        .solver = s,
        .bands = world->plan.groups + train->first_group,
        .band_count = train->group_count,
        .stretch_count = (size_t)tb_team_size(world->team),
    };
    if (!space_passes(&w) || !make_berths(&w)) {
        return false;
    }
    for (; w.front + 1 < w.band_count + w.berth_count; w.front++) {
        tb_team_for(world->team, w.stretch_count, 1, run_stretches, &w);
    }
    return true;
}

bool tb_solve(tb_world *world) {
    const tb_plan *plan = &world->plan;
    solver s = make_solver(world);
    bool failed = false;
    for (size_t i = 0; i < plan->train_count; i++) {
        failed |= !solve_train(&s, &plan->trains[i]);
    }
    for (size_t i = plan->first_shared; i < plan->first_own; i++) {
        solve_group(&s, &plan->groups[i], &world->seats[0], world->team);
    }
    tb_team_for(world->team, plan->group_count - plan->first_own, 1, solve_own_groups, &s);
    for (int seat = 0; seat < tb_team_size(world->team); seat++) {
        failed |= world->seats[seat].failed;
    }
    return !failed;
}
