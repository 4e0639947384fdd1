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
};

typedef struct solver {
    tb_world *world;
    tb_solver_view view;
    int substeps;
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
    return (solver){world, view, substeps};
}

static void run_batches(void *context, size_t begin, size_t end, int seat) {
    (void)seat;
    const group_run *run = context;
    run->function(&run->view, run->stage, run->memory + run->stage->offset, begin, end);
}

static void run_pass(group_run *run, tb_pass pass) {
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
    run_pass(&run, TB_PASS_PREPARE);
    for (int substep = 0; substep < s->substeps; substep++) {
        run.view.is_last_substep = substep == s->substeps - 1;
        run_pass(&run, TB_PASS_WARM_START);
        run_pass(&run, TB_PASS_SOLVE);
        run_pass(&run, TB_PASS_ADVANCE);
        run_pass(&run, TB_PASS_RELAX);
    }
    for (int i = 0; s->world->needs.bounces && i < BOUNCE_PASSES; i++) {
        run_pass(&run, TB_PASS_BOUNCE);
    }
    run_pass(&run, TB_PASS_FINISH);
}

static void solve_own_groups(void *context, size_t begin, size_t end, int seat) {
    const solver *s = context;
    const tb_plan *plan = &s->world->plan;
    for (size_t i = begin; i < end; i++) {
        solve_group(s, &plan->groups[plan->shared_count + i], &s->world->seats[seat], NULL);
    }
}

bool tb_solve(tb_world *world) {
    const tb_plan *plan = &world->plan;
    solver s = make_solver(world);
    for (size_t i = 0; i < plan->shared_count; i++) {
        solve_group(&s, &plan->groups[i], &world->seats[0], world->team);
    }
    tb_team_for(world->team, plan->group_count - plan->shared_count, 1, solve_own_groups, &s);

    bool failed = false;
    for (int seat = 0; seat < tb_team_size(world->team); seat++) {
        failed |= world->seats[seat].failed;
    }
    return !failed;
}
