// The formats that Assimp parses for us. None of its post-processing is used: some of it aborts on valid files.
#include "sim/base/hash.h"
#include "sim/import/assimp_library.h"
#include "sim/import/collada_text.h"
#include "sim/import/faces.h"
#include "sim/import/formats.h"
#include "sim/import/isolate.h"

#include <assimp/cfileio.h>
#include <assimp/config.h>
#include <assimp/scene.h>
#include <math.h>
#include <stdio.h>

// The only file that there is.
typedef struct sole_file {
    char name[16];
    tb_bytes content;
} sole_file;

typedef struct open_file {
    struct aiFile calls; // first, so that Assimp's pointer is also ours
    tb_bytes content;
    size_t position;
} open_file;

static size_t read_file(struct aiFile *calls, char *out, size_t size, size_t count) {
    open_file *file = (open_file *)calls;
    size_t available = size ? (file->content.size - file->position) / size : 0;
    count = count < available ? count : available;
    if (count > 0) {
        memcpy(out, file->content.data + file->position, size * count);
    }
    file->position += size * count;
    return count;
}

static size_t tell_file(struct aiFile *calls) {
    return ((open_file *)calls)->position;
}

static size_t measure_file(struct aiFile *calls) {
    return ((open_file *)calls)->content.size;
}

static enum aiReturn seek_file(struct aiFile *calls, size_t offset, enum aiOrigin origin) {
    open_file *file = (open_file *)calls;
    size_t target = offset + (origin == aiOrigin_SET   ? 0
                              : origin == aiOrigin_CUR ? file->position
                                                       : file->content.size);
    if (target > file->content.size) {
        return aiReturn_FAILURE;
    }
    file->position = target;
    return aiReturn_SUCCESS;
}

static struct aiFile *open_sole_file(struct aiFileIO *system, const char *name, const char *mode) {
    const sole_file *sole = (const sole_file *)(void *)system->UserData;
    open_file *file = mode[0] == 'r' && strcmp(name, sole->name) == 0 ? malloc(sizeof *file) : NULL;
    if (file) {
        *file = (open_file){
            .calls = {.ReadProc = read_file,
                      .TellProc = tell_file,
                      .FileSizeProc = measure_file,
                      .SeekProc = seek_file},
            .content = sole->content,
        };
    }
    return (struct aiFile *)file;
}

static void close_file(struct aiFileIO *system, struct aiFile *file) {
    (void)system;
    free(file);
}

// NULL is an error.
static const struct aiScene *parse(tb_reader *reader, const tb_assimp *assimp, const char *extension) {
    sole_file sole = {.content = reader->content};
    snprintf(sole.name, sizeof sole.name, "file.%s", extension);
    struct aiFileIO system = {open_sole_file, close_file, (aiUserData)&sole};
    struct aiPropertyStore *properties = assimp->aiCreatePropertyStore();
    assimp->aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, 1);
    assimp->aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
    assimp->aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS, 0);
    assimp->aiSetImportPropertyInteger(properties, AI_CONFIG_IMPORT_FBX_READ_TEXTURES, 0);
    const struct aiScene *scene = assimp->aiImportFileExWithProperties(sole.name, 0, &system, properties);
    assimp->aiReleasePropertyStore(properties);
    if (!scene && strstr(assimp->aiGetErrorString(), "bad_alloc")) {
        (void)tb_fail_memory(reader->error);
    } else if (!scene) {
        (void)tb_refuse(reader, "it is damaged, or of a kind that cannot be read: %s", assimp->aiGetErrorString());
    }
    return scene;
}

