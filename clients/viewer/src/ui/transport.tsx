// Time: pause, step, speed, and a timeline through the world's history.

import { useSignal } from "@preact/signals";
import {
    ArrowDown,
    ArrowLeft,
    ArrowRight,
    ArrowUp,
    Box,
    Circle,
    Cylinder,
    GitFork,
    Pause,
    Pill,
    Play,
    Plus,
    RotateCcw,
    StepForward,
    Target,
    Undo2,
} from "lucide";
import { shape } from "../input/actions.js";
import { ARROWS, driven, held, press } from "../input/driving.js";
import { canEdit, canRun, fork, rewind, SPEEDS, setSpeed, span } from "../session/controls.js";
import { client, isAdmin, isInCharge } from "../session/link.js";
import { pastState, pastTick, visit } from "../session/past.js";
import { status } from "../session/show.js";
import { clock, count, rounded } from "./format.js";
import type { Tools } from "./page.js";
import { Button, Icon, Item, Menu } from "./widgets.js";

const SHAPE_ICONS = { Box, Ball: Circle, Capsule: Pill, Cylinder };
const ARROW_ICONS = { ArrowLeft, ArrowUp, ArrowDown, ArrowRight };

export function Transport(tools: Tools) {
    const { Time } = tools.actions;
    const { paused, speed } = status.value;
    const isPast = pastTick.value !== undefined;
    if (!isInCharge.value) {
        return (
            <footer class="transport">
                <div class="bar card watching">
                    <i class={`lamp ${paused ? "paused" : "connected"}`} />
                    {client.value?.grant?.player ? `Watching as ${client.value.grant.player}` : "Watching"}
                    <Readout />
                </div>
            </footer>
        );
    }
    return (
        <footer class={`transport ${isPast ? "past" : ""}`}>
            {isPast ? <PastBar /> : driven.value && <Pad />}
            <div class="bar card deck">
                <Button
                    action={Time.pause}
                    kind="primary"
                    label={paused || isPast ? "Play" : "Pause"}
                    icon={paused || isPast ? Play : Pause}
                />
                <Button action={Time.step} icon={StepForward} />
                <Button action={Time.restart} icon={RotateCcw} />
                <Timeline />
                <Readout />
                <Menu label="Speed" disabled={!canRun.value} face={`${rounded(speed)}×`}>
                    {SPEEDS.map((choice) => (
                        <Item
                            key={choice}
                            kind="choice"
                            label={`${choice}×`}
                            pressed={Math.fround(choice) === speed}
                            onClick={() => setSpeed(choice)}
                        />
                    ))}
                </Menu>
                <Spawner {...tools} />
            </div>
        </footer>
    );
}

function Readout() {
    const tick = pastTick.value ?? status.value.tick;
    return (
        <p class="readout">
            <strong>{clock(tick / status.value.tickHz)}</strong>
            <small id="tick">tick {count(tick)}</small>
        </p>
    );
}

/** Its right end is the live world. */
function Timeline() {
    // While it is held, it does not grow under the hand.
    const frozen = useSignal<typeof span.value | undefined>(undefined);
    const { first, last } = frozen.value ?? span.value;
    const tick = pastTick.value ?? Math.min(status.value.tick, last);
    const thaw = () => {
        frozen.value = undefined;
    };
    const onInput = (wanted: number) =>
        visit(wanted === Math.min(status.value.tick, last) ? undefined : Math.max(wanted, span.value.first));
    return (
        <input
            class="timeline"
            type="range"
            aria-label="Timeline"
            aria-valuetext={pastTick.value === undefined ? "Live" : `Tick ${tick}`}
            min={Math.min(first, last - 1)}
            max={last}
            value={tick}
            disabled={!canRun.value}
            style={{ "--share": last > first ? (tick - first) / (last - first) : 1 }}
            onInput={({ currentTarget }) => onInput(currentTarget.valueAsNumber)}
            onPointerDown={() => (frozen.value = span.value)}
            onPointerUp={thaw}
            onPointerCancel={thaw}
        />
    );
}

function PastBar() {
    return (
        <div class="bar card past-bar" aria-busy={!pastState.value}>
            <p>
                <i class="lamp paused" /> {(pastTick.value ?? 0) > status.value.tick ? "Ahead" : "In the past"}
            </p>
            {isAdmin.value && (
                <Button icon={GitFork} onClick={fork}>
                    Fork from here
                </Button>
            )}
            <Button icon={Undo2} onClick={() => rewind(pastTick.value)}>
                Rewind
            </Button>
            <Button kind="primary" onClick={() => visit(undefined)}>
                Go live
            </Button>
        </div>
    );
}

function Spawner({ actions: { Bodies } }: Tools) {
    const drop = (name: string) => {
        shape.value = name as keyof typeof SHAPE_ICONS;
        Bodies.drop.run();
    };
    return (
        <Menu label="Add a body" icon={Plus} disabled={!canEdit.value}>
            {Object.entries(SHAPE_ICONS).map(([name, icon]) => (
                <Item
                    key={name}
                    label={name}
                    icon={icon}
                    action={name === shape.value ? Bodies.drop : undefined}
                    onClick={() => drop(name)}
                />
            ))}
            <hr />
            <Item action={Bodies.throw} icon={Target} />
        </Menu>
    );
}

/** The arrow keys, for fingers too. */
function Pad() {
    return (
        <div class="bar card pad">
            <small>Drive</small>
            {ARROWS.map((arrow) => (
                <button
                    key={arrow}
                    type="button"
                    class="button square"
                    aria-label={arrow.slice("Arrow".length)}
                    aria-pressed={held.value.has(arrow)}
                    onPointerDown={() => press(arrow, true)}
                    onPointerUp={() => press(arrow, false)}
                    onPointerLeave={() => press(arrow, false)}
                >
                    <Icon of={ARROW_ICONS[arrow]} />
                </button>
            ))}
        </div>
    );
}
