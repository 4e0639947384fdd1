// The part of Scene JSON that the benchmark's scenes use, in a form that any peer can build from.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

using Vector = std::array<float, 3>;
using Rotation = std::array<float, 4>; // x, y, z, w

struct Collider {
    enum class Kind {
        sphere,
        box,
        capsule,
        convex,
        triangle_mesh
    };
    Kind kind = Kind::sphere;
    float radius = 0, half_height = 0;
    Vector half_extents{};
    std::vector<Vector> points;    // of a hull or a mesh
    std::vector<uint32_t> indices; // of a mesh
    Vector position{};
    Rotation rotation{};
    float friction = 0, density = 0;
};

struct Motion {
    Vector position{};
    Rotation rotation{};
    Vector linear_velocity{}, angular_velocity{};
    bool sleeping = false;
};

struct Body {
    std::string name;
    bool is_static = false;
    size_t shape = 0; // an index into the scene's shapes
    float friction = 0;
    Motion start;

    // Only such bodies get continuous collision detection, which peers charge for by the body.
    bool is_fast() const;
};

struct Joint {
    struct Hinge {
        Vector axis;
        float min, max;
    };
    size_t body_a = 0;
    std::optional<size_t> body_b; // none for the world
    Vector anchor{};
    std::optional<Hinge> hinge; // none for a ball joint
};

struct Scene {
    Vector gravity{};
    float tick_hz = 0;
    bool sleep = false;
    std::vector<std::vector<Collider>> shapes; // bodies with equal colliders share one, as they would in a game
    std::vector<Body> bodies;
    std::vector<Joint> joints;
};

// Throws std::runtime_error for whatever it cannot pass on, so that no peer is timed on a different scene.
Scene load_scene(const std::string &path);
