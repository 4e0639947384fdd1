#include "sim/import/conventions.h"

#include "sim/import/marks.h"
#include "sim/import/parts.h"

typedef struct node_role {
    tb_word name;
    tb_mark mark;
    uint32_t proxy_mesh;    // what it held, if it is not drawn; or TB_NONE
    uint32_t rigid;         // the nearest rigid node above it, or TB_NONE
    bool takes_descendants; // their meshes become part of its own
    tb_model_parts proxies; // those that are meant for it
} node_role;

typedef struct tree {
    tb_reader *reader;
    tb_model *model;
    tb_model_node *nodes;
    node_role *roles;
    uint32_t count;
    const tb_affine *placements;
    tb_map named;        // a node, by tb_hash_name_in
    uint32_t sole_drawn; // the file's only drawn node, or TB_NONE
} tree;

// A name may be used many times over in a file, so it is looked for nearby first.
enum {
    ANYWHERE = 0
};

static uint64_t among_children_of(uint32_t parent) {
    return 2 * (uint64_t)parent + 1;
}

static uint64_t only(uint32_t node) {
    return 2 * (uint64_t)node + 2;
}

static const tb_word nothing = {"", 0};

static const tb_msg_Body static_body = {.type = tb_msg_Body_Type_STATIC};
static const tb_msg_Body dynamic_body = {.type = tb_msg_Body_Type_DYNAMIC};

#define STATIC_BODY_WITH(way)                                                                                          \
    { .type = tb_msg_Body_Type_STATIC, .has_collision = true, .collision = {.has_mode = true, .mode = (way)}, }
static const tb_msg_Body static_triangles = STATIC_BODY_WITH(tb_msg_Collision_Mode_MESH);
static const tb_msg_Body static_hull = STATIC_BODY_WITH(tb_msg_Collision_Mode_HULL);
static const tb_msg_Body static_scenery = STATIC_BODY_WITH(tb_msg_Collision_Mode_NONE);

static bool is_drawn(const tree *work, uint32_t node) {
    return node != TB_NONE && tb_model_has_faces(work->model, work->nodes[node].mesh);
}

static tb_word name_of(const tb_model *model, const tb_model_node *node) {
    bool has_own = (node->name && *node->name) || node->mesh == TB_NONE;
    const char *name = has_own ? node->name : model->meshes.items[node->mesh].name;
    return name ? (tb_word){name, strlen(name)} : nothing;
}

static bool has_marks(const tb_model *model) {
    for (size_t i = 0; i < model->nodes.count; i++) {
        if (tb_read_mark(name_of(model, &model->nodes.items[i])).meaning != TB_UNMARKED) {
            return true;
        }
    }
    return false;
}

// Also takes the meshes from the nodes that are not to be drawn.
static void read_role(tree *work, uint32_t index) {
    static const node_role world = {.rigid = TB_NONE};
    tb_model_node *node = &work->nodes[index];
    const node_role *parent = node->parent == TB_NONE ? &world : &work->roles[node->parent];
    node_role *role = &work->roles[index];
    role->name = name_of(work->model, node);
    role->mark = parent->mark.meaning == TB_MARK_LEFT_OUT ? parent->mark : tb_read_mark(role->name);
    role->rigid = parent->mark.meaning == TB_MARK_RIGID ? node->parent : parent->rigid;

    bool is_proxy = role->mark.meaning == TB_MARK_PROXY || role->mark.meaning == TB_MARK_UNSEEN;
    role->proxy_mesh = is_proxy && is_drawn(work, index) ? node->mesh : TB_NONE;
    if (is_proxy || role->mark.meaning == TB_MARK_LEFT_OUT) {
        node->mesh = TB_NONE;
        node->physics = NULL;
    }
    if (role->mark.meaning == TB_MARK_SOLID && !node->physics && is_drawn(work, index)) {
        node->physics = role->mark.kind == TB_MESH ? &static_triangles : &static_hull;
    }
    role->takes_descendants = role->mark.meaning == TB_MARK_RIGID;
}

