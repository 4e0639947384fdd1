// The server's worlds, with their figures as they change.

import { useSignal } from "@preact/signals";
import { Trash2 } from "lucide";
import type { WorldInfo } from "tumble-client";
import { remove } from "../session/controls.js";
import { open } from "../session/creation.js";
import { isAdmin, subject, worlds } from "../session/link.js";
import { clock, count, counted } from "./format.js";
import { Button } from "./widgets.js";

/** A longer list is searched and not scrolled. */
const MOST_ROWS = 8;

export function WorldList() {
    const filter = useSignal("");
    const all = worlds.value ?? [];
    const isLong = all.length > MOST_ROWS;
    const found = all.filter(({ name }) => !isLong || name.toLowerCase().includes(filter.value.toLowerCase()));
    return all.length === 0 ? null : (
        <section class="worlds">
            <h2>
                Worlds <small>{count(all.length)}</small>
            </h2>
            {isLong && (
                <input
                    type="search"
                    aria-label="Find a world"
                    placeholder="Find a world"
                    onInput={({ currentTarget }) => (filter.value = currentTarget.value)}
                />
            )}
            <ul>
                {found.slice(0, MOST_ROWS).map((world) => (
                    <Row key={world.name} {...world} />
                ))}
            </ul>
            {found.length > MOST_ROWS && <small>and {count(found.length - MOST_ROWS)} more</small>}
        </section>
    );
}

function Row({ name, tick, tickHz, paused, bodyCount, awakeCount }: WorldInfo) {
    const activity = paused ? "paused" : awakeCount > 0 ? `${count(awakeCount)} awake` : "at rest";
    return (
        <li aria-current={name === subject.value?.world}>
            <Button kind="world" onClick={() => open(name)}>
                <i class={`lamp ${paused ? "paused" : awakeCount > 0 ? "connected" : ""}`} />
                <strong class="clip grow">{name}</strong>
                <small>
                    {counted(bodyCount, "body", "bodies")} · {activity}
                </small>
                <small class="time">{clock(Number(tick) / tickHz).slice(0, -2)}</small>
            </Button>
            {isAdmin.value && (
                <Button kind="danger" label={`Delete ${name}`} icon={Trash2} onClick={() => remove(name)} />
            )}
        </li>
    );
}