static bool add_mesh(tb_reader *reader, const struct aiMesh *source, tb_model_mesh *mesh) {
    uint32_t first = (uint32_t)(mesh->vertices.count / 3);
    size_t vertex_count = source->mVertices ? source->mNumVertices : 0;
    for (size_t i = 0; i < vertex_count; i++) {
        const struct aiVector3D *point = &source->mVertices[i];
        if (!tb_push_in(reader->scratch, &mesh->vertices, point->x) ||
            !tb_push_in(reader->scratch, &mesh->vertices, point->y) ||
            !tb_push_in(reader->scratch, &mesh->vertices, point->z)) {
            return tb_fail_memory(reader->error);
        }
    }
    TB_ARRAY(uint32_t) corners = {0};
    for (unsigned i = 0; source->mFaces && i < source->mNumFaces; i++) {
        const struct aiFace *face = &source->mFaces[i];
        corners.count = 0;
        for (unsigned j = 0; j < face->mNumIndices; j++) {
            if (face->mIndices[j] >= vertex_count) {
                return tb_refuse(reader, "face %u: index %u is out of range: there are %zu vertices", i,
                                 face->mIndices[j], vertex_count);
            }
            if (!tb_push_in(reader->scratch, &corners, first + face->mIndices[j])) {
                return tb_fail_memory(reader->error);
            }
        }
        if (!tb_add_polygon(reader, mesh, corners.items, corners.count)) {
            return false;
        }
    }
    return true;
}

static const struct aiMetadataEntry *find_metadata(const struct aiMetadata *metadata, const char *key) {
    for (unsigned i = 0; metadata && i < metadata->mNumProperties; i++) {
        if (strcmp(metadata->mKeys[i].data, key) == 0) {
            return &metadata->mValues[i];
        }
    }
    return NULL;
}

static double metadata_number(const struct aiMetadata *metadata, const char *key, double fallback) {
    const struct aiMetadataEntry *entry = find_metadata(metadata, key);
    switch (entry ? entry->mType : AI_META_MAX) {
    case AI_INT32:
        return *(const int32_t *)entry->mData;
    case AI_FLOAT:
        return *(const float *)entry->mData;
    case AI_DOUBLE:
        return *(const double *)entry->mData;
    default:
        return fallback;
    }
}

// The scale along a node's own axes, and the factor of it that came from above.
typedef struct scaling {
    double whole[3], inherited[3];
} scaling;

#define NO_SCALING ((scaling){{1, 1, 1}, {1, 1, 1}})

typedef struct visit {
    const struct aiNode *node;
    uint32_t parent;
    tb_affine above, mesh_local; // from the made-up nodes since `parent`
    scaling parents;
} visit;

typedef struct walker {
    tb_reader *reader;
    tb_model *model;
    const tb_assimp *assimp;
    const struct aiScene *scene;
    tb_map mesh_for; // the model's mesh, by the hash of a node's list of Assimp's, which has one for each material
    TB_ARRAY(visit) stack;
} walker;

static tb_affine to_affine(const struct aiMatrix4x4 *m) {
    return (tb_affine){{{m->a1, m->b1, m->c1}, {m->a2, m->b2, m->c2}, {m->a3, m->b3, m->c3}, {m->a4, m->b4, m->c4}}};
}

static tb_model_color color_of(const walker *walk, const struct aiMesh *mesh) {
    const tb_assimp *assimp = walk->assimp;
    const struct aiScene *scene = walk->scene;
    const struct aiMaterial *material =
        mesh->mMaterialIndex < scene->mNumMaterials ? scene->mMaterials[mesh->mMaterialIndex] : NULL;
    struct aiString name;
    struct aiColor4D color;
    if (!material || assimp->aiGetMaterialString(material, AI_MATKEY_NAME, &name) != aiReturn_SUCCESS ||
        strcmp(name.data, AI_DEFAULT_MATERIAL_NAME) == 0 ||
        assimp->aiGetMaterialColor(material, AI_MATKEY_COLOR_DIFFUSE, &color) != aiReturn_SUCCESS) {
        return (tb_model_color){0};
    }
    return tb_color_from_srgb((const double[]){color.r, color.g, color.b});
}

static bool attach_meshes(walker *walk, const struct aiNode *source, tb_model_node *node) {
    uint64_t key = tb_hash_bytes(0, source->mMeshes, source->mNumMeshes * sizeof *source->mMeshes);
    node->mesh = tb_map_get(&walk->mesh_for, key);
    tb_model_mesh mesh = {.name = node->name};
    for (unsigned i = 0; i < source->mNumMeshes; i++) {
        if (source->mMeshes[i] >= walk->scene->mNumMeshes) {
            return tb_refuse(walk->reader, "it uses a mesh that does not exist");
        }
        const struct aiMesh *part = walk->scene->mMeshes[source->mMeshes[i]];
        node->color = node->color.known ? node->color : color_of(walk, part);
        if (node->mesh == TB_NONE && !add_mesh(walk->reader, part, &mesh)) {
            return false;
        }
    }
    return node->mesh != TB_NONE ||
           (tb_model_add_mesh(walk->reader, walk->model, &mesh, &node->mesh) &&
            (tb_map_set(&walk->mesh_for, key, node->mesh) || tb_fail_memory(walk->reader->error)));
}

