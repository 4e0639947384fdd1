// All that is written over the picture. Names are only ever set as text.

import { Vector3 } from "three";
import { type Board, type Cause, kindOf, nameOf, TICK_HZ } from "../terms.js";
import type { Model, Stage } from "./stage.js";

const LISTED_PLAYERS = 8;
const FEED_LINES = 5;
const VERBS: Record<Cause, string> = {
    shot: "zapped",
    thrown: "flattened",
    blast: "blew up",
    car: "ran down",
    fall: "sent flying",
};

export const element = (id: string) => document.getElementById(id) as HTMLElement;

function create(tag: string, ...children: (Node | string)[]): HTMLElement {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
}

function write(id: string, text: string): void {
    if (element(id).textContent !== text) element(id).textContent = text;
}

export class Hud {
    #board: Board = { isPlaying: true, until: 0, scores: [] };
    #boardText = "";
    #banner = { text: "", until: 0 };
    readonly #tags = new Map<Model, HTMLElement>();

    constructor(readonly me: string) {}

    readonly colorOf = (player: string): string => {
        const hue = this.#board.scores.find(([name]) => name === player)?.[2];
        if (hue === undefined) return "#f3f0ff";
        // Blues look darker than the rest.
        return `hsl(${hue}, 95%, ${hue > 215 && hue < 285 ? 76 : 65}%)`;
    };

    showBoard(text: string, tick: number): void {
        if (text && text !== this.#boardText) {
            this.#boardText = text;
            this.#board = JSON.parse(text);
            this.#listScores();
        }
        const { isPlaying, until, scores } = this.#board;
        const left = Math.max(Math.ceil((until - tick) / TICK_HZ), 0);
        write(
            "clock",
            isPlaying ? `${Math.floor(left / 60)}:${`${left % 60}`.padStart(2, "0")}` : `Next round in ${left}`,
        );
        element("clock").classList.toggle("urgent", isPlaying && left <= 15);
        const [first, second] = scores;
        const verdict = !first || first[1] === second?.[1] ? "A draw!" : `${nameOf(first[0])} wins!`;
        write("banner", isPlaying ? (performance.now() < this.#banner.until ? this.#banner.text : "") : verdict);
    }

    showSelf(health: number, hint: string): void {
        element("health").style.setProperty("--health", `${health}`);
        write("hint", hint);
    }

    /** A name and a health bar over each rival, and a mark over each ball, which show through walls. */
    showTags({ models, camera }: Stage): void {
        for (const [model, tag] of this.#tags) {
            if (!model.parent || tag.title !== model.player) {
                tag.remove();
                this.#tags.delete(model);
            }
        }
        for (const model of models.values()) {
            const { owner, userData, holderId } = model.body.definition;
            if (kindOf(model.body) !== "ball" && (!owner || owner === this.me)) continue;
            const tag = this.#tags.get(model) ?? this.#addTag(model);
            const { x, y, z } = new Vector3(0, owner ? 2.05 : 0.7, 0).add(model.position).project(camera);
            tag.hidden = Math.abs(z) > 1 || holderId !== undefined;
            tag.style.transform = `translate(${50 * (1 + x)}vw, ${50 * (1 - y)}vh)`;
            tag.style.setProperty("--health", userData);
        }
    }

    announce(text: string, seconds = 1.5): void {
        this.#banner = { text, until: performance.now() + 1000 * seconds };
    }

    reportKnockOut(player: string, by: string | undefined, cause: Cause): void {
        this.#report(
            ...(by ? [this.#name(by), ` ${VERBS[cause]} `, this.#name(player)] : [this.#name(player), " fell off"]),
        );
        if (by === this.me) this.announce(`+1  You ${VERBS[cause]} ${nameOf(player)}`);
        if (player === this.me) this.announce(by ? `${nameOf(by)} ${VERBS[cause]} you` : "You fell off", 3);
    }

    reportGoal(by: string): void {
        this.#report(this.#name(by), " scored a goal");
        if (by === this.me) this.announce("+3  Goal!");
    }

    flashHit(): void {
        element("crosshair").animate({ scale: [2, 1], color: ["#ff3b55", "#ff3b55"] }, 250);
    }

    flashWound(): void {
        element("wound").animate({ opacity: [0.8, 0] }, 500);
    }

    #addTag(model: Model): HTMLElement {
        const bar = Object.assign(create("div"), { className: "bar" });
        const tag = model.player ? create("div", nameOf(model.player), bar) : create("div", "▼");
        Object.assign(tag, { title: model.player, className: model.player ? "rival" : "ball" });
        this.#tags.set(model, tag);
        return element("tags").appendChild(tag);
    }

    #listScores(): void {
        const rows = this.#board.scores
            .filter(([player], place) => place < LISTED_PLAYERS || player === this.me)
            .map(([player, points]) => {
                const row = create("li", this.#name(player), create("span", `${points}`));
                return Object.assign(row, { className: player === this.me ? "own" : "" });
            });
        element("scores").replaceChildren(...rows);
        element("scores").classList.toggle("final", !this.#board.isPlaying);
    }

    #report(...words: (Node | string)[]): void {
        const line = element("feed").appendChild(create("li", ...words));
        setTimeout(() => line.remove(), 6000);
        if (element("feed").childElementCount > FEED_LINES) element("feed").firstChild?.remove();
    }

    #name(player: string): HTMLElement {
        const name = create("span", nameOf(player));
        name.style.color = this.colorOf(player);
        return name;
    }
}