// The first node to claim a key keeps it.
static bool claim(tree *work, uint64_t key, uint32_t node) {
    return tb_map_get(&work->named, key) != TB_NONE || tb_map_set(&work->named, key, node) ||
           tb_fail_memory(work->reader->error);
}

static uint64_t key_among_siblings(const tree *work, uint32_t node) {
    const tb_mark *mark = &work->roles[node].mark;
    return tb_hash_name_in(among_children_of(work->nodes[node].parent), mark->stem, mark->copy);
}

// "Crate_LOD2" belongs to its sibling "Crate_LOD0", or else "Crate".
static bool fold_levels(tree *work) {
    bool done = true;
    for (int level = 0; level <= TB_LAST_MARKED_LEVEL; level++) {
        for (uint32_t i = 0; done && i < work->count; i++) {
            const tb_mark *mark = &work->roles[i].mark;
            if (level == 0 && mark->meaning == TB_MARK_LEVEL && mark->level == 0) {
                done = tb_map_set(&work->named, key_among_siblings(work, i), i) || tb_fail_memory(work->reader->error);
            } else if (level == 0 && mark->meaning != TB_MARK_LEVEL && is_drawn(work, i)) {
                done = claim(work, key_among_siblings(work, i), i);
            } else if (level > 0 && mark->meaning == TB_MARK_LEVEL && mark->level == level) {
                uint32_t fine = tb_map_get(&work->named, key_among_siblings(work, i));
                done = fine == TB_NONE ||
                       tb_fold_level_of_detail(work->reader, work->model, work->placements, fine, i, (size_t)level);
            }
        }
    }
    tb_map_free(&work->named);
    return done;
}

static bool claim_name(tree *work, uint32_t node, tb_word stem, tb_word copy) {
    return claim(work, tb_hash_name_in(only(node), stem, copy), node) &&
           claim(work, tb_hash_name_in(among_children_of(work->nodes[node].parent), stem, copy), node) &&
           claim(work, tb_hash_name_in(ANYWHERE, stem, copy), node);
}

// A node answers to its name with its mark and without. Those that are drawn come before groups.
static bool index_names(tree *work) {
    size_t drawn_count = 0;
    bool done = true;
    for (int pass = 0; pass < 4; pass++) {
        for (uint32_t i = 0; done && i < work->count; i++) {
            const node_role *role = &work->roles[i];
            tb_mark_meaning meaning = role->mark.meaning;
            bool is_group = meaning == TB_UNMARKED || meaning == TB_MARK_RIGID ||
                            (meaning == TB_MARK_LEVEL && role->mark.level == 0);
            if (pass < 2 ? is_drawn(work, i) : is_group) {
                done = pass % 2 ? claim_name(work, i, role->mark.stem, role->mark.copy)
                                : claim_name(work, i, role->name, nothing);
            }
            if (pass == 0 && is_drawn(work, i)) {
                work->sole_drawn = drawn_count++ == 0 ? i : TB_NONE;
            }
        }
    }
    return done;
}

// "UCX_Crate_01.002" may mean "Crate_01.002", "Crate.002", "Crate_01" or "Crate", in that order.
static uint32_t find_named(const tree *work, const tb_mark *mark, const uint64_t *scopes, size_t scope_count) {
    uint32_t node = TB_NONE;
    for (int keeps_copy = 1; node == TB_NONE && keeps_copy >= 0; keeps_copy--) {
        tb_word stem = mark->stem;
        do {
            for (size_t i = 0; node == TB_NONE && i < scope_count; i++) {
                node = tb_map_get(&work->named, tb_hash_name_in(scopes[i], stem, keeps_copy ? mark->copy : nothing));
            }
        } while (node == TB_NONE && tb_drop_number(&stem));
    }
    return node;
}

static tb_word without_numbers(tb_word name) {
    while (tb_drop_number(&name)) {
    }
    return name;
}