// Assimp makes up a name for a Collada node that has only an id.
static const char *name_of(const struct aiNode *source) {
    if (!strstr(source->mName.data, "$ColladaAutoName$")) {
        return source->mName.data;
    }
    const struct aiMetadataEntry *id = find_metadata(source->mMetaData, "Collada_id");
    return id && id->mType == AI_AISTRING ? ((const struct aiString *)id->mData)->data : "";
}

// An FBX node may take its parent's scale along its own axes, and so without shear, or take only what came from above
// the parent. Assimp passes the choice on but does not apply it.
static scaling inherit_scale(const struct aiNode *source, const scaling *parents, tb_affine *local) {
    enum {
        ALONG_OWN_AXES,
        AS_USUAL,
        WITHOUT_PARENTS
    };
    double way = metadata_number(source->mMetaData, "InheritType", AS_USUAL);
    const double *above = parents->whole;
    bool is_usual = (way != ALONG_OWN_AXES && way != WITHOUT_PARENTS) || !(above[0] * above[1] * above[2] > 0);
    scaling own = NO_SCALING;
    for (int i = 0; i < 3; i++) {
        double *axis = local->columns[i];
        own.inherited[i] = is_usual ? 1 : way == ALONG_OWN_AXES ? above[i] : parents->inherited[i];
        own.whole[i] = own.inherited[i] * sqrt(axis[0] * axis[0] + axis[1] * axis[1] + axis[2] * axis[2]);
        for (int row = 0; !is_usual && row < 3; row++) {
            axis[row] *= own.inherited[i] / above[row];
        }
    }
    return own;
}

static bool add_node(walker *walk, visit next, scaling *own) {
    const struct aiNode *source = next.node;
    tb_model_node *node = tb_model_add_node(walk->reader, walk->model, NULL, next.parent);
    if (!node || !tb_reader_keep(walk->reader, name_of(source), &node->name)) {
        return false;
    }
    if (next.parent != TB_NONE) {
        node->local = tb_affine_mul(next.above, to_affine(&source->mTransformation));
    }
    *own = inherit_scale(source, &next.parents, &node->local);
    node->mesh_local = next.mesh_local;
    return source->mNumMeshes == 0 || attach_meshes(walk, source, node) ||
           tb_fail_at(walk->reader->error, "node \"%s\"", node->name);
}

// Assimp spells an FBX node's pivots and geometric offset as made-up nodes above it, and the offset's inverse as more
// below it. Those above are carried down to the real node, where the offset moves the mesh alone; the rest are dropped.
static bool read_node(walker *walk, visit next) {
    const struct aiNode *source = next.node;
    const char *made_up = source->mNumMeshes == 0 ? strstr(source->mName.data, "_$AssimpFbx$_") : NULL;
    visit child = next;
    if (!made_up || next.parent == TB_NONE) {
        child = (visit){NULL, (uint32_t)walk->model->nodes.count, TB_AFFINE_IDENTITY, TB_AFFINE_IDENTITY, NO_SCALING};
        if (!add_node(walk, next, &child.parents)) {
            return false;
        }
    } else if (!strstr(made_up, "Geometric")) {
        child.above = tb_affine_mul(next.above, to_affine(&source->mTransformation));
    } else if (!strstr(made_up, "Inverse")) {
        child.mesh_local = tb_affine_mul(next.mesh_local, to_affine(&source->mTransformation));
    }
    for (unsigned i = source->mNumChildren; i-- > 0;) {
        child.node = source->mChildren[i];
        if (!tb_push_in(walk->reader->scratch, &walk->stack, child)) {
            return tb_fail_memory(walk->reader->error);
        }
    }
    return true;
}

