#include "sim/export/series.h"

#include "sim/dynamics/contact_state.h"

// Every row starts with one.
typedef struct moment {
    uint64_t tick;
    double time;
} moment;

#define COLUMN(row, name, kind, member)                                                                                \
    { name, TB_CELL_##kind, offsetof(row, member) }
#define MOMENT_COLUMNS COLUMN(moment, "tick", TICK, tick), COLUMN(moment, "time", DOUBLE, time)

static moment now(const tb_simulation *simulation) {
    const tb_world *world = tb_simulation_world(simulation);
    uint64_t tick = tb_world_tick(world);
    return (moment){tick, (double)tick / tb_world_get_options(world).tick_hz};
}

typedef struct body_row {
    moment when;
    tb_selection_member body;
    tb_body_state state;
} body_row;

static const tb_column body_columns[] = {
    MOMENT_COLUMNS,
    COLUMN(body_row, "id", ID, body.id),
    COLUMN(body_row, "name", TEXT, body.name),
    COLUMN(body_row, "position", VECTOR, state.pose.position),
    COLUMN(body_row, "rotation", ROTATION, state.pose.rotation),
    COLUMN(body_row, "linear_velocity", VECTOR, state.linear_velocity),
    COLUMN(body_row, "angular_velocity", VECTOR, state.angular_velocity),
    COLUMN(body_row, "sleeping", FLAG, state.sleeping),
    {0},
};

static bool add_bodies(const tb_sheet *sheet, const tb_simulation *simulation, const tb_selection *selection) {
    body_row row = {.when = now(simulation)};
    for (size_t i = 0; i < selection->bodies.count; i++) {
        row.body = selection->bodies.items[i];
        if (row.body.is_chosen) {
            row.state = tb_body_get_state(tb_simulation_world(simulation), row.body.id);
            tb_sheet_add(sheet, &row);
        }
    }
    return true;
}

typedef struct contact_row {
    moment when;
    const char *name_a, *name_b;
    tb_contact_state state;
} contact_row;

static const tb_column contact_columns[] = {
    MOMENT_COLUMNS,
    COLUMN(contact_row, "body_a_id", ID, state.body_a),
    COLUMN(contact_row, "name_a", TEXT, name_a),
    COLUMN(contact_row, "body_b_id", ID, state.body_b),
    COLUMN(contact_row, "name_b", TEXT, name_b),
    COLUMN(contact_row, "point", VECTOR, state.point),
    COLUMN(contact_row, "normal", VECTOR, state.normal),
    COLUMN(contact_row, "normal_force", FLOAT, state.normal_force),
    COLUMN(contact_row, "friction", VECTOR, state.friction),
    {0},
};

typedef struct contact_list {
    const tb_selection *selection;
    moment when;
    TB_ARRAY(contact_row) rows;
    bool failed;
} contact_list;

static void gather_contact(void *context, const tb_contact_state *contact) {
    contact_list *list = context;
    const tb_selection_member *a = tb_selection_find(list->selection, contact->body_a);
    const tb_selection_member *b = tb_selection_find(list->selection, contact->body_b);
    if (a->is_chosen || b->is_chosen) {
        list->failed |= !tb_push(&list->rows, (contact_row){list->when, a->name, b->name, *contact});
    }
}

static int compare_contacts(const void *first, const void *second) {
    const tb_contact_state *a = &((const contact_row *)first)->state;
    const tb_contact_state *b = &((const contact_row *)second)->state;
    if (a->body_a != b->body_a) {
        return a->body_a < b->body_a ? -1 : 1;
    }
    if (a->body_b != b->body_b) {
        return a->body_b < b->body_b ? -1 : 1;
    }
    return (a->patch > b->patch) - (a->patch < b->patch);
}

static bool add_contacts(const tb_sheet *sheet, const tb_simulation *simulation, const tb_selection *selection) {
    contact_list list = {.selection = selection, .when = now(simulation)};
    tb_world_visit_contacts(tb_simulation_world(simulation), gather_contact, &list);
    if (list.rows.count > 0) {
        qsort(list.rows.items, list.rows.count, sizeof(contact_row), compare_contacts);
    }
    for (size_t i = 0; !list.failed && i < list.rows.count; i++) {
        tb_sheet_add(sheet, &list.rows.items[i]);
    }
    tb_array_free(&list.rows);
    return !list.failed;
}

typedef struct joint_row {
    moment when;
    tb_msg_JointState state;
} joint_row;

static const tb_column joint_columns[] = {
    MOMENT_COLUMNS,
    COLUMN(joint_row, "id", ID, state.id),
    COLUMN(joint_row, "name", TEXT, state.name),
    COLUMN(joint_row, "position", FLOAT, state.position),
    COLUMN(joint_row, "force", VECTOR, state.force),
    COLUMN(joint_row, "torque", VECTOR, state.torque),
    {0},
};

static bool add_joints(const tb_sheet *sheet, const tb_simulation *simulation, const tb_selection *selection) {
    joint_row row = {.when = now(simulation)};
    for (size_t i = 0; i < selection->joints.count; i++) {
        row.state = tb_simulation_joint_state(simulation, selection->joints.items[i]);
        tb_sheet_add(sheet, &row);
    }
    return true;
}

const tb_series tb_trajectory_series = {body_columns, add_bodies};
const tb_series tb_contact_series = {contact_columns, add_contacts};
const tb_series tb_joint_series = {joint_columns, add_joints};
