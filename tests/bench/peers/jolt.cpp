// Jolt Physics at its default solver settings, set up as its manual advises.
#include "runner.h"

#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/CastResult.h>
#include <Jolt/Physics/Collision/GroupFilter.h>
#include <Jolt/Physics/Collision/RayCast.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Collision/Shape/StaticCompoundShape.h>
#include <Jolt/Physics/Constraints/HingeConstraint.h>
#include <Jolt/Physics/Constraints/PointConstraint.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>

#include <stdexcept>

namespace {

// Static and moving bodies each get a broad-phase tree, and static ones are never paired with each other.
constexpr JPH::ObjectLayer STATIC = 0, MOVING = 1;

struct Layers final : JPH::BroadPhaseLayerInterface, JPH::ObjectVsBroadPhaseLayerFilter, JPH::ObjectLayerPairFilter {
    JPH::uint GetNumBroadPhaseLayers() const override {
        return 2;
    }
    JPH::BroadPhaseLayer GetBroadPhaseLayer(JPH::ObjectLayer layer) const override {
        return JPH::BroadPhaseLayer(layer);
    }
    bool ShouldCollide(JPH::ObjectLayer a, JPH::BroadPhaseLayer b) const override {
        return a == MOVING || b.GetValue() == MOVING;
    }
    bool ShouldCollide(JPH::ObjectLayer a, JPH::ObjectLayer b) const override {
        return a == MOVING || b == MOVING;
    }
};

// Keeps jointed bodies from colliding. A jointed body's group is its index, and Jolt passes such a body first.
struct JointedPairs final : JPH::GroupFilter {
    std::vector<std::vector<size_t>> partners;

    bool CanCollide(const JPH::CollisionGroup &a, const JPH::CollisionGroup &b) const override {
        const auto &jointed = partners[a.GetGroupID()];
        return std::find(jointed.begin(), jointed.end(), b.GetGroupID()) == jointed.end();
    }
};

JPH::Vec3 to_jolt(const Vector &v) {
    return {v[0], v[1], v[2]};
}

JPH::Quat to_jolt(const Rotation &q) {
    return JPH::Quat(q[0], q[1], q[2], q[3]).Normalized();
}

Vector from_jolt(JPH::Vec3 v) {
    return {v.GetX(), v.GetY(), v.GetZ()};
}

JPH::ShapeRefC create(const JPH::ShapeSettings &settings) {
    const auto result = settings.Create();
    if (result.HasError()) {
        throw std::runtime_error(result.GetError().c_str());
    }
    return result.Get();
}

JPH::ShapeRefC create_solid(JPH::ConvexShapeSettings &&settings, const Collider &collider) {
    settings.SetDensity(collider.density);
    return create(settings);
}

JPH::ShapeRefC create_part(const Collider &collider) {
    JPH::Array<JPH::Vec3> points;
    for (const Vector &point : collider.points) {
        points.push_back(to_jolt(point));
    }
    switch (collider.kind) {
    case Collider::Kind::sphere:
        return create_solid(JPH::SphereShapeSettings(collider.radius), collider);
    case Collider::Kind::capsule:
        return create_solid(JPH::CapsuleShapeSettings(collider.half_height, collider.radius), collider);
    case Collider::Kind::convex:
        return create_solid(JPH::ConvexHullShapeSettings(points), collider);
    case Collider::Kind::box: {
        const JPH::Vec3 half = to_jolt(collider.half_extents);
        const float rounding = std::min(JPH::cDefaultConvexRadius, half.ReduceMin());
        return create_solid(JPH::BoxShapeSettings(half, rounding), collider);
    }
    case Collider::Kind::triangle_mesh:
        break;
    }
    JPH::TriangleList triangles;
    const auto &corners = collider.indices;
    for (size_t i = 0; i + 2 < corners.size(); i += 3) {
        triangles.emplace_back(points[corners[i]], points[corners[i + 1]], points[corners[i + 2]]);
    }
    return create(JPH::MeshShapeSettings(triangles));
}

// Jolt turns a compound of one part into that part.
JPH::ShapeRefC create_shape(const std::vector<Collider> &colliders) {
    JPH::StaticCompoundShapeSettings compound;
    for (const Collider &collider : colliders) {
        compound.AddShape(to_jolt(collider.position), to_jolt(collider.rotation), create_part(collider));
    }
    return create(compound);
}

// Room for pairs and contacts. What is never used is never paged in, and running out is an error.
JPH::uint contact_capacity(const Scene &scene) {
    size_t colliders = 0;
    for (const Body &body : scene.bodies) {
        colliders += scene.shapes[body.shape].size();
    }
    return 1024 + 12 * colliders;
}

class Jolt final : public Engine {
  public:
    Jolt(const Scene &scene, const Settings &settings)
        : scratch((size_t{32} << 20) + size_t{2048} * contact_capacity(scene)),
          jobs(JPH::cMaxPhysicsJobs, JPH::cMaxPhysicsBarriers, settings.threads - 1) {
        const JPH::uint capacity = contact_capacity(scene);
        system.Init(scene.bodies.size(), 0, capacity, capacity, layers, layers, layers);
        system.SetGravity(to_jolt(scene.gravity));
        JPH::PhysicsSettings physics;
        physics.mAllowSleeping = scene.sleep;
        system.SetPhysicsSettings(physics);

        std::vector<JPH::ShapeRefC> shapes(scene.shapes.size());
        std::transform(scene.shapes.begin(), scene.shapes.end(), shapes.begin(), create_shape);
        for (const Body &body : scene.bodies) {
            create_body(body, shapes[body.shape], settings);
        }
        add_bodies();
        jointed->partners.resize(scene.joints.empty() ? 0 : bodies.size());
        for (const Joint &joint : scene.joints) {
            add_joint(joint);
        }
        system.OptimizeBroadPhase();
    }

