// Every constant that shapes how the simulation behaves. Changing one changes the hash of any world.
#pragma once

// A tick has at least this many sub-steps, and more if it takes them to reach the rate (Hz).
#define TB_MIN_SUBSTEPS 5
#define TB_MIN_SUBSTEP_RATE 300.0f

// Overlap and joint error are removed by damped springs (Catto, "Solver2D", 2024). Their frequency is this share of
// the sub-step rate. Near 0.2 the slow modes of a large pyramid begin to gain energy, while below 46 Hz a tower of
// twenty cubes buckles; it takes five sub-steps to stay clear of both. Contacts are overdamped, so overlap is no
// bounce.
#define TB_CONTACT_FREQUENCY 0.165f
#define TB_CONTACT_DAMPING_RATIO 3.0f
#define TB_JOINT_FREQUENCY 0.19f
#define TB_JOINT_DAMPING_RATIO 1.2f

// Overlapping bodies part no faster than this (m/s).
#define TB_MAX_PUSH_SPEED 3.0f

// An impact bounces only if it is faster than gravity gives in this many ticks, or resting bodies would never settle.
#define TB_BOUNCE_TICKS 3.0f
#define TB_MIN_BOUNCE_SPEED 0.01f // m/s

// Surfaces that slide more slowly than this (m/s) are held by static friction. It is above the solver's own error.
#define TB_STICK_SPEED 0.02f

// Points this far apart (m) are already contacts, so that resting bodies keep theirs. Small bodies get a share of
// their reach instead, and spinning ones up to TB_MAX_SPIN_MARGIN more.
#define TB_MARGIN 0.02f
#define TB_MARGIN_SHARE 0.2f
#define TB_MAX_SPIN_MARGIN 0.1f

// A pair keeps its manifolds until it has moved by this share of its margin. Curved surfaces get less, because a point
// that stays put on them would resist rolling.
#define TB_REUSE_SHARE 0.25f
#define TB_CURVED_REUSE_SHARE 0.002f

// A new manifold inherits the impulses of an old one whose normal is within this cosine.
#define TB_SAME_NORMAL 0.9f

// A body's box in the broad phase has this much room, as a share of its reach up to a limit (m), and looks this many
// ticks ahead. More room means fewer tree updates and more pairs to watch.
#define TB_BOUNDS_ROOM_SHARE 0.1f
#define TB_MAX_BOUNDS_ROOM 0.1f
#define TB_BOUNDS_TICKS 2.0f

// A body that lacks more than TB_CROWD contacts takes on fewer in a tick the more it lacks, down to TB_LEAST_RATION.
// One that is sunk into TB_BURIED_CONTACTS others, by TB_BURIED_SHARE of the smaller one's reach, takes on none.
#define TB_CROWD 64
#define TB_LEAST_RATION 8
#define TB_BURIED_CONTACTS 12
#define TB_BURIED_SHARE 0.1f

// A body that moves by more than this share of its inner radius in a tick is swept against static bodies, and stops
// when it is TB_SWEEP_DEPTH of that radius deep. Together they must stay under 1, or its centre could cross a triangle.
#define TB_FAST_SHARE 0.4f
#define TB_SWEEP_DEPTH 0.4f

// Bodies begin to touch when they push on each other or come this near (m), and cease to at TB_SLOP.
#define TB_TOUCH_DISTANCE 0.001f

// An island sleeps once no point of it has moved faster than the speed (m/s) for the time (s). A body that touches
// nothing has no reason to stop, so it must be all but still.
#define TB_REST_SPEED 0.03f
#define TB_FREE_REST_SPEED 1e-4f
#define TB_REST_TIME 0.5f

// However slow, a drive keeps its island awake while it makes this share of its velocity, or closes on its position
// fast enough to be there within the time (s). Otherwise it is stalled.
#define TB_STALL_SHARE 0.1f
#define TB_STALL_TIME 60.0f

// A held point closes on its target at this rate (1/s), or at half the tick rate if that is less, and no faster than it
// can stop from with half the force that its weight leaves, or that share of its force if this is more. A hand that
// cannot throw still moves a body at the lesser speed (m/s), and the world drags one at the greater.
#define TB_HOLD_RATE 20.0f
#define TB_HOLD_LEAST_BRAKING 0.2f
#define TB_LEAST_CARRY_SPEED 3.0f
#define TB_DRAG_SPEED 100.0f
#define TB_HOLD_SPIN_DAMPING 10.0f // 1/s

// Whatever its limit, a hold uses no more force than gives the body this acceleration (m/s^2), which presses it under
// 2 mm into a wall; or than this many times the weight of all that is jointed to it, up to that many times its own
// mass.
#define TB_HOLD_ACCELERATION 150.0f
#define TB_HOLD_WEIGHTS 3.0f
#define TB_HOLD_MASS_RATIO 200.0f

