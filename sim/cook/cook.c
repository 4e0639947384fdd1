// Works out what each mesh lacks, cooks the meshes side by side, and gathers the results in the scene's order.
#include "sim/cook/cook.h"

#include "sim/cook/lod.h"
#include "sim/cook/modes.h"
#include "sim/scene/limits.h"
#include "sim/scene/members.h"

#include <pthread.h>
#include <stdio.h>

enum {
    MOST_WARNINGS = 8 // about single meshes; the rest are counted
};

// Sums the progress of meshes that are cooked side by side.
typedef struct tally {
    tb_progress listener;
    pthread_mutex_t lock;
    double done, total; // in the weights of tasks
    int hundredths;     // as last reported
} tally;

typedef struct mesh_task {
    tally *progress;
    double weight; // about how long it takes; 0 if there is nothing to do
    float share;   // of it that is done
    tb_orders orders;
    bool is_used; // by a body or a collider
    bool has_failed;
    tb_error error;
} mesh_task;

typedef struct kitchen {
    tb_msg_Scene *scene;
    tb_table meshes;
    mesh_task *tasks;                     // one for each mesh
    tb_arena results[TB_MAX_THREADS + 1]; // one for each seat
    tb_arena *arena;
    tb_arena scratch;
    uint64_t level_set_cells;
    tally progress;
} kitchen;

static mesh_task *task_of(kitchen *work, const tb_msg_Mesh *mesh) {
    return &work->tasks[mesh - work->scene->meshes.items];
}

static size_t first_new(const tb_msg_Mesh *mesh, const mesh_task *task) {
    return mesh->cooked.count - task->orders.entries.count;
}

// A scale that is wrong is left for the world to refuse.
static bool note_user(kitchen *work, tb_order *wanted, const tb_msg_Body *body) {
    tb_vec3 scale = TB_GET_VEC3(body, scale, tb_splat(1));
    wanted->moves |= body->type != tb_msg_Body_Type_STATIC;
    bool is_known = wanted->scales.count && tb_is_zero(tb_sub(wanted->scales.items[wanted->scales.count - 1], scale));
    return is_known || !tb_check_scale(scale, NULL) || tb_push_in(&work->scratch, &wanted->scales, scale);
}

static bool order(kitchen *work, tb_msg_Mesh *mesh, const tb_msg_Body *body, tb_error *error) {
    mesh_task *task = task_of(work, mesh);
    tb_msg_CookedCollision request = tb_collision_request(body);
    const tb_msg_CookedCollision *held = tb_find_cooked(mesh, &request);
    size_t entry = held ? (size_t)(held - mesh->cooked.items) : mesh->cooked.count;
    if (!held) {
        if (mesh->cooked.count >= TB_MAX_COOKED_VARIANTS) {
            return tb_fail(error, TB_TOO_LARGE, "its mesh would be cooked in more than %d ways",
                           TB_MAX_COOKED_VARIANTS);
        }
        if (!tb_reserve_in(&work->scratch, &task->orders.entries, task->orders.entries.count + 1) ||
            !tb_push_in(work->arena, &mesh->cooked, request)) {
            return tb_fail_memory(error);
        }
        task->orders.entries.items[task->orders.entries.count++] = (tb_order){0};
    }
    size_t first = first_new(mesh, task);
    return entry < first || note_user(work, &task->orders.entries.items[entry - first], body) || tb_fail_memory(error);
}

static tb_msg_Mesh *use_mesh(kitchen *work, const char *name, tb_error *error) {
    tb_msg_Mesh *mesh = tb_find_mesh(&work->meshes, name, error);
    if (mesh) {
        task_of(work, mesh)->is_used = true;
    }
    return mesh;
}

static bool order_grid(kitchen *work, const char *name, uint32_t resolution, tb_error *error) {
    tb_msg_Mesh *mesh = use_mesh(work, name, error);
    if (!mesh || tb_find_level_set(mesh, resolution)) {
        return mesh != NULL;
    }
    if (resolution < TB_LEVEL_SET_MIN_RESOLUTION || resolution > TB_LEVEL_SET_MAX_RESOLUTION) {
        return tb_fail(error, TB_INVALID, "level_set: resolution is %u, but must be from %d to %d", resolution,
                       TB_LEVEL_SET_MIN_RESOLUTION, TB_LEVEL_SET_MAX_RESOLUTION);
    }
    work->level_set_cells += (uint64_t)resolution * resolution * resolution;
    if (work->level_set_cells > TB_MAX_LEVEL_SET_CELLS) {
        return tb_fail(error, TB_TOO_LARGE, "a world's level sets may have at most %d cells", TB_MAX_LEVEL_SET_CELLS);
    }
    if (!tb_push_in(work->arena, &mesh->level_sets, (tb_msg_CookedLevelSet){.resolution = resolution})) {
        return tb_fail_memory(error);
    }
    task_of(work, mesh)->orders.grid_count++;
    return true;
}

