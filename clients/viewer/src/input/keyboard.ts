// Runs the action of each key, unless the control that has the focus needs that key.

import type { Action, Actions } from "./actions.js";
import { ARROWS, driven, press } from "./driving.js";

const TAKES_TEXT = "dialog *, select, input:not([type=range], [type=checkbox])";
const TAKES_SPACE = "button, summary, a, [type=checkbox]";

export function listenToKeys(actions: Actions): void {
    const all = Object.values(actions).flatMap((group): Action[] => Object.values(group));
    const arrowOf = ({ key }: KeyboardEvent) => ARROWS.find((arrow) => arrow === key);

    addEventListener("keydown", (event) => {
        const isOn = (selector: string) => event.target instanceof Element && event.target.matches(selector);
        const key = event.key.toLowerCase();
        const isTaken = key === "escape" ? isOn("dialog *") : isOn(TAKES_TEXT) || (key === " " && isOn(TAKES_SPACE));
        if (isTaken || event.metaKey || (event.ctrlKey && !event.altKey)) {
            return;
        }
        const arrow = arrowOf(event);
        const action = all.find((candidate) => candidate.key === key);
        if (arrow && driven.value && !isOn("input")) {
            event.preventDefault();
            press(arrow, true);
        } else if (action && action.when?.value !== false) {
            event.preventDefault();
            if (action.repeats || !event.repeat) {
                action.run();
            }
        }
    });
    addEventListener("keyup", (event) => {
        const arrow = arrowOf(event);
        if (arrow) {
            press(arrow, false);
        }
    });
}
