// Takes files that are dropped anywhere on the page.

import { signal } from "@preact/signals";
import { importFiles } from "../session/importing.js";
import { isAdmin } from "../session/link.js";
import { tell } from "../session/notices.js";
import { Splash } from "./splash.js";

/** The elements that a drag has entered and not left. */
const depth = signal(0);

function onFiles(type: "dragenter" | "dragleave" | "dragover" | "drop", handle: (transfer: DataTransfer) => void) {
    addEventListener(type, (event) => {
        if (event.dataTransfer?.types.includes("Files")) {
            // Or the browser would leave the page to show the file.
            event.preventDefault();
            handle(event.dataTransfer);
        }
    });
}

onFiles("dragenter", () => depth.value++);
onFiles("dragleave", () => depth.value--);
onFiles("dragover", () => {});
onFiles("drop", ({ files }) => {
    depth.value = 0;
    if (isAdmin.value) {
        importFiles([...files]);
    } else {
        tell("Only the server's admin can make a world.", true);
    }
});

export function DropTarget() {
    return depth.value > 0 && isAdmin.value ? (
        <div class="drop-target">
            <Splash title="Let go">It lands in a new world of its own.</Splash>
        </div>
    ) : null;
}