// A proxy for nothing that is there becomes a body, which the others with its stem then join.
static bool find_owner(tree *work, uint32_t proxy, uint32_t *owner) {
    const tb_mark *mark = &work->roles[proxy].mark;
    uint32_t parent = work->nodes[proxy].parent;
    const uint64_t scopes[] = {among_children_of(parent), only(parent), ANYWHERE};
    *owner = is_drawn(work, parent) ? find_named(work, mark, &scopes[1], 1) : TB_NONE;
    *owner = *owner != TB_NONE ? *owner : find_named(work, mark, scopes, TB_COUNT(scopes));
    *owner = *owner != TB_NONE ? *owner : is_drawn(work, parent) ? parent : work->sole_drawn;
    if (*owner != TB_NONE) {
        node_role *role = &work->roles[*owner];
        role->takes_descendants |= !is_drawn(work, *owner) && role->mark.meaning != TB_MARK_PROXY;
        return true;
    }
    tb_word name = work->roles[proxy].name;
    tb_reader_warn(work->reader, "node \"%.*s\" names no mesh, so it is a body of its own that is not drawn",
                   TB_SHOWN(name));
    *owner = proxy;
    return claim_name(work, proxy, without_numbers(mark->stem), nothing);
}

static bool replace_mesh(tree *work, uint32_t node, tb_model_mesh mesh) {
    return tb_model_add_mesh(work->reader, work->model, &mesh, &work->nodes[node].mesh);
}

// "Wall-colonly" stands in for "Wall", which is then only there to be seen.
static bool relieve_namesake(tree *work, uint32_t unseen) {
    const tb_mark *mark = &work->roles[unseen].mark;
    uint32_t parent = work->nodes[unseen].parent;
    uint32_t seen = tb_map_get(&work->named, tb_hash_name_in(only(parent), mark->stem, mark->copy));
    seen = seen != TB_NONE ? seen : tb_map_get(&work->named, key_among_siblings(work, unseen));
    if (!is_drawn(work, seen) || work->nodes[seen].physics || work->roles[seen].mark.meaning == TB_MARK_RIGID) {
        return true;
    }
    tb_model_mesh mesh = work->model->meshes.items[work->nodes[seen].mesh];
    mesh.is_only_seen = true;
    work->nodes[seen].physics = &static_scenery;
    return replace_mesh(work, seen, mesh);
}

static bool hand_over_proxy(tree *work, uint32_t proxy) {
    const node_role *role = &work->roles[proxy];
    uint32_t owner = role->rigid != TB_NONE ? role->rigid : proxy;
    if (role->mark.meaning == TB_MARK_PROXY) {
        if (!find_owner(work, proxy, &owner)) {
            return false;
        }
    } else if (owner == proxy) {
        work->nodes[proxy].physics = &static_body;
        if (!relieve_namesake(work, proxy)) {
            return false;
        }
    }
    tb_model_part part;
    if (!tb_node_as_part(work->model, work->placements, proxy, owner, &part)) {
        tb_model_warn_of_zero_scale(work->reader, &work->nodes[proxy]);
        return true;
    }
    part.mesh = role->proxy_mesh;
    part.kind = role->mark.kind;
    return tb_push_in(work->reader->scratch, &work->roles[owner].proxies, part) || tb_fail_memory(work->reader->error);
}

// Maps that were worked out at different places in a file differ by rounding.
static bool are_alike(const tb_model_parts *a, const tb_model_parts *b) {
    bool alike = a->count == b->count;
    for (size_t i = 0; alike && i < a->count; i++) {
        alike = a->items[i].mesh == b->items[i].mesh && a->items[i].kind == b->items[i].kind &&
                tb_affine_is_near(&a->items[i].map, &b->items[i].map, 1e-6);
    }
    return alike;
}

