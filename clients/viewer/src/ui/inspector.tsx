// The selected body: its state, its mass and its collision.

import { ChevronDown, ChevronUp, Crosshair, Maximize, Trash2 } from "lucide";
import type { ComponentChildren } from "preact";
import { Euler, MathUtils, Quaternion } from "three";
import { type Body, BodyType, type PlayedBody } from "tumble-client";
import type { Cast } from "../cast.js";
import { complexPart } from "../picture/collision.js";
import { bodyColor, colliderColor, SENSOR } from "../picture/palette.js";
import { canEdit } from "../session/controls.js";
import { subject } from "../session/link.js";
import { pastState, pastTick } from "../session/past.js";
import { measures, motion } from "../session/probes.js";
import { folded, isFollowing, selected } from "../session/settings.js";
import { shown } from "../session/show.js";
import { capitalized, count, fixed, mass, nameOf, percent, words } from "./format.js";
import type { Tools } from "./page.js";
import { Tuner } from "./tuner.js";
import { Button, Panel } from "./widgets.js";

const MOST_SWATCHES = 12;

export function Inspector({ actions: { Bodies } }: Tools) {
    const { cast } = shown.value;
    const body = cast.bodies.get(selected.value ?? 0);
    if (!body) {
        return null;
    }
    const { id, definition } = body;
    const isStatic = definition.type === BodyType.STATIC;
    const traits = [
        capitalized(definition.controller.case ?? words(BodyType[definition.type])),
        !isStatic && (cast.isAsleep(id) ? "asleep" : "awake"),
    ];
    const isFolded = folded.value === id;
    const heading = (
        <>
            <i class="swatch large" style={{ background: bodyColor(id, definition).getStyle() }} />
            <div class="grow">
                <h2 class="clip" title={nameOf(definition)}>
                    {nameOf(definition)}
                </h2>
                <small>{[`#${id}`, ...traits].filter(Boolean).join(" · ")}</small>
            </div>
            <Button
                label="Details"
                icon={isFolded ? ChevronDown : ChevronUp}
                expanded={!isFolded}
                onClick={() => (folded.value = isFolded ? undefined : id)}
            />
        </>
    );
    return (
        <Panel kind="inspector" label="Selected body" heading={heading} onClose={() => (selected.value = undefined)}>
            {!isFolded && (
                <>
                    <div class="row">
                        <Button kind="soft grow" action={Bodies.frame} label="Focus" icon={Maximize}>
                            Focus
                        </Button>
                        <Button kind="soft grow" action={Bodies.follow} icon={Crosshair} pressed={isFollowing.value}>
                            Follow
                        </Button>
                        {canEdit.value && <Button kind="soft danger" action={Bodies.remove} icon={Trash2} />}
                    </div>
                    <State body={body} />
                    <Collision definition={definition} cast={cast} />
                    {canEdit.value && definition.mesh && <Tuner key={id} definition={definition} />}
                </>
            )}
        </Panel>
    );
}

function Fact({ label, children }: { label: string; children: ComponentChildren }) {
    return children ? (
        <div>
            <dt>{label}</dt>
            <dd>{children}</dd>
        </div>
    ) : null;
}

function Triple({ label, values, decimals }: { label: string; values?: readonly number[]; decimals?: number }) {
    const cell = (value: number) => <span>{fixed(value, Math.abs(value) < 1000 ? decimals : 0)}</span>;
    return <Fact label={label}>{values?.length === 3 && <span class="triple">{values.map(cell)}</span>}</Fact>;
}

/** The engine's measures are of the live body, so they hold for the past only if it has not changed since. */
function measuresOf(definition: Body) {
    const isCurrent = subject.value?.mirror.bodies.get(definition.id)?.definition === definition;
    return isCurrent || pastTick.value === undefined ? measures.value : undefined;
}

function State({ body: { id, definition, position, rotation } }: { body: PlayedBody }) {
    void shown.value;
    const { x, y, z } = new Euler().setFromQuaternion(new Quaternion().fromArray(rotation), "YXZ");
    const isStatic = definition.type === BodyType.STATIC;
    const moving = isStatic ? undefined : (motion.value ?? pastState.value?.bodies.find((body) => body.id === id));
    const weighed = definition.type === BodyType.DYNAMIC ? measuresOf(definition) : undefined;
    return (
        <dl>
            <Triple label="Position" values={[...position]} />
            <Triple label="Rotation, °" values={[x, y, z].map(MathUtils.radToDeg)} decimals={1} />
            <Triple label="Scale" values={definition.scale.some((factor) => factor !== 1) ? definition.scale : []} />
            <Triple label="Velocity" values={moving?.linearVelocity} />
            <Triple label="Spin" values={moving?.angularVelocity} />
            <Triple label="Mass centre" values={weighed?.centerOfMass} />
            <Fact label="Mass">{weighed && (definition.infiniteMass ? "infinite" : mass(weighed.mass))}</Fact>
            <Fact label="Owner">{definition.owner}</Fact>
            <Fact label="Tags">{definition.tags.join(", ")}</Fact>
        </dl>
    );
}

function Collision({ definition, cast: { meshes } }: { definition: Body; cast: Cast }) {
    const kinds = new Map<string, string[]>();
    definition.colliders.forEach(({ shape, sensor = definition.sensor }, index) => {
        const kind = capitalized(words(shape.case === "convex" ? "hull" : shape.case)) + (sensor ? " sensor" : "");
        const colors = kinds.get(kind) ?? [];
        kinds.set(kind, colors);
        colors.push((sensor ? SENSOR : colliderColor(definition.id, definition, index)).getStyle());
    });
    const measured = measuresOf(definition);
    const triangles = complexPart(definition, meshes)?.triangles;
    return (
        <>
            <h3>Collision</h3>
            <dl>
                {[...kinds].map(([kind, colors]) => (
                    <Fact key={kind} label={kind}>
                        <span class="swatches">
                            {colors.slice(0, MOST_SWATCHES).map((background) => (
                                <i key={background} class="swatch" style={{ background }} />
                            ))}
                        </span>
                        {count(colors.length)}
                    </Fact>
                ))}
                <Fact label="Colliders">{kinds.size === 0 && "none"}</Fact>
                <Fact label="Fit error">
                    {definition.mesh && kinds.size > 0 && measured && percent(measured.error)}
                </Fact>
                <Fact label="Mesh">{definition.mesh}</Fact>
                <Fact label="Complex triangles">{triangles && count(triangles)}</Fact>
            </dl>
        </>
    );
}
