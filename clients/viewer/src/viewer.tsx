// The viewer: the session keeps what is known and chosen, the stage draws it, and the page and the inputs change it.

import { render } from "preact";
import { direct } from "./director.js";
import { createActions } from "./input/actions.js";
import { startDriving } from "./input/driving.js";
import { listenToKeys } from "./input/keyboard.js";
import { Pointer } from "./input/pointer.js";
import { Stage } from "./picture/stage.js";
import { keepLinked } from "./session/link.js";
import { Page } from "./ui/page.js";
import { Splash } from "./ui/splash.js";

const root = document.getElementById("page") as HTMLElement;

function openStage(): Stage {
    try {
        return new Stage(document.getElementById("stage") as HTMLCanvasElement);
    } catch (error) {
        render(<Splash title="The viewer needs WebGL 2">This browser has none, or has turned it off.</Splash>, root);
        throw error;
    }
}

const stage = openStage();
const actions = createActions(stage, new Pointer(stage));

direct(stage);
listenToKeys(actions);
startDriving(stage);
render(<Page stage={stage} actions={actions} />, root);
await keepLinked();
