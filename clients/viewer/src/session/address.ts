// The page's address, which carries the server, the world, the view and the camera.

import { Vector3 } from "three";
import type { Shot } from "../picture/camera_rig.js";

const query = new URLSearchParams(location.search);

/** The server that the page came from. */
export const HOME = new URL(".", location.href);

export const opening = {
    server: parseServer(query.get("server") ?? "") ?? HOME,
    world: query.get("world") || undefined,
    view: query.get("view"),
    shot: parseShot(query.get("camera") ?? ""),
};

/** Out of the fragment, which no server is sent. */
export function takeToken(address = location.href): string | undefined {
    const token = new URLSearchParams(new URL(address).hash.slice(1)).get("token") || undefined;
    history.replaceState(null, "", location.href.split("#")[0]);
    return token;
}

/** Takes "host:port" too. */
export function parseServer(text: string): URL | undefined {
    try {
        const url = new URL(
            text.includes("://") ? text.trim().replace(/^ws/, "http") : `${HOME.protocol}//${text.trim()}`,
        );
        return /^https?:$/.test(url.protocol) ? new URL(url.origin + url.pathname) : undefined;
    } catch {
        return undefined;
    }
}

function parseShot(text: string): Shot | undefined {
    const numbers = text.split(",").map(Number);
    const [position, target] = [new Vector3().fromArray(numbers), new Vector3().fromArray(numbers, 3)];
    const isSound = numbers.length === 6 && numbers.every((value) => Math.abs(value) < 1e9) && !position.equals(target);
    return isSound ? { position, target } : undefined;
}

export interface Place {
    server?: URL;
    world?: string;
    view?: string;
    shot?: Shot;
}

/** It never holds a token. */
export function addressOf({ server = opening.server, world, view, shot }: Place): string {
    const terms = { server: server.href === HOME.href ? "" : server.href, world, view, camera: shot && spell(shot) };
    const pairs = Object.entries(terms).flatMap(([key, value]) => (value ? [[key, value]] : []));
    const url = new URL(location.pathname, location.href);
    url.search = String(new URLSearchParams(pairs)).replaceAll("%2C", ",");
    return url.href;
}

function spell({ position, target }: Shot): string {
    const decimals = Math.min(Math.max(Math.ceil(3.5 - Math.log10(position.distanceTo(target))), 0), 12);
    return [...position, ...target].map((value) => Number(value.toFixed(decimals))).join();
}
