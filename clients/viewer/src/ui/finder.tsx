// Finds a body by its name or id: the way to one that is hidden, and the keyboard's way to any.

import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Stage } from "../picture/stage.js";
import { popup, selected } from "../session/settings.js";
import { nameOf } from "./format.js";
import { Item } from "./widgets.js";

const MOST_ROWS = 8;

export function Finder({ stage }: { stage: Stage }) {
    const text = useSignal("");
    const input = useRef<HTMLInputElement>(null);
    useLayoutEffect(() => input.current?.focus(), []);

    const find = () => {
        const wanted = text.value.trim().toLowerCase();
        const all = [...stage.view.cast.bodies.values()].map(({ definition }) => definition);
        const exact = all.filter(({ id, name }) => String(id) === wanted || (name && name.toLowerCase() === wanted));
        return [...new Set([...exact, ...all.filter((body) => nameOf(body).toLowerCase().includes(wanted))])];
    };
    const choose = (id: number | undefined) => {
        popup.value = undefined;
        selected.value = id;
    };
    const found = find().slice(0, MOST_ROWS);
    return (
        <>
            <input
                ref={input}
                type="search"
                aria-label="Name or id"
                placeholder="Name or id"
                onInput={({ currentTarget }) => (text.value = currentTarget.value)}
                onKeyDown={({ key }) => key === "Enter" && choose(find()[0]?.id)}
            />
            {found.map((body) => (
                <Item key={body.id} label={nameOf(body)} hint={`#${body.id}`} onClick={() => choose(body.id)} />
            ))}
            {found.length === 0 && <h3>No body matches</h3>}
        </>
    );
}
