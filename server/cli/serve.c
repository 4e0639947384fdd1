// `tumble serve`: hosts worlds until it is told to stop.
#include "clients/viewer/assets.h"
#include "server/cli/files.h"
#include "server/cli/settings.h"
#include "server/cli/setup.h"
#include "server/host/log.h"
#include "server/host/recovery.h"
#include "server/net/server.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

typedef struct settings {
    const char *address, *token, *data_folder, *file;
    uint64_t port, game_port, threads, history_seconds, history_mib;
    tb_msg_ImportOptions import;
    tb_operands scenes;
    tb_node public_node;
    bool until_input_ends;
} settings;

static const int stop_signals[] = {SIGTERM, SIGINT};

typedef struct service {
    uv_loop_t loop;
    uv_signal_t signals[TB_COUNT(stop_signals)];
    tb_host *host;
    tb_server *server;
    tb_arena arena;
} service;

typedef struct first_world {
    char name[TB_LIMIT_WORLD_NAME + 1];
    tb_simulation *simulation; // or else a recording, or neither if the world is stored
    tb_bytes recording;
    tb_arena arena;
} first_world;

// The file's name without its extension, and with '_' for each character that a world's name cannot have.
static void name_after_file(const char *path, char name[TB_LIMIT_WORLD_NAME + 1]) {
    const char *slash = strrchr(path, '/');
    const char *start = slash ? slash + 1 : path;
    const char *dot = strrchr(start, '.');
    const char *end = dot && dot != start ? dot : start + strlen(start);
    size_t length = 0;
    for (const char *at = start; at < end && length < TB_LIMIT_WORLD_NAME; at++) {
        bool continues_character = (*at & 0xC0) == 0x80 && length > 0;
        if (!continues_character) {
            name[length] = tb_is_world_name_character(*at) && (length > 0 || *at != '.') ? *at : '_';
            length++;
        }
    }
    name[length] = '\0';
}

static bool name_worlds(tb_operands paths, first_world *worlds, tb_error *error) {
    for (size_t i = 0; i < paths.count; i++) {
        name_after_file(paths.items[i], worlds[i].name);
        for (size_t before = 0; before < i; before++) {
            if (strcmp(worlds[before].name, worlds[i].name) == 0) {
                return tb_fail(error, TB_CONFLICT, "%s: world \"%s\" is already named after %s", paths.items[i],
                               worlds[i].name, paths.items[before]);
            }
        }
    }
    return true;
}

static bool load(service *self, const char *path, const tb_msg_ImportOptions *options, first_world *world,
                 tb_error *error) {
    tb_error absence;
    if (tb_host_find(self->host, world->name, &absence)) {
        tb_log(TB_LOG_INFO, "%s is not read, since world \"%s\" is stored; upload the file to start afresh", path,
               world->name);
        return true;
    }
    if (absence.code == TB_MOVED) {
        tb_log(TB_LOG_INFO, "%s is not read, since %s", path, absence.message);
        return true;
    }
    tb_bytes content;
    if (!tb_load_file(path, &world->arena, &content, error)) {
        return false;
    }
    if (tb_is_recording(content)) {
        world->recording = content;
        return true;
    }
    tb_msg_Scene scene;
    tb_compute compute = tb_host_facilities(self->host)->compute;
    world->simulation = tb_read_simulation(path, content, options, compute, &world->arena, &scene, error);
    tb_arena_free(&world->arena);
    return world->simulation != NULL;
}

static bool found(tb_host *host, const char *path, const first_world *world, tb_error *error) {
    if (world->recording.size) {
        return tb_found_playback(host, world->name, world->recording, error) || tb_fail_at(error, "%s", path);
    }
    return !world->simulation || tb_found_world(host, world->name, world->simulation, error);
}

// All are loaded before any is stored, and the clocks start last, so that none runs while the loop cannot.
static bool host_worlds(service *self, const settings *chosen, tb_error *error) {
    tb_operands paths = chosen->scenes;
    first_world *worlds = TB_NEW(&self->arena, first_world, paths.count);
    if (!worlds) {
        return tb_fail_memory(error);
    }
    bool is_well = name_worlds(paths, worlds, error) && tb_recover_worlds(self->host, error);
    for (size_t i = 0; is_well && i < paths.count; i++) {
        is_well = load(self, paths.items[i], &chosen->import, &worlds[i], error);
    }
    for (size_t i = 0; i < paths.count; i++) {
        if (is_well) {
            is_well = found(self->host, paths.items[i], &worlds[i], error);
        } else {
            tb_simulation_destroy(worlds[i].simulation);
        }
        tb_arena_free(&worlds[i].arena);
    }
    if (is_well) {
        tb_host_start(self->host);
    }
    return is_well;
}

