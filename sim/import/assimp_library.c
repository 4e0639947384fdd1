#include "sim/import/assimp_library.h"

#include "sim/import/import.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static tb_assimp functions;
static tb_error failure;

static bool find_function(void *library, const char *name, void *pointer) {
    void *address = dlsym(library, name);
    memcpy(pointer, &address, sizeof address);
    return address != NULL;
}

static void load(void) {
    void *library = dlopen(TB_ASSIMP_NAME, RTLD_LAZY);
    library = library ? library : dlopen(TB_ASSIMP_FOLDER "/" TB_ASSIMP_NAME, RTLD_LAZY);
    bool is_whole = library != NULL;
#define FIND(name) is_whole = is_whole && find_function(library, #name, &functions.name);
    TB_ASSIMP_FUNCTIONS(FIND)
#undef FIND
    if (!is_whole) {
        tb_error_set(&failure, TB_UNSUPPORTED, "FBX and Collada need the Assimp library: %s", dlerror());
    }
}

const tb_assimp *tb_load_assimp(tb_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (failure.code != TB_OK) {
        tb_error_set(error, failure.code, "%s", failure.message);
        return NULL;
    }
    return &functions;
}

void tb_preload_import_libraries(void) {
    (void)tb_load_assimp(NULL);
}
