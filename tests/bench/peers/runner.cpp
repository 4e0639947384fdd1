// RUNNER SCENE --ticks N [--warmup N] [--threads N] [--smooth-edges] [--trace | --rays FILE | --memory]
//
// Prints the final State with `step_seconds`, as `tumble run --json` does, or with --trace one State for each tick.
// With --rays or --memory it prints what tumble_rays or tumble_memory does.
#include "runner.h"

#include "../resident.h"

#include <cjson/cJSON.h>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <map>
#include <stdexcept>

namespace {

struct Options {
    std::string scene, rays;
    int ticks = 0, warmup = 0;
    bool trace = false, memory = false;
    Settings settings;
};

Options parse_options(int count, char **words) {
    Options options;
    const std::map<std::string, int *> numbers = {
        {"--ticks", &options.ticks}, {"--warmup", &options.warmup}, {"--threads", &options.settings.threads}};
    for (int i = 1; i < count; i++) {
        const std::string word = words[i];
        if (numbers.count(word) && i + 1 < count) {
            *numbers.at(word) = std::stoi(words[++i]);
        } else if (word == "--rays" && i + 1 < count) {
            options.rays = words[++i];
        } else if (word == "--memory") {
            options.memory = true;
        } else if (word == "--trace") {
            options.trace = true;
        } else if (word == "--smooth-edges") {
            options.settings.smooth_edges = true;
        } else if (word[0] != '-' && options.scene.empty()) {
            options.scene = word;
        } else {
            throw std::runtime_error("unexpected argument " + word);
        }
    }
    if (options.scene.empty() || options.settings.threads < 1) {
        throw std::runtime_error(
            "usage: SCENE --ticks N [--warmup N] [--threads N] [--smooth-edges] [--trace | --rays FILE | --memory]");
    }
    return options;
}

template <size_t length> void add_numbers(cJSON *object, const char *key, const std::array<float, length> &values) {
    cJSON_AddItemToObject(object, key, cJSON_CreateFloatArray(values.data(), length));
}

// A body at a time, so that printing adds nothing to the peer's peak memory.
void print_body(size_t index, const std::string &name, const Motion &motion) {
    cJSON *body = cJSON_CreateObject();
    cJSON_AddNumberToObject(body, "id", static_cast<double>(index + 1));
    cJSON_AddStringToObject(body, "name", name.c_str());
    add_numbers(body, "position", motion.position);
    add_numbers(body, "rotation", motion.rotation);
    add_numbers(body, "linear_velocity", motion.linear_velocity);
    add_numbers(body, "angular_velocity", motion.angular_velocity);
    cJSON_AddBoolToObject(body, "sleeping", motion.sleeping);
    const std::unique_ptr<char, decltype(&cJSON_free)> text(cJSON_PrintUnformatted(body), cJSON_free);
    cJSON_Delete(body);
    if (!text) {
        throw std::bad_alloc();
    }
    std::printf("%s%s", index ? "," : "", text.get());
}

void print_state(const Scene &scene, const Engine &engine, int tick, double step_seconds) {
    std::printf(R"({"tick":%d,"step_seconds":%.9g,"bodies":[)", tick, step_seconds);
    for (size_t i = 0; i < scene.bodies.size(); i++) {
        print_body(i, scene.bodies[i].name, engine.motion(i));
    }
    std::puts("]}");
}

void print_hits(const Engine &engine, const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    std::vector<Ray> rays;
    for (Ray ray{}; file.read(reinterpret_cast<char *>(&ray), sizeof ray);) {
        rays.push_back(ray);
    }
    if (rays.empty()) {
        throw std::runtime_error(path + " has no rays");
    }
    std::vector<Hit> hits(rays.size());
    const std::clock_t start = std::clock();
    for (size_t i = 0; i < rays.size(); i++) {
        hits[i] = engine.cast(rays[i]);
    }
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    std::printf(R"({"ray_seconds":%.9g,"hits":[)", seconds);
    for (size_t i = 0; i < hits.size(); i++) {
        std::printf("%s[%zu,%.9g]", i ? "," : "", hits[i].body, hits[i].distance);
    }
    std::puts("]}");
}

void run(const Options &options) {
    const Scene scene = load_scene(options.scene);
    const long bytes_before = resident_bytes();
    const auto engine = create_engine(scene, options.settings);
    const int last_tick = options.warmup + options.ticks;
    std::chrono::duration<double> stepping{0};
    for (int tick = 1; tick <= last_tick; tick++) {
        const auto start = std::chrono::steady_clock::now();
        engine->step(1 / scene.tick_hz);
        if (tick > options.warmup) {
            stepping += std::chrono::steady_clock::now() - start;
        }
        if (options.trace && tick < last_tick) {
            print_state(scene, *engine, tick, stepping.count());
        }
    }
    if (options.memory) {
        std::printf("{\"held_bytes\":%ld}\n", resident_bytes() - bytes_before);
    } else if (options.rays.empty()) {
        print_state(scene, *engine, last_tick, stepping.count());
    } else {
        print_hits(*engine, options.rays);
    }
}

} // namespace

int main(int count, char **words) {
    try {
        run(parse_options(count, words));
        return 0;
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s: %s\n", words[0], error.what());
        return 1;
    }
}
