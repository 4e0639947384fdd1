// The child is a fork, so it sends its structs down a pipe as they lie in memory, each followed by what it points to.
#include "sim/import/isolate.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// Of processor time. A sound file takes a small share of this.
enum {
    BASE_SECONDS = 10,
    BYTES_PER_SECOND = 500000,
};

// One end of the pipe. Both ends walk the model with the same code.
typedef struct channel {
    FILE *stream;
    tb_arena *arena; // where what is received goes; NULL at the sending end
} channel;

static bool pass(channel end, void *data, size_t size) {
    return size == 0 || (end.arena ? fread(data, size, 1, end.stream) : fwrite(data, size, 1, end.stream)) == 1;
}

static bool pass_items(channel end, void *pointer_address, size_t count, size_t item_size) {
    void *items = NULL;
    if (end.arena) {
        items = tb_arena_alloc(end.arena, count + 1, item_size);
        memcpy(pointer_address, &items, sizeof items);
    } else {
        memcpy(&items, pointer_address, sizeof items);
    }
    return (items || !end.arena) && pass(end, items, count * item_size);
}

#define PASS_ARRAY(end, array)                                                                                         \
    ((array).capacity = (array).count, pass_items(end, &(array).items, (array).count, sizeof *(array).items))

static bool pass_name(channel end, const char **name) {
    size_t length = !end.arena && *name ? strlen(*name) : 0;
    return pass(end, &length, sizeof length) && pass_items(end, (void *)name, length, 1);
}

static bool pass_model(channel end, tb_model *model) {
    bool done = pass(end, model, sizeof *model) && PASS_ARRAY(end, model->nodes) && PASS_ARRAY(end, model->meshes);
    for (size_t i = 0; done && i < model->nodes.count; i++) {
        done = pass_name(end, &model->nodes.items[i].name);
    }
    for (size_t i = 0; done && i < model->meshes.count; i++) {
        tb_model_mesh *mesh = &model->meshes.items[i];
        done = pass_name(end, &mesh->name) && PASS_ARRAY(end, mesh->vertices) && PASS_ARRAY(end, mesh->indices);
    }
    return done;
}

static bool pass_result(channel end, tb_error *error, tb_model *model) {
    return pass(end, error, sizeof *error) && (error->code != TB_OK || pass_model(end, model));
}

// A failed assertion would print a line of its own, and leave a core file.
static void confine(size_t content_size) {
    rlim_t seconds = BASE_SECONDS + content_size / BYTES_PER_SECOND;
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds + 1});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

static _Noreturn void run_child(tb_reader reader, bool (*read_model)(tb_reader *, tb_model *), tb_model *model,
                                int output) {
    confine(reader.content.size);
    tb_error error = {0};
    reader.error = &error;
    if (read_model(&reader, model)) {
        error.code = TB_OK;
    }
    channel end = {fdopen(output, "wb"), NULL};
    _exit(end.stream && pass_result(end, &error, model) && fflush(end.stream) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static bool receive(tb_reader *reader, pid_t child, int input, tb_model *model) {
    channel end = {fdopen(input, "rb"), reader->scratch};
    tb_error error = {0};
    bool is_received = end.stream && pass_result(end, &error, model);
    bool was_cut_off = end.stream && feof(end.stream);
    (void)(end.stream ? fclose(end.stream) : close(input));
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (is_received) {
        return error.code == TB_OK || tb_fail(reader->error, error.code, "%s", error.message);
    }
    if (!was_cut_off) {
        return tb_fail_memory(reader->error);
    }
    bool is_late = WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU;
    return tb_refuse(reader, "it is damaged, or of a kind that cannot be read: its parser %s",
                     is_late ? "did not finish in time" : "crashed");
}

bool tb_read_isolated(tb_reader *reader, bool (*read_model)(tb_reader *, tb_model *), tb_model *model) {
    int ends[2];
    if (pipe(ends) != 0) {
        return read_model(reader, model);
    }
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        run_child(*reader, read_model, model, ends[1]);
    }
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return read_model(reader, model);
    }
    return receive(reader, child, ends[0], model);
}