static bool plan_collider(kitchen *work, const tb_msg_Collider *collider, tb_error *error) {
    if (collider->which_shape == tb_msg_Collider_level_set_tag) {
        const tb_msg_LevelSet *set = &collider->shape.level_set;
        return order_grid(work, set->mesh, TB_GET(set, resolution, TB_LEVEL_SET_DEFAULT_RESOLUTION), error);
    }
    return collider->which_shape != tb_msg_Collider_triangle_mesh_tag ||
           use_mesh(work, collider->shape.triangle_mesh.mesh, error);
}

static bool plan_body(kitchen *work, const tb_msg_Body *body, tb_error *error) {
    for (size_t i = 0; i < body->colliders.count; i++) {
        if (!plan_collider(work, &body->colliders.items[i], error)) {
            return tb_fail_at(error, "colliders[%zu]", i);
        }
    }
    if (body->has_collision && !tb_check_collision_options(&body->collision, error)) {
        return tb_fail_at(error, "collision");
    }
    if (body->has_collision && body->collision.complex_mesh && !use_mesh(work, body->collision.complex_mesh, error)) {
        return tb_fail_at(error, "collision: complex_mesh");
    }
    if (!body->mesh) {
        return true;
    }
    tb_msg_Mesh *mesh = use_mesh(work, body->mesh, error);
    if (!mesh || !tb_wants_generated_collision(body)) {
        return mesh != NULL;
    }
    bool wants_grid = tb_collision_request(body).options.mode == tb_msg_Collision_Mode_LEVEL_SET;
    return order(work, mesh, body, error) &&
           (!wants_grid || order_grid(work, body->mesh, TB_LEVEL_SET_DEFAULT_RESOLUTION, error));
}

// An artist's collision may have triangles of its own.
static void use_cooked_meshes(kitchen *work, const tb_msg_Mesh *mesh) {
    for (size_t entry = 0; entry < mesh->cooked.count; entry++) {
        const tb_msg_CookedCollision *cooked = &mesh->cooked.items[entry];
        for (size_t i = 0; cooked->authored && i < cooked->colliders.count; i++) {
            if (cooked->colliders.items[i].which_shape == tb_msg_Collider_triangle_mesh_tag) {
                use_mesh(work, cooked->colliders.items[i].shape.triangle_mesh.mesh, NULL);
            }
        }
    }
}

// Appends an empty entry to a mesh for each way in which it has yet to be cooked.
static bool plan(kitchen *work, tb_error *error) {
    tb_msg_Scene *scene = work->scene;
    if (!tb_index_meshes(scene, &work->meshes, error)) {
        return false;
    }
    tb_scene_cursor bodies = {0};
    for (const tb_msg_Body *body; (body = tb_next_body(scene, &bodies));) {
        if (!plan_body(work, body, error)) {
            (void)tb_fail_in(error, "bodies", bodies.index - 1, body->name);
            return bodies.part > 0 &&
                   tb_fail_in(error, "prefabs", bodies.part - 1, tb_scene_part(scene, bodies.part).name);
        }
    }
    for (size_t i = 0; i < scene->meshes.count; i++) {
        for (size_t level = 0; level < scene->meshes.items[i].lods.count; level++) {
            use_mesh(work, scene->meshes.items[i].lods.items[level], NULL);
        }
        use_cooked_meshes(work, &scene->meshes.items[i]);
    }
    // A mesh that nothing uses is there for commands to spawn.
    static const tb_msg_Body spawned = {.type = tb_msg_Body_Type_DYNAMIC};
    for (size_t i = 0; i < scene->meshes.count; i++) {
        tb_msg_Mesh *mesh = &scene->meshes.items[i];
        if (!work->tasks[i].is_used && !order(work, mesh, &spawned, error)) {
            return tb_fail_in(error, "meshes", i, mesh->name);
        }
    }
    return true;
}

static void weigh_tasks(kitchen *work) {
    for (size_t i = 0; i < work->scene->meshes.count; i++) {
        const tb_msg_Mesh *mesh = &work->scene->meshes.items[i];
        mesh_task *task = &work->tasks[i];
        size_t steps = task->orders.entries.count + task->orders.grid_count;
        task->weight = (double)steps * sqrt((double)(mesh->vertices.count + mesh->indices.count));
        task->progress = &work->progress;
        work->progress.total += task->weight;
    }
}

static void report_mesh(void *context, float share) {
    mesh_task *task = context;
    tally *sum = task->progress;
    if (!sum->listener.report || !(share > task->share)) {
        return;
    }
    pthread_mutex_lock(&sum->lock);
    sum->done += task->weight * ((double)share - task->share);
    task->share = share;
    int hundredths = (int)(100 * sum->done / sum->total + 1e-3);
    if (hundredths > sum->hundredths) {
        sum->hundredths = hundredths;
        tb_report_progress(sum->listener, (float)hundredths / 100);
    }
    pthread_mutex_unlock(&sum->lock);
}

