// A message in the middle of a stage that has nothing to show.

import type { ComponentChildren } from "preact";

export function Splash({ title, children }: { title: string; children: ComponentChildren }) {
    return (
        <div class="splash">
            <img src="icon.svg" alt="" />
            <h2>{title}</h2>
            <p>{children}</p>
        </div>
    );
}
