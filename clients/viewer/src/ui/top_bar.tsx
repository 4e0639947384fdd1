// The world's name, the ways to look at it, and the rest in a menu.

import { Activity, Download, Ellipsis, GitFork, Keyboard, Link, Maximize, Moon, Search, Sun } from "lucide";
import { linkTo } from "../director.js";
import { download, fork } from "../session/controls.js";
import { isAdmin, isInCharge, subject } from "../session/link.js";
import { attempt, tell } from "../session/notices.js";
import { showsFigures, showsLibrary, theme } from "../session/settings.js";
import { status } from "../session/show.js";
import { Finder } from "./finder.js";
import { counted } from "./format.js";
import type { Tools } from "./page.js";
import { ViewPicker } from "./view_picker.js";
import { Button, Item, Menu } from "./widgets.js";

export function TopBar(tools: Tools) {
    const { Bodies, Page } = tools.actions;
    const world = subject.value?.world;
    return (
        <header class="top-bar">
            {(world || !showsLibrary.value) && (
                <div class="bar card title">
                    <Button
                        action={Page.library}
                        label={`${world ?? "Tumble"}: worlds and examples`}
                        expanded={showsLibrary.value}
                    >
                        <img src="icon.svg" alt="" />
                        <strong class="clip">{world ?? "Tumble"}</strong>
                        {world && <Census />}
                    </Button>
                </div>
            )}
            {world && <ViewPicker {...tools} />}
            <div class="bar card tools">
                {world && (
                    <>
                        <Menu action={Bodies.find} icon={Search}>
                            <Finder stage={tools.stage} />
                        </Menu>
                        <Button action={Bodies.frame} icon={Maximize} />
                        <Button action={Page.figures} icon={Activity} pressed={showsFigures.value} />
                    </>
                )}
                <Menu label="More" icon={Ellipsis}>
                    {world && <WorldItems {...tools} />}
                    <Item action={Page.theme} icon={theme.value === "dark" ? Sun : Moon} />
                    <Item action={Page.help} icon={Keyboard} />
                </Menu>
            </div>
        </header>
    );
}

function Census() {
    return <small id="census">{counted(status.value.bodies, "body", "bodies")}</small>;
}

function WorldItems({ stage }: Tools) {
    const copyLink = async () => {
        // A page that is not secure has no clipboard.
        await navigator.clipboard?.writeText(linkTo(stage));
        tell(
            navigator.clipboard
                ? "Copied a link to this world and view."
                : "The address bar has the link to this view.",
        );
    };
    return (
        <>
            <Item label="Copy link" icon={Link} onClick={() => attempt(copyLink())} />
            {isAdmin.value && <Item label="Fork this world" icon={GitFork} onClick={fork} />}
            {isInCharge.value && (
                <>
                    <h3>Download</h3>
                    <Item label="Cooked scene" hint=".tumble" icon={Download} onClick={() => download("tumble")} />
                    <Item label="glTF with physics" hint=".glb" icon={Download} onClick={() => download("glb")} />
                    <Item label="Checkpoint" icon={Download} onClick={() => download("checkpoint")} />
                    <Item label="Recording" icon={Download} onClick={() => download("recording")} />
                </>
            )}
            <hr />
        </>
    );
}
