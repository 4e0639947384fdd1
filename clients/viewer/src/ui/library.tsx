// The start panel: the server, the way in for files, the worlds and the examples.

import { PanelLeftClose } from "lucide";
import { opening } from "../session/address.js";
import { isAdmin, linkState } from "../session/link.js";
import { popup } from "../session/settings.js";
import { SERVER_DIALOG } from "./dialogs.js";
import { Gallery } from "./gallery.js";
import type { Tools } from "./page.js";
import { Uploader } from "./uploader.js";
import { Button } from "./widgets.js";
import { WorldList } from "./world_list.js";

export function Library({ stage, actions }: Tools) {
    return (
        <aside class="library" aria-label="Worlds and examples">
            <header>
                <img src="icon.svg" alt="" />
                <h1>Tumble</h1>
                <Button
                    kind="server"
                    label={`Server: ${opening.server.host}, ${linkState.value}`}
                    onClick={() => (popup.value = SERVER_DIALOG)}
                >
                    <i class={`lamp ${linkState.value}`} />
                    <span class="clip">{opening.server.host}</span>
                </Button>
                <Button action={actions.Page.library} label="Close" icon={PanelLeftClose} />
            </header>
            <div class="scroll">
                {isAdmin.value && <Uploader />}
                <WorldList />
                {isAdmin.value && <Gallery stage={stage} />}
            </div>
        </aside>
    );
}