// Copies of a node share its mesh and, but for a number, its name. Those with no proxies of their own take its.
static bool equip(tree *work, uint32_t node, tb_map *equipped) {
    const node_role *role = &work->roles[node];
    uint32_t plain = work->nodes[node].mesh;
    uint64_t key = tb_hash_name_in(plain, without_numbers(role->mark.stem), nothing);
    uint32_t known = plain == TB_NONE ? TB_NONE : tb_map_get(equipped, key);
    if (known != TB_NONE &&
        (role->proxies.count == 0 || are_alike(&role->proxies, &work->model->meshes.items[known].proxies))) {
        work->nodes[node].mesh = known;
        return true;
    }
    if (role->proxies.count == 0) {
        return true;
    }
    tb_model_mesh mesh =
        plain == TB_NONE ? (tb_model_mesh){.name = role->name.start} : work->model->meshes.items[plain];
    mesh.proxies = role->proxies;
    return replace_mesh(work, node, mesh) && (known != TB_NONE || tb_map_set(equipped, key, work->nodes[node].mesh) ||
                                              tb_fail_memory(work->reader->error));
}

static bool equip_all(tree *work) {
    tb_map equipped = {0};
    bool done = true;
    for (int has_own = 1; has_own >= 0; has_own--) {
        for (uint32_t i = 0; done && i < work->count; i++) {
            done = (work->roles[i].proxies.count > 0) != has_own || equip(work, i, &equipped);
        }
    }
    tb_map_free(&equipped);
    return done;
}

// All under it but other rigid nodes, which have taken their own descendants by now.
static bool take_descendants(tree *work, uint32_t root) {
    tb_reader *reader = work->reader;
    tb_model_node *nodes = work->nodes;
    tb_model_parts parts = {0};
    bool has_own_mesh = nodes[root].mesh != TB_NONE;
    for (uint32_t i = root, end = tb_model_subtree_end(work->model, root); i < end; i++) {
        tb_model_part part;
        if (nodes[i].mesh == TB_NONE || nodes[i].physics == &dynamic_body ||
            !tb_node_as_part(work->model, work->placements, i, root, &part)) {
            continue;
        }
        if (!tb_push_in(reader->scratch, &parts, part)) {
            return tb_fail_memory(reader->error);
        }
        nodes[root].color = nodes[root].color.known ? nodes[root].color : nodes[i].color;
        if (i != root) {
            nodes[i].mesh = TB_NONE;
            nodes[i].physics = NULL;
        }
    }
    if (parts.count > 0 && work->roles[root].mark.meaning == TB_MARK_RIGID) {
        nodes[root].physics = &dynamic_body;
    }
    if (parts.count <= (size_t)has_own_mesh) {
        return true;
    }
    bool has_proxies = has_own_mesh && work->model->meshes.items[nodes[root].mesh].proxies.count > 0;
    return (has_proxies ? tb_join_parts : tb_join_solid_parts)(reader, work->model, &parts, nodes[root].name,
                                                               &nodes[root].mesh);
}

static bool apply(tree *work) {
    for (uint32_t i = 0; i < work->count; i++) {
        read_role(work, i);
    }
    bool done = fold_levels(work) && index_names(work);
    for (uint32_t i = 0; done && i < work->count; i++) {
        done = work->roles[i].proxy_mesh == TB_NONE || hand_over_proxy(work, i);
    }
    done = done && equip_all(work);
    for (uint32_t i = work->count; done && i-- > 0;) {
        done = !work->roles[i].takes_descendants || take_descendants(work, i);
    }
    return done;
}

bool tb_apply_conventions(tb_reader *reader, tb_model *model) {
    if (model->is_physical || !has_marks(model)) {
        return true;
    }
    tree work = {
        .reader = reader,
        .model = model,
        .nodes = model->nodes.items,
        .roles = TB_NEW(reader->scratch, node_role, model->nodes.count),
        .count = (uint32_t)model->nodes.count,
        .placements = tb_model_place_nodes(reader, model),
        .sole_drawn = TB_NONE,
    };
    bool done = work.roles && work.placements ? apply(&work) : tb_fail_memory(reader->error);
    tb_map_free(&work.named);
    return done;
}