    void step(float seconds) override {
        if (system.Update(seconds, 1, &scratch, &jobs) != JPH::EPhysicsUpdateError::None) {
            throw std::runtime_error("Jolt ran out of room for contacts");
        }
    }

    Motion motion(size_t index) const override {
        const JPH::Body &body = *bodies[index];
        const JPH::Quat q = body.GetRotation();
        return {from_jolt(body.GetPosition()), Rotation{q.GetX(), q.GetY(), q.GetZ(), q.GetW()},
                from_jolt(body.GetLinearVelocity()), from_jolt(body.GetAngularVelocity()),
                !body.IsStatic() && !body.IsActive()};
    }

    Hit cast(const Ray &ray) const override {
        JPH::RayCastResult found;
        if (!system.GetNarrowPhaseQueryNoLock().CastRay({to_jolt(ray.origin), to_jolt(ray.direction) * ray.length},
                                                        found)) {
            return {};
        }
        return {found.mBodyID.GetIndex() + size_t{1}, found.mFraction * ray.length};
    }

  private:
    void create_body(const Body &body, const JPH::Shape *shape, const Settings &settings) {
        JPH::BodyCreationSettings creation(shape, to_jolt(body.start.position), to_jolt(body.start.rotation),
                                           body.is_static ? JPH::EMotionType::Static : JPH::EMotionType::Dynamic,
                                           body.is_static ? STATIC : MOVING);
        creation.mLinearVelocity = to_jolt(body.start.linear_velocity);
        creation.mAngularVelocity = to_jolt(body.start.angular_velocity);
        creation.mFriction = body.friction;
        creation.mLinearDamping = creation.mAngularDamping = 0;
        creation.mMotionQuality = body.is_fast() ? JPH::EMotionQuality::LinearCast : JPH::EMotionQuality::Discrete;
        creation.mEnhancedInternalEdgeRemoval = settings.smooth_edges;
        bodies.push_back(system.GetBodyInterface().CreateBody(creation));
    }

    // In one batch: adding many bodies one by one can exhaust the broad phase's nodes.
    void add_bodies() {
        std::vector<JPH::BodyID> ids(bodies.size());
        std::transform(bodies.begin(), bodies.end(), ids.begin(), [](const JPH::Body *body) { return body->GetID(); });
        JPH::BodyInterface &interface = system.GetBodyInterface();
        const int count = static_cast<int>(ids.size());
        interface.AddBodiesFinalize(ids.data(), count, interface.AddBodiesPrepare(ids.data(), count),
                                    JPH::EActivation::Activate);
    }

    void add_joint(const Joint &joint) {
        JPH::Body &a = *bodies[joint.body_a];
        JPH::Body &b = joint.body_b ? *bodies[*joint.body_b] : JPH::Body::sFixedToWorld;
        if (joint.hinge) {
            JPH::HingeConstraintSettings hinge;
            hinge.mPoint1 = hinge.mPoint2 = to_jolt(joint.anchor);
            hinge.mHingeAxis1 = hinge.mHingeAxis2 = to_jolt(joint.hinge->axis).Normalized();
            hinge.mNormalAxis1 = hinge.mNormalAxis2 = hinge.mHingeAxis1.GetNormalizedPerpendicular();
            hinge.mLimitsMin = joint.hinge->min;
            hinge.mLimitsMax = joint.hinge->max;
            system.AddConstraint(hinge.Create(a, b));
        } else {
            JPH::PointConstraintSettings ball;
            ball.mPoint1 = ball.mPoint2 = to_jolt(joint.anchor);
            system.AddConstraint(ball.Create(a, b));
        }
        if (joint.body_b) {
            exclude(joint.body_a, *joint.body_b);
            exclude(*joint.body_b, joint.body_a);
        }
    }

    void exclude(size_t body, size_t partner) {
        jointed->partners[body].push_back(partner);
        bodies[body]->SetCollisionGroup(JPH::CollisionGroup(jointed, body, 0));
    }

    Layers layers;
    JPH::Ref<JointedPairs> jointed = new JointedPairs;
    JPH::TempAllocatorImpl scratch;
    JPH::JobSystemThreadPool jobs;
    JPH::PhysicsSystem system;
    std::vector<JPH::Body *> bodies;
};

} // namespace

std::unique_ptr<Engine> create_engine(const Scene &scene, const Settings &settings) {
    JPH::RegisterDefaultAllocator();
    JPH::Factory::sInstance = new JPH::Factory;
    JPH::RegisterTypes();
    return std::make_unique<Jolt>(scene, settings);
}
