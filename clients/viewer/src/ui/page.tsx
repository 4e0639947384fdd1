// Lays the page out over the stage.

import { computed, type ReadonlySignal, signal, useSignalEffect } from "@preact/signals";
import type { Actions } from "../input/actions.js";
import type { Stage } from "../picture/stage.js";
import { opening } from "../session/address.js";
import { chosen, isAdmin, linkState, refusal, subject, worlds } from "../session/link.js";
import { folded, selected, showsFigures, showsLibrary } from "../session/settings.js";
import { shown } from "../session/show.js";
import { Dialogs } from "./dialogs.js";
import { DropTarget } from "./drop_target.js";
import { Figures } from "./figures.js";
import { Inspector } from "./inspector.js";
import { Library } from "./library.js";
import { Banners, Toast } from "./notices.js";
import { Splash } from "./splash.js";
import { TopBar } from "./top_bar.js";
import { Transport } from "./transport.js";

export interface Tools {
    stage: Stage;
    actions: Actions;
}

/** These match the styles. */
const LIBRARY_PIXELS = 420;
const PANEL_SHARE = 0.38;
const isPhone = isNoWiderThan(720);
const isNarrow = isNoWiderThan(660 + LIBRARY_PIXELS);
/** There is room for one panel, which is the last that was asked for. */
const isCramped = computed(() => isPhone.value || (isNarrow.value && showsLibrary.value));

selected.subscribe((id) => {
    if (id !== undefined && isCramped.peek()) {
        showsFigures.value = false;
    }
});

function isNoWiderThan(pixels: number): ReadonlySignal<boolean> {
    const query = matchMedia(`(max-width: ${pixels}px)`);
    const matches = signal(query.matches);
    query.addEventListener("change", () => {
        matches.value = query.matches;
    });
    return matches;
}

export function Page(tools: Tools) {
    useSignalEffect(() => {
        const isInspecting = shown.value.cast.bodies.has(selected.value ?? 0) && folded.value !== selected.value;
        const hasPanel = isInspecting || showsFigures.value;
        const left = showsLibrary.value && !isPhone.value ? LIBRARY_PIXELS : 0;
        tools.stage.rig.covered.set(left, hasPanel && isPhone.value ? PANEL_SHARE * innerHeight : 0);
    });
    return (
        <>
            {showsLibrary.value && <Library {...tools} />}
            <main class="hud" data-link={linkState.value} inert={showsLibrary.value && isPhone.value}>
                <TopBar {...tools} />
                <div class="middle">
                    <Banners />
                    {!subject.value && <Vacancy />}
                    {subject.value && showsFigures.value && <Figures />}
                    {subject.value && !(isCramped.value && showsFigures.value) && <Inspector {...tools} />}
                </div>
                {subject.value && <Transport {...tools} />}
            </main>
            <Toast />
            <DropTarget />
            <Dialogs {...tools} />
        </>
    );
}

function Vacancy() {
    const wanted = chosen.value;
    if (linkState.value === "locked") {
        return null;
    }
    if (!worlds.value) {
        const isStuck = linkState.value === "reconnecting";
        return (
            <Splash title={`${isStuck ? "Waiting for" : "Connecting to"} ${opening.server.host}`}>
                {isStuck
                    ? "It does not answer. A server takes pages from another address only if it has a token."
                    : refusal.value}
            </Splash>
        );
    }
    if (wanted !== undefined && !worlds.value.some(({ name }) => name === wanted)) {
        return <Splash title={`No world is named “${wanted}”`}>It will appear here as soon as there is one.</Splash>;
    }
    if (worlds.value.length > 0) {
        return (
            <Splash title={refusal.value ? "The world cannot be shown" : "Loading the world"}>{refusal.value}</Splash>
        );
    }
    return (
        <Splash title="Nothing is falling yet">
            {isAdmin.value && "Drop a model anywhere on this page, or open an example."}
        </Splash>
    );
}