// The share of a hold's force that each axis is thought to need for what cannot be foreseen.
#define TB_HOLD_SPARE_SHARE 0.05f

// A hold ends when its point has been this many times its reach away for the time (s).
#define TB_HOLD_STRAIN 1.5f
#define TB_HOLD_STRAIN_TIME 0.25f

// This many reaches away it ends at once, so that teleporting a holder does not hurl its load after it.
#define TB_HOLD_SNAP 2.0f

// A throw has the holder's force for up to this long (s), about the swing of an arm. The holder then has none for this
// many times as long as it took.
#define TB_THROW_TIME 0.3f
#define TB_THROW_RECOVERY 2.0f

// No principal moment is less than this share of the largest, which keeps a needle's inertia invertible in floats.
#define TB_MIN_MOMENT_SHARE 1e-4f
#define TB_MIN_MASS 1e-12f // kg

// Unless its frequency is given, a wheel's spring sags by this share of its travel under Earth's gravity (m/s^2).
#define TB_SAG_SHARE 0.6f
#define TB_EARTH_GRAVITY 9.81f

// However far it is from the centre of mass, a wheel's spring is made for at least this much of an even share.
#define TB_LEAST_WHEEL_SHARE 0.1f

// A wheel mounts an edge whose normal is within the first cosine of the body's +Y, and rolls on a surface within the
// second. Anything steeper is a wall, and is left to the body's colliders.
#define TB_STEEPEST_EDGE 0.3f
#define TB_STEEPEST_ROAD 0.5f

// Wheels pass through a loose body with less than this share of the vehicle's mass, which they would press through
// the floor.
#define TB_LITTER_SHARE 0.002f

// Springs and tyres act as if the ground were only this share as far below the centre of mass as it is. A vehicle still
// leans and dives, but slides long before it would tip.
#define TB_WHEEL_LEVER_SHARE 0.3f

// Wheels whose track is less than this share of their wheelbase are in line, and are held upright at the rate (1/s).
#define TB_IN_LINE_SHARE 0.05f
#define TB_BALANCE_RATE 15.0f

// How fast (1/s) a self-righting vehicle comes level in the air, and from its roof or side, where it must lift itself.
// It counts as lying there once the cosine of its tilt is below TB_TIPPED.
#define TB_LEVELLING_RATE 4.0f
#define TB_RIGHTING_RATE 7.0f
#define TB_TIPPED 0.8f

// Steering takes this long (s) to reach full lock. At speed, full lock is the turn that the tyres can just hold, on
// ground with at least that friction, and the spare angle (rad) more.
#define TB_STEERING_TIME 0.2f
#define TB_USUAL_FRICTION 0.6f
#define TB_SPARE_LOCK 0.01f

// The angle (rad) by which a rolling tyre runs wide when all of its grip is used across it.
#define TB_SLIP_ANGLE 0.06f

// The share of its grip that a wheel keeps for cornering before it drives or brakes, and the most that a leading wheel
// has for that.
#define TB_LEADING_KEPT_SHARE 0.6f
#define TB_TRAILING_KEPT_SHARE 0.95f
#define TB_LEADING_GRIP_SHARE 0.85f

// A wheel drags by the first share of its load, and with the throttle shut by the second of what it could drive with.
#define TB_ROLLING_RESISTANCE 0.015f
#define TB_ENGINE_BRAKING 0.2f

// The share of its top speed that a vehicle has in reverse.
#define TB_REVERSE_SHARE 0.4f

// A tread gains speed no faster than this (m/s^2), or a massless wheel would shoot light bodies out behind it.
#define TB_WHEEL_SPIN_UP 50.0f

// A character's stride is at most this share of its radius, which keeps its axis well clear of any surface. Past the
// most strides in a tick it falls short of its speed.
#define TB_STRIDE_SHARE 0.35f
#define TB_MAX_STRIDES 256

// Bodies up to this fast (m/s) shove a character even if they would pass right through it within a tick.
#define TB_SHOVE_SPEED 40.0f

// A character follows the ground down a slope of at most this rise over run, whatever it can stand on.
#define TB_STEEPEST_DESCENT 4.0f

// How fast a character's feet brake a knock-back (m/s^2).
#define TB_SKID_BRAKING 10.0f

// The friction that a character expects of what it pushes.
#define TB_PUSH_FRICTION 0.6f

// A body is under a character's feet if the y of the normal between them is at least the first. The character then
// weighs at most the second times as much as that body.
#define TB_UNDERFOOT 0.5f
#define TB_MOST_BURDEN 16.0f

// Blows on a character are summed in whole numbers, this many to the m/s.
#define TB_BLOW_UNITS 1048576.0f