static void cook_meshes(void *context, size_t begin, size_t end, int seat) {
    kitchen *work = context;
    for (size_t i = begin; i < end; i++) {
        tb_msg_Mesh *mesh = &work->scene->meshes.items[i];
        mesh_task *task = &work->tasks[i];
        task->has_failed =
            task->weight > 0 && !tb_cook_mesh(mesh, &work->meshes, &task->orders, (tb_progress){report_mesh, task},
                                              &work->results[seat], &task->error);
    }
}

// Moves the new entries out of the seats' arenas.
static bool gather(kitchen *work, tb_error *error) {
    for (size_t i = 0; i < work->scene->meshes.count; i++) {
        tb_msg_Mesh *mesh = &work->scene->meshes.items[i];
        if (work->tasks[i].has_failed) {
            tb_error_set(error, work->tasks[i].error.code, "%s", work->tasks[i].error.message);
            return tb_fail_in(error, "meshes", i, mesh->name);
        }
        for (size_t entry = first_new(mesh, &work->tasks[i]); entry < mesh->cooked.count; entry++) {
            tb_msg_CookedCollision made = mesh->cooked.items[entry];
            if (!tb_copy_message(&tb_type_CookedCollision, &made, work->arena, &mesh->cooked.items[entry])) {
                return tb_fail_memory(error);
            }
        }
        for (size_t entry = mesh->level_sets.count - work->tasks[i].orders.grid_count; entry < mesh->level_sets.count;
             entry++) {
            tb_msg_CookedLevelSet made = mesh->level_sets.items[entry];
            if (!tb_copy_message(&tb_type_CookedLevelSet, &made, work->arena, &mesh->level_sets.items[entry])) {
                return tb_fail_memory(error);
            }
        }
    }
    return true;
}

static void warn_of_misses(const kitchen *work, tb_warnings warnings) {
    char line[320];
    size_t count = 0;
    for (size_t i = 0; i < work->scene->meshes.count; i++) {
        const tb_msg_Mesh *mesh = &work->scene->meshes.items[i];
        const mesh_task *task = &work->tasks[i];
        for (size_t entry = first_new(mesh, task); entry < mesh->cooked.count; entry++) {
            if (task->orders.entries.items[entry - first_new(mesh, task)].misses && ++count <= MOST_WARNINGS) {
                snprintf(line, sizeof line,
                         "mesh \"%.100s\": its collision misses the tolerance, with a gap of %.3g of its longest side",
                         mesh->name, mesh->cooked.items[entry].error);
                tb_make_printable(line);
                warnings.add(warnings.context, line);
            }
        }
    }
    if (count > MOST_WARNINGS) {
        snprintf(line, sizeof line, "the collision of %zu more meshes misses the tolerance", count - MOST_WARNINGS);
        warnings.add(warnings.context, line);
    }
}

static bool cook_all(kitchen *work, tb_team *team, tb_error *error) {
    if (!plan(work, error)) {
        return false;
    }
    weigh_tasks(work);
    if (team) {
        tb_team_for(team, work->scene->meshes.count, 1, cook_meshes, work);
        tb_team_dismiss(team);
    } else {
        cook_meshes(work, 0, work->scene->meshes.count, 0);
    }
    return gather(work, error);
}

static bool cook_collision(tb_msg_Scene *scene, tb_team *team, tb_warnings warnings, tb_progress progress,
                           tb_arena *arena, tb_error *error) {
    kitchen work = {.scene = scene,
                    .tasks = calloc(scene->meshes.count + 1, sizeof(mesh_task)),
                    .arena = arena,
                    .progress = {.listener = progress, .lock = PTHREAD_MUTEX_INITIALIZER}};
    if (!work.tasks) {
        return tb_fail_memory(error);
    }
    bool is_cooked = cook_all(&work, team, error);
    if (is_cooked && warnings.add) {
        warn_of_misses(&work, warnings);
    }
    for (size_t i = 0; !is_cooked && i < scene->meshes.count; i++) {
        scene->meshes.items[i].cooked.count -= work.tasks[i].orders.entries.count;
        scene->meshes.items[i].level_sets.count -= work.tasks[i].orders.grid_count;
    }
    for (size_t seat = 0; seat < TB_COUNT(work.results); seat++) {
        tb_arena_free(&work.results[seat]);
    }
    tb_arena_free(&work.scratch);
    tb_table_free(&work.meshes);
    free(work.tasks);
    return is_cooked;
}

bool tb_cook(tb_msg_Scene *scene, tb_team *team, tb_warnings warnings, tb_progress progress, tb_arena *arena,
             tb_error *error) {
    tb_msg_Scene detailed = *scene;
    if (!tb_add_lods(&detailed, arena, error) || !cook_collision(&detailed, team, warnings, progress, arena, error)) {
        return false;
    }
    *scene = detailed;
    return true;
}