static bool swaps_axes(const tb_affine *axes) {
    double total = 0;
    for (int i = 0; i < 9; i++) {
        total += fabs(axes->columns[i / 3][i % 3]);
    }
    return total == 3 && fabs(tb_affine_determinant(axes)) == 1;
}

// Some versions of Assimp also put these into the root's matrix and some do not, so that matrix is never used.
static void read_fbx_conventions(const struct aiScene *scene, tb_model *model) {
    static const char *const keys[3][2] = {
        {"CoordAxis", "CoordAxisSign"}, {"UpAxis", "UpAxisSign"}, {"FrontAxis", "FrontAxisSign"}};
    model->metres_per_unit = metadata_number(scene->mMetaData, "UnitScaleFactor", 1) / 100;
    for (int ours = 0; ours < 3; ours++) {
        double axis = metadata_number(scene->mMetaData, keys[ours][0], ours);
        double sign = metadata_number(scene->mMetaData, keys[ours][1], 1) < 0 ? -1 : 1;
        for (int theirs = 0; theirs < 3; theirs++) {
            model->axes.columns[theirs][ours] = axis == theirs ? sign : 0;
        }
    }
}

// The root stands for the visual scene, and its matrix is the unit times the turn to +Y up.
static void read_collada_conventions(const struct aiScene *scene, tb_model *model) {
    tb_affine root = to_affine(&scene->mRootNode->mTransformation);
    model->metres_per_unit = fabs(root.columns[0][0]) + fabs(root.columns[0][1]) + fabs(root.columns[0][2]);
    for (int i = 0; i < 9; i++) {
        model->axes.columns[i / 3][i % 3] = round(root.columns[i / 3][i % 3] / model->metres_per_unit);
    }
}

static bool read_model(tb_reader *reader, const char *extension,
                       void (*read_conventions)(const struct aiScene *, tb_model *), tb_model *model) {
    const tb_assimp *assimp = tb_load_assimp(reader->error);
    const struct aiScene *scene = parse(reader, assimp, extension);
    walker walk = {.reader = reader, .model = model, .assimp = assimp, .scene = scene};
    bool done = scene != NULL;
    if (done && scene->mRootNode) {
        read_conventions(scene, model);
        done = (model->metres_per_unit > 0 && swaps_axes(&model->axes)) ||
               tb_refuse(reader, "its unit of length or its axes are not valid");
        done = done &&
               read_node(&walk, (visit){scene->mRootNode, TB_NONE, TB_AFFINE_IDENTITY, TB_AFFINE_IDENTITY, NO_SCALING});
    }
    while (done && walk.stack.count > 0) {
        done = read_node(&walk, walk.stack.items[--walk.stack.count]);
    }
    tb_map_free(&walk.mesh_for);
    assimp->aiReleaseImport(scene);
    return done;
}

static bool parse_fbx(tb_reader *reader, tb_model *model) {
    return read_model(reader, "fbx", read_fbx_conventions, model);
}

static bool parse_collada(tb_reader *reader, tb_model *model) {
    return read_model(reader, "dae", read_collada_conventions, model);
}

// The library is loaded on this side of the fork, so that it is loaded once for any number of files.
static bool read_apart(const tb_reader *reader, tb_bytes content, bool (*parse_format)(tb_reader *, tb_model *),
                       tb_model *model) {
    tb_reader inner = *reader;
    inner.content = content;
    return tb_load_assimp(reader->error) && tb_read_isolated(&inner, parse_format, model);
}

bool tb_is_binary_fbx(tb_bytes content) {
    return tb_bytes_start_with(content, "Kaydara FBX Binary");
}

bool tb_is_text_fbx(const char *text) {
    return (text[0] == ';' || text[0] == 'F') && strstr(text, "FBXHeaderExtension:");
}

bool tb_read_fbx(tb_reader *reader, tb_model *model) {
    tb_bytes content = reader->content;
    return (tb_is_binary_fbx(content) || tb_reader_text(reader, &content)) &&
           read_apart(reader, content, parse_fbx, model);
}

bool tb_is_collada(const char *text) {
    return text[0] == '<' && strstr(text, "<COLLADA");
}

bool tb_read_collada(tb_reader *reader, tb_model *model) {
    tb_bytes text;
    return tb_tidy_collada(reader, &text) && read_apart(reader, text, parse_collada, model);
}
