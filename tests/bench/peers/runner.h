// What a peer supplies. runner.cpp has the command line, the clock and the output, so they are the same for each.
#pragma once

#include "scene.h"

#include <memory>
#include <stdexcept>

struct Settings {
    int threads = 1;           // in total, the calling one included
    bool smooth_edges = false; // the peer's opt-in cure for catching on a mesh's inner edges
};

struct Ray {
    Vector origin, direction;
    float length;
};

struct Hit {
    size_t body = 0; // counted from 1; 0 for a miss
    float distance = 0;
};

class Engine {
  public:
    virtual ~Engine() = default;
    virtual void step(float seconds) = 0;
    virtual Motion motion(size_t body) const = 0; // the pose is the pivot's
    virtual Hit cast(const Ray &) const {
        throw std::runtime_error("this runner casts no rays");
    }
};

// Each runner defines this. `scene` outlives the engine.
std::unique_ptr<Engine> create_engine(const Scene &scene, const Settings &settings);