static bool listen_on_ports(service *self, const settings *chosen, tb_error *error) {
    tb_static_file *files = TB_NEW(&self->arena, tb_static_file, tb_viewer_asset_count);
    if (!files) {
        return tb_fail_memory(error);
    }
    for (size_t i = 0; i < tb_viewer_asset_count; i++) {
        const tb_asset *asset = &tb_viewer_assets[i];
        files[i] = (tb_static_file){asset->path, asset->content_type, asset->content};
    }
    const tb_server_options options = {
        .address = chosen->address,
        .port = (int)chosen->port,
        .game_port = (int)chosen->game_port,
        .token = chosen->token,
        .public_node = chosen->public_node,
        .files = files,
        .file_count = tb_viewer_asset_count,
    };
    self->server = tb_server_create(self->host, &options, error);
    return self->server != NULL;
}

static void stop(uv_signal_t *handle, int signal_number) {
    service *self = handle->data;
    tb_log(TB_LOG_INFO, "stopping on %s", signal_number == SIGINT ? "SIGINT" : "SIGTERM");
    tb_host_stop(self->host);
    tb_server_stop(self->server);
}

static void run_until_stopped(service *self) {
    for (size_t i = 0; i < TB_COUNT(stop_signals); i++) {
        uv_signal_init(&self->loop, &self->signals[i]);
        self->signals[i].data = self;
        uv_signal_start(&self->signals[i], stop, stop_signals[i]);
        uv_unref((uv_handle_t *)&self->signals[i]);
    }
    printf("{\"url\": \"%s\", \"game_port\": %d}\n", tb_server_url(self->server), tb_server_game_port(self->server));
    fflush(stdout);
    uv_run(&self->loop, UV_RUN_DEFAULT);

    // Closing the handles brings back the signals' default, by which a repeated one would spoil the exit.
    for (size_t i = 0; i < TB_COUNT(stop_signals); i++) {
        uv_close((uv_handle_t *)&self->signals[i], NULL);
        signal(stop_signals[i], SIG_IGN);
    }
}

