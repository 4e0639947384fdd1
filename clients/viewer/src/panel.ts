// Everything on the page but the picture. What comes from the server is only ever set as text.

import type { Mirror } from "tumble-client";
import type { LinkState } from "./link.js";

const STATE_LABELS: Record<LinkState, string> = {
    connecting: "Connecting",
    connected: "Connected",
    reconnecting: "Reconnecting",
    locked: "Token needed",
};

const numbers = new Intl.NumberFormat();

export function element<Type extends HTMLElement = HTMLElement>(id: string): Type {
    const found = document.getElementById(id);
    if (!found) {
        throw new Error(`the page has no #${id}`);
    }
    return found as Type;
}

/** Leaves unchanged text alone, so that a selection in it survives. */
function setText(id: string, text: string): void {
    const target = element(id);
    if (target.textContent !== text) {
        target.textContent = text;
    }
}

export function showState(state: LinkState): void {
    setText("connection", STATE_LABELS[state]);
    document.body.dataset.state = state;
    element("empty").hidden ||= state !== "connected";
}

export function showFigures({ tick, bodies }: Mirror): void {
    setText("tick", numbers.format(tick));
    setText("bodies", numbers.format(bodies.size));
}

export function showWorlds(names: string[], open: string | undefined): void {
    const select = element<HTMLSelectElement>("worlds");
    if (names.length !== select.length || names.some((name, i) => name !== select.options[i]?.value)) {
        select.replaceChildren(...names.map((name) => new Option(name, name)));
    }
    if (select.value !== (open ?? "")) {
        select.value = open ?? "";
    }
    select.hidden = names.length === 0;
    element("tools").hidden = element("figures").hidden = open === undefined;
    element("empty").hidden = open !== undefined;
    document.title = open === undefined ? "Tumble" : `${open} · Tumble`;
}

export function showHowToUpload(server: URL, missing: string | undefined, needsToken: boolean): void {
    // The name comes from a link, and the command may be pasted into a shell.
    const name = missing !== undefined && /^\w[\w.-]*$/.test(missing) ? missing : "demo";
    const header = needsToken ? '  -H "Authorization: Bearer $TUMBLE_TOKEN" \\\n' : "";
    setText("empty-title", missing === undefined ? "No worlds yet" : `No world is named “${missing}”`);
    setText("upload", `curl -T model.glb \\\n${header}  "${server}v1/worlds/${name}?dynamic=true&ground=true"`);
}

export function askForToken(refused: boolean): Promise<string> {
    const form = element<HTMLFormElement>("sign-in");
    const input = element<HTMLInputElement>("token");
    const hint = refused ? "The server refused that token." : "Enter the one that it was started with.";
    setText("sign-in-hint", hint);
    form.hidden = false;
    input.focus();
    return new Promise((resolve) => {
        form.onsubmit = (event) => {
            event.preventDefault();
            resolve(input.value);
            form.reset();
            form.hidden = true;
        };
    });
}

/** Runs an action from a button or its key. */
export function bindButton(id: string, action: (button: HTMLElement) => void): void {
    const button = element(id);
    const shortcut = button.getAttribute("aria-keyshortcuts");
    button.addEventListener("click", () => action(button));
    addEventListener("keydown", (event) => {
        const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
        if (plain && !(event.target instanceof HTMLInputElement) && event.key.toUpperCase() === shortcut) {
            // Or the list of worlds, if it has the focus, would jump to a name with that initial.
            event.preventDefault();
            action(button);
        }
    });
}
