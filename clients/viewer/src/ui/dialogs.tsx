// What needs an answer: a token, another server, a step that cannot be undone. Also the list of shortcuts.

import { useSignal } from "@preact/signals";
import type { Action, Actions } from "../input/actions.js";
import { addressOf, HOME, opening, parseServer } from "../session/address.js";
import { client, isInCharge, linkState, offerToken, refusal } from "../session/link.js";
import { question } from "../session/notices.js";
import { popup } from "../session/settings.js";
import { keyName } from "./format.js";
import type { Tools } from "./page.js";
import { Button, Dialog } from "./widgets.js";

export const SERVER_DIALOG = "Server";

const POINTER = [
    ["Orbit", "Drag the background"],
    ["Pan", "Shift or right drag"],
];
const HANDLING = [
    ["Hold and throw", "Drag a body"],
    ["Drive", "Arrows"],
];

function close(): void {
    popup.value = undefined;
}

export function Dialogs({ actions }: Tools) {
    const asked = question.value;
    if (popup.value === SERVER_DIALOG) {
        return <ServerDialog />;
    }
    if (linkState.value === "locked") {
        return <TokenDialog />;
    }
    if (asked) {
        return (
            <Dialog key={asked.title} title={asked.title} onClose={() => asked.answer(false)}>
                <p>{asked.detail}</p>
                <footer>
                    <Button kind="soft" onClick={() => asked.answer(false)}>
                        Cancel
                    </Button>
                    <Button kind="primary danger" onClick={() => asked.answer(true)}>
                        {asked.verb}
                    </Button>
                </footer>
            </Dialog>
        );
    }
    return popup.value === actions.Page.help.label ? <Shortcuts actions={actions} /> : null;
}

/** Hands on the text of the form's one input. */
const submitting = (take: (text: string) => void) => (event: Event) => {
    event.preventDefault();
    take((event.currentTarget as HTMLElement).querySelector("input")?.value.trim() ?? "");
};

function TokenDialog() {
    return (
        <Dialog title="This server needs a token">
            <form onSubmit={submitting(offerToken)}>
                <p>
                    It goes only to <strong>{opening.server.host}</strong>, and this tab forgets it when it closes.
                </p>
                <input type="password" aria-label="Token" placeholder="Token" autocomplete="off" required />
                {refusal.value && <p role="alert">The server says: {refusal.value}.</p>}
                <footer>
                    <Button kind="soft" onClick={() => (popup.value = SERVER_DIALOG)}>
                        Another server
                    </Button>
                    <button type="submit" class="button primary">
                        Connect
                    </button>
                </footer>
            </form>
        </Dialog>
    );
}

function forgetToken(): void {
    close();
    offerToken(undefined);
}

function ServerDialog() {
    const isWrong = useSignal(false);
    const go = (text: string) => {
        const server = text ? parseServer(text) : HOME;
        isWrong.value = !server;
        if (server) {
            location.assign(addressOf({ server }));
        }
    };
    return (
        <Dialog title="Connect to a server" onClose={close}>
            <form onSubmit={submitting(go)}>
                <p>A server other than the one that sent this page must have been started with a token.</p>
                <input
                    type="text"
                    aria-label="Address"
                    placeholder={HOME.href}
                    defaultValue={opening.server.href}
                    spellcheck={false}
                />
                {isWrong.value && <p role="alert">That is not an address such as http://127.0.0.1:7400.</p>}
                <footer>
                    {client.value?.grant && (
                        <Button kind="soft" onClick={forgetToken}>
                            Use another token
                        </Button>
                    )}
                    <button type="submit" class="button primary">
                        Connect
                    </button>
                </footer>
            </form>
        </Dialog>
    );
}

function Shortcuts({ actions }: { actions: Actions }) {
    const rowsOf = (group: Record<string, Action>) =>
        Object.values(group).flatMap(({ label, key, when }) =>
            when && !isInCharge.value ? [] : [[label, keyName(key)]],
        );
    const groups = [
        ["Pointer", isInCharge.value ? [...POINTER, ...HANDLING] : POINTER] as const,
        ...Object.entries(actions).map(([name, group]) => [name, rowsOf(group)] as const),
    ].filter(([, rows]) => rows.length > 0);
    return (
        <Dialog title="Shortcuts" kind="shortcuts" onClose={close}>
            <div class="columns">
                {groups.map(([name, rows]) => (
                    <section key={name}>
                        <h3>{name}</h3>
                        {rows.map(([label, key]) => (
                            <p key={label}>
                                {label} <kbd>{key}</kbd>
                            </p>
                        ))}
                    </section>
                ))}
            </div>
        </Dialog>
    );
}
