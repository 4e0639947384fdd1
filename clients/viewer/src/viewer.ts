// The viewer: link -> the client's playback -> world view -> stage, with the panel beside them.

import type { Mirror, MirrorUpdate } from "tumble-client";
import { Link } from "./link.js";
import * as panel from "./panel.js";
import { Stage } from "./stage.js";
import { WorldView } from "./world_view.js";

const server = new URL(".", location.href);
const view = new WorldView();
const stage = openStage();
let shown: Mirror | undefined;
let framedScene: string | undefined;
let needsToken = false;

function openStage(): Stage {
    try {
        return new Stage(panel.element("stage"), view);
    } catch (error) {
        panel.element("failure").hidden = false;
        throw error;
    }
}

function onUpdate(_: MirrorUpdate, mirror: Mirror): void {
    shown = mirror;
    panel.showFigures(mirror);
}

/** Returns whether the picture changed. */
function advance(now: number): boolean {
    if (!shown) {
        return false;
    }
    const update = shown.play().advance(now);
    const changed = view.show(update, shown.meshes);
    // After a mere reconnection the camera stays where the user put it.
    const scene = `${shown.epoch} ${shown.world}`;
    if (scene !== framedScene) {
        framedScene = scene;
        stage.frame();
    }
    return changed;
}

function onWorlds(names: string[], wanted: string | undefined): void {
    const open = names.find((name) => name === wanted);
    panel.showWorlds(names, open);
    panel.showHowToUpload(server, wanted, needsToken);
    if (view.visible !== (open !== undefined)) {
        view.visible = !view.visible;
        stage.invalidate();
    }
}

function askForToken(refused: boolean): Promise<string> {
    needsToken = true;
    return panel.askForToken(refused);
}

const chosen = new URLSearchParams(location.search).get("world") || undefined;
const link = new Link(server, { onState: panel.showState, onWorlds, onUpdate, askForToken }, chosen);

const worlds = panel.element<HTMLSelectElement>("worlds");
worlds.addEventListener("change", () => {
    history.replaceState(null, "", `?${new URLSearchParams({ world: worlds.value })}`);
    link.choose(worlds.value);
});
panel.bindButton("frame", () => stage.frame());
panel.bindButton("colliders", (button) => {
    const pressed = button.getAttribute("aria-pressed") !== "true";
    button.setAttribute("aria-pressed", String(pressed));
    view.showColliders(pressed);
    stage.invalidate();
});

stage.run(advance);
await link.run();
