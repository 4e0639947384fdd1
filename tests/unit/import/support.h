// What the import tests share: the latest import's results, measurements of them, and a small file of each format.
#pragma once

#include "sim/import/import.h"
#include "tests/unit/check.h"

#include <stdio.h>
#include <string.h>

// Each test starts with these cleared.
extern tb_arena arena;
extern tb_msg_ImportOptions options;
extern tb_msg_Scene scene;
extern tb_error error;
extern char warnings[1024];

int clear_import(void **state);
#define import_test(function) cmocka_unit_test_teardown(function, clear_import)

tb_bytes text(const char *string);
tb_bytes replaced(tb_bytes content, const char *old, const char *new);
tb_bytes utf16(const char *ascii);

bool try_import(tb_import_source source);

// As an upload, with no name.
void load(tb_bytes content);
void assert_refused(tb_bytes content, const char *cause);

void assert_contains(const char *whole, const char *part);

// Of all bodies' meshes in world space. The volume is signed, so it also tells which way the faces point.
typedef struct measures {
    double min[3], max[3], volume, area;
} measures;

measures measure(void);
void assert_bounds(double x0, double y0, double z0, double x1, double y1, double z1);

// Names and contents, ended by a NULL name.
typedef struct zip_member {
    const char *name;
    tb_bytes content;
} zip_member;

tb_bytes zip_of(const zip_member *members);
tb_bytes glb_of(const char *json, tb_bytes binary);

// Each holds the tetrahedron with corners at the origin and at 1 on each axis.
extern const char tetrahedron_obj[], tetrahedron_ply[], tetrahedron_stl[], tetrahedron_json[];
tb_bytes tetrahedron_buffer(void); // four float positions, then twelve 16-bit indices
const char *tetrahedron_gltf(const char *nodes, const char *uri);
tb_bytes tetrahedron_glb(const char *nodes);
tb_bytes tetrahedron_opengex(const char *nodes, const char *extension);
tb_bytes tetrahedron_binary_stl(void);
tb_bytes tetrahedron_binary_ply(bool big_endian);
tb_bytes tetrahedron_collada(void); // Z-up, in centimetres, on a node at (0, 0, 200)
tb_bytes tetrahedron_fbx(void);     // the same, and with a geometric offset of (300, 0, 0)
