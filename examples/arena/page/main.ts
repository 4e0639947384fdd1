// Asks for a name, gets a token for it, and plays.

import { Client } from "tumble-client";
import { Controls } from "./controls.js";
import { Game } from "./game.js";
import { element } from "./hud.js";
import { Stage } from "./stage.js";

/** A longer frame is a hitch, which the camera and the effects skip. */
const LONGEST_FRAME = 0.25;

const door = element("door") as HTMLFormElement;
const field = door.querySelector("input") as HTMLInputElement;
const canvas = document.querySelector("canvas") as HTMLCanvasElement;

/** Resolves with the reason why the game is over. */
async function play(): Promise<Error> {
    const stage = new Stage(canvas);
    const controls = new Controls(canvas);
    controls.takeMouse();
    const response = await fetch(`join?${new URLSearchParams({ name: field.value })}`, { method: "POST" });
    if (!response.ok) throw new Error(await response.text());
    const client = await Client.connect(location.origin, { token: await response.text() });
    const game = new Game(client, stage, controls);
    await game.join();
    element("hud").hidden = false;

    let before = performance.now();
    requestAnimationFrame(function frame(now) {
        game.play(Math.min(Math.max(now - before, 0) / 1000, LONGEST_FRAME));
        before = now;
        if (client.state !== "closed") requestAnimationFrame(frame);
    });
    return client.closed;
}

field.value = localStorage.getItem("name") ?? "";
door.onsubmit = async (event) => {
    event.preventDefault();
    localStorage.setItem("name", field.value);
    door.hidden = true;
    const { message } = await play().catch((error: Error) => error);
    // The page stays as it is, and is loaded afresh for the next game.
    door.onsubmit = () => localStorage.setItem("name", field.value);
    element("trouble").textContent = `The game has stopped: ${message}`;
    document.exitPointerLock();
    door.hidden = false;
};
