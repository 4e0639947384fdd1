#include "tests/unit/import/support.h"

static const struct {
    float positions[4][3];
    uint16_t indices[12];
} tetrahedron = {{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3}};

const char tetrahedron_obj[] = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";

const char tetrahedron_ply[] = "ply\nformat ascii 1.0\ncomment from C:\\scans\\\nelement vertex 4\nproperty float x\n"
                               "property float y\nproperty float z\nproperty uchar red\nelement face 4\n"
                               "property list uchar int vertex_indices\nend_header\n"
                               "0 0 0 9\n1 0 0 9\n0 1 0 9\n0 0 1 9\n3 0 2 1\n3 0 1 3\n3 0 3 2\n3 1 2 3";

#define FACET(a, b, c) "facet normal 0 0 0\nouter loop\nvertex " a "\nvertex " b "\nvertex " c "\nendloop\nendfacet\n"
const char tetrahedron_stl[] = "solid my part\n" FACET("0 0 0", "0 1 0", "1 0 0") FACET("0 0 0", "1 0 0", "0 0 1")
    FACET("0 0 0", "0 0 1", "0 1 0") FACET("1 0 0", "0 1 0", "0 0 1") "endsolid";

const char tetrahedron_json[] = "{\"meshes\": [{\"name\": \"m\", \"vertices\": [0,0,0, 1,0,0, 0,1,0, 0,0,1],"
                                "\"indices\": [0,2,1, 0,1,3, 0,3,2, 1,2,3]}], \"bodies\": [{\"mesh\": \"m\"}]}";

tb_bytes tetrahedron_buffer(void) {
    return (tb_bytes){(const uint8_t *)&tetrahedron, sizeof tetrahedron};
}

// Quotes its arguments, so that JSON needs no backslashes.
#define QUOTED(...) #__VA_ARGS__

// clang-format off
const char *tetrahedron_gltf(const char *nodes, const char *uri) {
    return tb_arena_format(&arena, QUOTED({
        "asset": {"version": "2.0"}, "nodes": [%s],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0.214041, 0, 1]}}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
                      {"bufferView": 1, "componentType": 5123, "count": 12, "type": "SCALAR"}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}, {"buffer": 0, "byteOffset": 48, "byteLength": 24}],
        "buffers": [{%s "byteLength": 72}]
    }), nodes, uri ? tb_arena_format(&arena, "\"uri\": \"%s\",", uri) : "");
}
// clang-format on

tb_bytes tetrahedron_glb(const char *nodes) {
    return glb_of(tetrahedron_gltf(nodes, NULL), tetrahedron_buffer());
}

tb_bytes tetrahedron_opengex(const char *nodes, const char *extension) {
    return text(
        tb_arena_format(&arena,
                        "%s\nGeometryObject $shape {\nMesh (primitive = \"triangles\") {\n"
                        "VertexArray (attrib = \"position\") {float[3] {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}\n"
                        "IndexArray {unsigned_int32[3] {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}}}\n}\n%s}",
                        nodes, extension));
}

tb_bytes tetrahedron_binary_stl(void) {
    uint8_t *file = TB_NEW(&arena, uint8_t, 284);
    snprintf((char *)file, 80, "solid, but not text");
    file[80] = 4;
    for (size_t i = 0; i < 12; i++) {
        memcpy(file + 96 + i / 3 * 50 + i % 3 * 12, tetrahedron.positions[tetrahedron.indices[i]], 12);
    }
    return (tb_bytes){file, 284};
}

// Each vertex starts with a byte that is a line feed.
tb_bytes tetrahedron_binary_ply(bool big_endian) {
    uint8_t *file = TB_NEW(&arena, uint8_t, 512);
    size_t size = (size_t)snprintf((char *)file, 512,
                                   "ply\nformat binary_%s_endian 1.0\nelement vertex 4\nproperty uchar tag\n"
                                   "property double x\nproperty double y\nproperty double z\nelement face 4\n"
                                   "property list uchar uchar vertex_index\nend_header\n",
                                   big_endian ? "big" : "little");
    for (size_t i = 0; i < 12; i++) {
        if (i % 3 == 0) {
            file[size++] = '\n';
        }
        uint64_t bits = tetrahedron.positions[i / 3][i % 3] == 1 ? 0x3FF0000000000000 : 0;
        for (int byte = 0; byte < 8; byte++) {
            file[size++] = (uint8_t)(bits >> 8 * (big_endian ? 7 - byte : byte));
        }
    }
    for (size_t i = 0; i < 12; i++) {
        if (i % 3 == 0) {
            file[size++] = 3;
        }
        file[size++] = (uint8_t)tetrahedron.indices[i];
    }
    return (tb_bytes){file, size};
}

tb_bytes tetrahedron_collada(void) {
    return text(
        "<?xml version='1.0'?><COLLADA version='1.4.1'><asset><unit meter='0.01'/><up_axis>Z_UP</up_axis></asset>"
        "<library_geometries><geometry id='g'><mesh><source id='p'>"
        "<float_array id='a' count='12'>0 0 0 100 0 0 0 100 0 0 0 100</float_array><technique_common>"
        "<accessor source='#a' count='4' stride='3'><param name='X' type='float'/><param name='Y' type='float'/>"
        "<param name='Z' type='float'/></accessor></technique_common></source>"
        "<vertices id='v'><input semantic='POSITION' source='#p'/></vertices><triangles count='4'>"
        "<input semantic='VERTEX' source='#v' offset='0'/><p>0 2 1 0 1 3 0 3 2 1 2 3</p></triangles>"
        "</mesh></geometry></library_geometries><library_visual_scenes><visual_scene id='s'>"
        "<node id='n' name='part'><translate>0 0 200</translate><instance_geometry url='#g'/></node>"
        "</visual_scene></library_visual_scenes><scene><instance_visual_scene url='#s'/></scene></COLLADA>");
}

tb_bytes tetrahedron_fbx(void) {
#define SETTING(name, value) "P: \"" name "\", \"int\", \"Integer\", \"\"," value "\n"
    // clang-format off
    return text("; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\nGlobalSettings: {\nProperties70: {\n"
                SETTING("UpAxis", "2") SETTING("FrontAxis", "1") SETTING("FrontAxisSign", "-1") SETTING("CoordAxis", "0")
                "P: \"UnitScaleFactor\", \"double\", \"Number\", \"\",1\n}\n}\n"
                "Objects: {\nGeometry: 1, \"Geometry::\", \"Mesh\" {\n"
                "Vertices: *12 {\na: 0,0,0,100,0,0,0,100,0,0,0,100\n}\n"
                "PolygonVertexIndex: *12 {\na: 0,2,-2,0,1,-4,0,3,-3,1,2,-4\n}\n}\n"
                "Model: 2, \"Model::part\", \"Mesh\" {\nProperties70: {\n"
                "P: \"GeometricTranslation\", \"Vector3D\", \"Vector\", \"\",300,0,0\n"
                "P: \"Lcl Translation\", \"Lcl Translation\", \"\", \"A\",0,0,200\n}\n}\n}\n"
                "Connections: {\nC: \"OO\",2,0\nC: \"OO\",1,2\n}\n");
    // clang-format on
}
