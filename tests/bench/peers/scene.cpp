#include "scene.h"

#include <cjson/cJSON.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace {

using Json = const cJSON *;
using Places = std::map<std::string, size_t>;

constexpr float FAST_SPEED = 20; // m/s
constexpr Rotation IDENTITY = {0, 0, 0, 1};

Json member(Json object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

std::vector<Json> items(Json parent) {
    std::vector<Json> found;
    for (Json item = parent ? parent->child : nullptr; item; item = item->next) {
        found.push_back(item);
    }
    return found;
}

void allow_only(Json object, std::initializer_list<std::string_view> keys) {
    for (Json item : items(object)) {
        const std::string key = item->string ? item->string : "";
        if (std::find(keys.begin(), keys.end(), key) == keys.end()) {
            throw std::runtime_error("the peers' runners do not read \"" + key + "\"");
        }
    }
}

float number(Json object, const char *key, float fallback = 0) {
    Json value = member(object, key);
    return value ? static_cast<float>(value->valuedouble) : fallback;
}

std::string text(Json object, const char *key, const char *fallback = "") {
    const char *value = cJSON_GetStringValue(member(object, key));
    return value ? value : fallback;
}

template <typename Number> std::vector<Number> numbers(Json object, const char *key) {
    std::vector<Number> values;
    for (Json item : items(member(object, key))) {
        values.push_back(static_cast<Number>(item->valuedouble));
    }
    return values;
}

template <typename Tuple> Tuple tuple(Json object, const char *key, Tuple result = {}) {
    const auto values = numbers<float>(object, key);
    if (!values.empty() && values.size() != result.size()) {
        throw std::runtime_error(std::string(key) + " has the wrong length");
    }
    std::copy(values.begin(), values.end(), result.begin());
    return result;
}

std::vector<Vector> points(Json object, const char *key) {
    const auto values = numbers<float>(object, key);
    std::vector<Vector> result;
    for (size_t i = 0; i + 2 < values.size(); i += 3) {
        result.push_back({values[i], values[i + 1], values[i + 2]});
    }
    return result;
}

void read_mesh(Json root, const std::string &name, Collider &collider) {
    for (Json mesh : items(member(root, "meshes"))) {
        if (text(mesh, "name") == name) {
            allow_only(mesh, {"name", "vertices", "indices"});
            collider.points = points(mesh, "vertices");
            collider.indices = numbers<uint32_t>(mesh, "indices");
            return;
        }
    }
    throw std::runtime_error("there is no mesh named \"" + name + "\"");
}

Collider read_collider(Json root, Json json) {
    allow_only(json,
               {"sphere", "box", "capsule", "convex", "triangle_mesh", "position", "rotation", "friction", "density"});
    Collider collider;
    collider.position = tuple<Vector>(json, "position");
    collider.rotation = tuple(json, "rotation", IDENTITY);
    collider.friction = number(json, "friction", 0.6F);
    collider.density = number(json, "density", 1000);
    if (Json sphere = member(json, "sphere")) {
        collider.kind = Collider::Kind::sphere;
        collider.radius = number(sphere, "radius");
    } else if (Json box = member(json, "box")) {
        collider.kind = Collider::Kind::box;
        collider.half_extents = tuple<Vector>(box, "half_extents");
    } else if (Json capsule = member(json, "capsule")) {
        collider.kind = Collider::Kind::capsule;
        collider.radius = number(capsule, "radius");
        collider.half_height = number(capsule, "half_height");
    } else if (Json convex = member(json, "convex")) {
        collider.kind = Collider::Kind::convex;
        collider.points = points(convex, "points");
    } else {
        collider.kind = Collider::Kind::triangle_mesh;
        read_mesh(root, text(member(json, "triangle_mesh"), "mesh"), collider);
    }
    return collider;
}

size_t share_shape(Json root, Json colliders, Places &known, Scene &scene) {
    const std::unique_ptr<char, decltype(&cJSON_free)> spelling(cJSON_PrintUnformatted(colliders), cJSON_free);
    if (!spelling || !colliders->child) {
        throw std::runtime_error("a body has no colliders");
    }
    const auto [place, is_new] = known.emplace(spelling.get(), scene.shapes.size());
    if (is_new) {
        auto &shape = scene.shapes.emplace_back();
        for (Json collider : items(colliders)) {
            shape.push_back(read_collider(root, collider));
        }
    }
    return place->second;
}

Body read_body(Json root, Json json, Places &known_shapes, Scene &scene) {
    allow_only(json, {"name", "type", "position", "rotation", "linear_velocity", "angular_velocity", "colliders"});
    const std::string type = text(json, "type", "dynamic");
    if (type != "dynamic" && type != "static") {
        throw std::runtime_error("the peers' runners have no " + type + " bodies");
    }
    Body body;
    body.name = text(json, "name");
    body.is_static = type == "static";
    body.shape = share_shape(root, member(json, "colliders"), known_shapes, scene);
    body.friction = scene.shapes[body.shape].front().friction;
    body.start = {tuple<Vector>(json, "position"), tuple(json, "rotation", IDENTITY),
                  tuple<Vector>(json, "linear_velocity"), tuple<Vector>(json, "angular_velocity")};
    return body;
}

Joint read_joint(Json json, const Places &bodies) {
    allow_only(json, {"type", "body_a", "body_b", "anchor", "axis", "limits"});
    Joint joint;
    joint.body_a = bodies.at(text(json, "body_a"));
    if (member(json, "body_b")) {
        joint.body_b = bodies.at(text(json, "body_b"));
    }
    joint.anchor = tuple<Vector>(json, "anchor");
    const std::string type = text(json, "type", "ball");
    if (type == "hinge") {
        Json limits = member(json, "limits");
        joint.hinge = {tuple<Vector>(json, "axis"), number(limits, "min", -M_PI), number(limits, "max", M_PI)};
    } else if (type != "ball") {
        throw std::runtime_error("the peers' runners have no " + type + " joints");
    }
    return joint;
}

} // namespace

bool Body::is_fast() const {
    const Vector &velocity = start.linear_velocity;
    return std::hypot(velocity[0], velocity[1], velocity[2]) > FAST_SPEED;
}

Scene load_scene(const std::string &path) {
    std::string content;
    std::getline(std::ifstream(path), content, '\0');
    const std::unique_ptr<cJSON, decltype(&cJSON_Delete)> document(cJSON_Parse(content.c_str()), cJSON_Delete);
    Json root = document.get();
    if (!cJSON_IsObject(root)) {
        throw std::runtime_error(path + " is missing or is not Scene JSON");
    }
    allow_only(root, {"gravity", "tick_hz", "sleep", "meshes", "bodies", "joints"});

    Scene scene;
    scene.gravity = tuple<Vector>(root, "gravity", {0, -9.81F, 0});
    scene.tick_hz = number(root, "tick_hz", 60);
    scene.sleep = !cJSON_IsFalse(member(root, "sleep"));
    Places shapes, names;
    for (Json body : items(member(root, "bodies"))) {
        names.emplace(text(body, "name"), scene.bodies.size());
        scene.bodies.push_back(read_body(root, body, shapes, scene));
    }
    for (Json joint : items(member(root, "joints"))) {
        scene.joints.push_back(read_joint(joint, names));
    }
    return scene;
}