// The usual soft limit of 1,024 is far below our own on connections.
static void allow_many_descriptors(void) {
    const rlim_t wanted = (rlim_t)2 * TB_LIMIT_CONNECTIONS;
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < wanted) {
        limit.rlim_cur = limit.rlim_max < wanted ? limit.rlim_max : wanted;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

// By default glibc has up to eight heaps for each core, and each keeps the room for the most that it ever held. Worlds
// move between threads, so all of them creep up to a busy moment's size.
static void share_heaps(int thread_count) {
#ifdef __GLIBC__
    if (!getenv("MALLOC_ARENA_MAX")) {
        mallopt(M_ARENA_MAX, (thread_count + 1) / 2);
    }
#else
    (void)thread_count;
#endif
}

static void *stop_at_end_of_input(void *unused) {
    char ignored[256];
    for (ssize_t size = 1; size > 0 || (size < 0 && errno == EINTR);) {
        size = read(STDIN_FILENO, ignored, sizeof ignored);
    }
    kill(getpid(), SIGTERM);
    return unused;
}

// However a parent dies, its end of a pipe closes. A thread can wait on any kind of input, and while scenes load.
static bool watch_input(tb_error *error) {
    pthread_t thread;
    return (pthread_create(&thread, NULL, stop_at_end_of_input, NULL) == 0 && pthread_detach(thread) == 0) ||
           tb_fail(error, TB_INTERNAL, "cannot start a thread to watch standard input");
}

static bool serve(const settings *chosen, tb_error *error) {
    tb_compute compute;
    if (!tb_choose_compute(chosen->threads, &compute, error)) {
        return false;
    }
    share_heaps(compute.thread_count);
    if (chosen->until_input_ends && !watch_input(error)) {
        return false;
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); // a limit on file size is then a failed write, like a full disk
    allow_many_descriptors();
    service self = {0};
    int status = uv_loop_init(&self.loop);
    if (status < 0) {
        return tb_fail(error, TB_INTERNAL, "cannot start the event loop: %s", uv_strerror(status));
    }
    const tb_host_options options = {
        .thread_count = compute.thread_count,
        .simd = compute.simd,
        .data_folder = chosen->data_folder,
        .retention = {chosen->history_seconds, chosen->history_mib * TB_MIB},
    };
    self.host = tb_host_create(&self.loop, &options, error);
    bool has_started = self.host && listen_on_ports(&self, chosen, error) && host_worlds(&self, chosen, error);
    if (has_started) {
        run_until_stopped(&self);
    } else if (self.host) {
        tb_host_stop(self.host);
    }
    tb_server_destroy(self.server);
    tb_host_destroy(self.host);
    uv_loop_close(&self.loop);
    tb_arena_free(&self.arena);
    return has_started;
}

static bool set_log_level(const tb_flag *flag, const char *text, tb_error *error) {
    (void)flag;
    return tb_log_set_level(text, error);
}

static bool set_log_format(const tb_flag *flag, const char *text, tb_error *error) {
    (void)flag;
    return tb_log_set_format(text, error);
}

static bool set_public_url(const tb_flag *flag, const char *text, tb_error *error) {
    return tb_node_set_url(flag->target, text, error);
}

static bool set_public_game_url(const tb_flag *flag, const char *text, tb_error *error) {
    return tb_node_set_game_url(flag->target, text, error);
}

int tb_serve_main(int argc, char **argv) {
    settings chosen = {
        .address = "127.0.0.1",
        .port = 7400,
        .game_port = 7401,
        .history_seconds = 600,
        .history_mib = 64,
    };
    const tb_flag flags[] = {
        TB_TEXT_FLAG("config", "FILE", &chosen.file, "JSON with settings, such as {\"game_port\": 7401}"),
        TB_TEXT_FLAG("host", "ADDRESS", &chosen.address, "where to listen (default: 127.0.0.1)"),
        TB_NUMBER_FLAG("port", &chosen.port, 0, UINT16_MAX, "for HTTP, WebSocket and the viewer (default: 7400)"),
        TB_NUMBER_FLAG("game-port", &chosen.game_port, 0, UINT16_MAX, "for TCP and UDP (default: 7401)"),
        {"public-url", "URL", "where clients reach --port (default: where it listens)", set_public_url,
         .target = &chosen.public_node},
        {"public-game-url", "URL", "and --game-port, as tcp://HOST:PORT (default: on that host)", set_public_game_url,
         .target = &chosen.public_node},
        TB_TEXT_FLAG("token", "TOKEN", &chosen.token, "what clients must show (default: none)"),
        TB_TEXT_FLAG("data", "DIR", &chosen.data_folder,
                     "where worlds outlast the server (default: nothing is stored)"),
        TB_NUMBER_FLAG("history-seconds", &chosen.history_seconds, 0, UINT32_MAX,
                       "how much of each world's past to retain (default: 600)"),
        TB_NUMBER_FLAG("history-mib", &chosen.history_mib, 1, UINT32_MAX, "and in at most how much room (default: 64)"),
        {.name = "log-level",
         .value_name = "LEVEL",
         .help = "debug, info (default), warning or error",
         .set = set_log_level},
        {.name = "log-format", .value_name = "FORMAT", .help = "text (default) or json", .set = set_log_format},
        TB_SWITCH_FLAG("until-input-ends", &chosen.until_input_ends, "stop when standard input closes"),
        TB_THREADS_FLAG(&chosen.threads),
        TB_IMPORT_FLAGS(&chosen.import),
    };
    const tb_syntax syntax = {
        .operands = "[SCENE...]",
        .max_operands = TB_LIMIT_WORLDS,
        .about =
            "Hosts worlds, each SCENE as one named after its file. A stored world resumes, and a recording plays.\n"
            "Port 0 picks a free one. Any address but loopback needs a token.\n"
            "An option that is left out comes from a variable such as TUMBLE_GAME_PORT, or else from --config.",
        .flags = flags,
        .flag_count = TB_COUNT(flags),
    };
    int exit_code = TB_EXIT_DONE;
    if (!tb_parse_arguments(&syntax, argc, argv, &chosen.scenes, &exit_code)) {
        return exit_code;
    }
    tb_error error;
    tb_arena arena = {0};
    bool is_done = tb_read_settings(&syntax, &chosen.file, &arena, &chosen.scenes, &error) && serve(&chosen, &error);
    tb_arena_free(&arena);
    return is_done ? TB_EXIT_DONE : tb_exit_failed(&error);
}
