// Bullet's discrete dynamics world at its default solver settings, on one thread.
#include "runner.h"

#include <BulletCollision/CollisionDispatch/btInternalEdgeUtility.h>
#include <LinearMath/btConvexHullComputer.h>
#include <btBulletDynamicsCommon.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace {

// Bullet keeps a body's frame at its centre of mass and along its principal axes.
struct Solid {
    btCollisionShape *shape = nullptr;
    btTransform frame = btTransform::getIdentity(); // from the pivot
    btScalar mass = 0;
    btVector3 inertia{0, 0, 0};
};

btVector3 to_bullet(const Vector &v) {
    return {v[0], v[1], v[2]};
}

btTransform to_bullet(const Vector &position, const Rotation &q) {
    return btTransform(btQuaternion(q[0], q[1], q[2], q[3]).normalized(), to_bullet(position));
}

Vector from_bullet(const btVector3 &v) {
    return {v.x(), v.y(), v.z()};
}

// Sums tetrahedra from the origin to a fan over each face. Returns the volume.
btScalar measure_hull(const btConvexHullComputer &hull, btVector3 &centroid) {
    btScalar volume = 0;
    centroid.setZero();
    for (int face = 0; face < hull.faces.size(); face++) {
        const auto *first = &hull.edges[hull.faces[face]];
        const btVector3 &a = hull.vertices[first->getSourceVertex()];
        for (const auto *edge = first->getNextEdgeOfFace(); edge != first; edge = edge->getNextEdgeOfFace()) {
            const btVector3 &b = hull.vertices[edge->getSourceVertex()], &c = hull.vertices[edge->getTargetVertex()];
            const btScalar piece = a.triple(b, c) / 6;
            volume += piece;
            centroid += piece * (a + b + c) / 4;
        }
    }
    centroid /= volume;
    return std::abs(volume);
}

bool smooth_contact(btManifoldPoint &point, const btCollisionObjectWrapper *body, int /*part*/, int /*index*/,
                    const btCollisionObjectWrapper *mesh, int mesh_part, int triangle) {
    btAdjustInternalEdgeContacts(point, mesh, body, mesh_part, triangle);
    return true;
}

class Bullet final : public Engine {
  public:
    Bullet(const Scene &scene, const Settings &settings) : scene(scene), settings(settings) {
        world.setGravity(to_bullet(scene.gravity));
        world.setForceUpdateAllAabbs(false); // or it would refit sleeping bodies on every tick
        for (const auto &colliders : scene.shapes) {
            solids.push_back(create_solid(colliders));
        }
        for (const Body &body : scene.bodies) {
            add_body(body);
        }
        for (const Joint &joint : scene.joints) {
            add_joint(joint);
        }
        broad_phase.optimize();
    }

    void step(float seconds) override {
        world.stepSimulation(seconds, 0);
    }

    Motion motion(size_t index) const override {
        const btRigidBody &body = *bodies[index];
        const btTransform pivot = body.getWorldTransform() * solids[scene.bodies[index].shape].frame.inverse();
        const btQuaternion q = pivot.getRotation();
        return {from_bullet(pivot.getOrigin()), Rotation{q.x(), q.y(), q.z(), q.w()},
                from_bullet(body.getLinearVelocity()), from_bullet(body.getAngularVelocity()),
                !body.isStaticObject() && !body.isActive()};
    }

  private:
    // Bullet owns nothing that it is given.
    template <typename Type, typename... Arguments> Type *make(Arguments &&...arguments) {
        auto object = std::make_shared<Type>(std::forward<Arguments>(arguments)...);
        owned.push_back(object);
        return object.get();
    }

    // Bullet adds its margin outside a hull. A thinner one would be truer to the scene, but slower and less steady.
    btScalar create_hull(const Collider &collider, Solid &solid) {
        btConvexHullComputer hull;
        hull.compute(collider.points[0].data(), sizeof(Vector), static_cast<int>(collider.points.size()), 0, 0);
        const btScalar volume = measure_hull(hull, solid.frame.getOrigin());
        auto *shape = make<btConvexHullShape>();
        for (int i = 0; i < hull.vertices.size(); i++) {
            shape->addPoint(hull.vertices[i] - solid.frame.getOrigin());
        }
        solid.shape = shape;
        return volume;
    }

    btCollisionShape *create_mesh(const Collider &collider) {
        btIndexedMesh mesh;
        mesh.m_numTriangles = static_cast<int>(collider.indices.size() / 3);
        mesh.m_triangleIndexBase = reinterpret_cast<const unsigned char *>(collider.indices.data());
        mesh.m_triangleIndexStride = 3 * sizeof(uint32_t);
        mesh.m_numVertices = static_cast<int>(collider.points.size());
        mesh.m_vertexBase = reinterpret_cast<const unsigned char *>(collider.points.data());
        mesh.m_vertexStride = sizeof(Vector);
        auto *triangles = make<btTriangleIndexVertexArray>();
        triangles->addIndexedMesh(mesh);
        auto *shape = make<btBvhTriangleMeshShape>(triangles, true);
        if (settings.smooth_edges) {
            btGenerateInternalEdgeInfo(shape, make<btTriangleInfoMap>());
            gContactAddedCallback = smooth_contact;
        }
        return shape;
    }

    Solid create_part(const Collider &collider) {
        Solid solid;
        const btScalar radius = collider.radius, disc = SIMD_PI * radius * radius;
        const btVector3 half = to_bullet(collider.half_extents);
        btScalar volume = 0;
        switch (collider.kind) {
        case Collider::Kind::sphere:
            solid.shape = make<btSphereShape>(radius);
            volume = disc * radius * 4 / 3;
            break;
        case Collider::Kind::capsule:
            solid.shape = make<btCapsuleShape>(radius, 2 * collider.half_height);
            volume = disc * (2 * collider.half_height + radius * 4 / 3);
            break;
        case Collider::Kind::box:
            solid.shape = make<btBoxShape>(half);
            volume = 8 * half.x() * half.y() * half.z();
            break;
        case Collider::Kind::convex:
            volume = create_hull(collider, solid);
            break;
        case Collider::Kind::triangle_mesh:
            solid.shape = create_mesh(collider);
            break;
        }
        solid.frame = to_bullet(collider.position, collider.rotation) * solid.frame;
        solid.mass = volume * collider.density;
        if (solid.mass > 0) {
            solid.shape->calculateLocalInertia(solid.mass, solid.inertia);
        }
        return solid;
    }

    Solid create_solid(const std::vector<Collider> &colliders) {
        if (colliders.size() == 1) {
            return create_part(colliders[0]);
        }
        Solid whole;
        auto *compound = make<btCompoundShape>();
        std::vector<btScalar> masses;
        for (const Collider &collider : colliders) {
            const Solid part = create_part(collider);
            compound->addChildShape(part.frame, part.shape);
            masses.push_back(part.mass);
            whole.mass += part.mass;
        }
        compound->calculatePrincipalAxisTransform(masses.data(), whole.frame, whole.inertia);
        for (int i = 0; i < compound->getNumChildShapes(); i++) {
            compound->updateChildTransform(i, whole.frame.inverseTimes(compound->getChildTransform(i)));
        }
        whole.shape = compound;
        return whole;
    }

    void add_body(const Body &body) {
        const Solid &solid = solids[body.shape];
        btRigidBody::btRigidBodyConstructionInfo info(body.is_static ? 0 : solid.mass, nullptr, solid.shape,
                                                      body.is_static ? btVector3(0, 0, 0) : solid.inertia);
        info.m_startWorldTransform = to_bullet(body.start.position, body.start.rotation) * solid.frame;
        info.m_friction = std::sqrt(body.friction); // Bullet multiplies a pair's two values
        auto *rigid = make<btRigidBody>(info);
        rigid->setLinearVelocity(to_bullet(body.start.linear_velocity));
        rigid->setAngularVelocity(to_bullet(body.start.angular_velocity));
        if (!scene.sleep && !body.is_static) {
            rigid->setActivationState(DISABLE_DEACTIVATION);
        }
        if (body.is_fast()) {
            btVector3 low, high;
            solid.shape->getAabb(btTransform::getIdentity(), low, high);
            const btVector3 half = (high - low) / 2;
            rigid->setCcdMotionThreshold(half[half.minAxis()]);
            rigid->setCcdSweptSphereRadius(0.8F * half[half.minAxis()]);
        }
        if (settings.smooth_edges && solid.shape->isConcave()) {
            rigid->setCollisionFlags(rigid->getCollisionFlags() | btCollisionObject::CF_CUSTOM_MATERIAL_CALLBACK);
        }
        world.addRigidBody(rigid);
        bodies.push_back(rigid);
    }

    void add_joint(const Joint &joint) {
        btRigidBody &a = *bodies[joint.body_a];
        btRigidBody &b = joint.body_b ? *bodies[*joint.body_b] : btTypedConstraint::getFixedBody();
        const btVector3 z(0, 0, 1), axis = joint.hinge ? to_bullet(joint.hinge->axis).normalized() : z;
        const btTransform frame(shortestArcQuat(z, axis), to_bullet(joint.anchor));
        const btTransform in_a = a.getWorldTransform().inverseTimes(frame);
        const btTransform in_b = b.getWorldTransform().inverseTimes(frame);
        const bool without_collision = true;
        if (joint.hinge) {
            auto *hinge = make<btHingeConstraint>(a, b, in_a, in_b, true); // measured from A, the angle has our sign
            hinge->setLimit(joint.hinge->min, joint.hinge->max);
            world.addConstraint(hinge, without_collision);
        } else {
            world.addConstraint(make<btPoint2PointConstraint>(a, b, in_a.getOrigin(), in_b.getOrigin()),
                                without_collision);
        }
    }

    const Scene &scene;
    Settings settings;
    std::vector<std::shared_ptr<void>> owned;
    std::vector<Solid> solids;
    std::vector<btRigidBody *> bodies;
    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase broad_phase;
    btSequentialImpulseConstraintSolver solver;
    btDiscreteDynamicsWorld world{&dispatcher, &broad_phase, &solver, &configuration};
};

} // namespace

std::unique_ptr<Engine> create_engine(const Scene &scene, const Settings &settings) {
    if (settings.threads != 1) {
        throw std::runtime_error("Bullet's runner has one thread");
    }
    return std::make_unique<Bullet>(scene, settings);
}
