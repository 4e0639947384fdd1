// The one port that players need: the page, a token for whoever gives a name, and a way through to the server.

import { readFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { connect, type Socket } from "node:net";
import type { Rules } from "./rules.js";

const LONGEST_NAME = 14;
const FILES = new Map([
    ["/", ["index.html", "text/html"]],
    ["/main.js", ["main.js", "text/javascript"]],
    ["/style.css", ["style.css", "text/css"]],
]);

let guests = 0;

async function answer(rules: Rules, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams } = new URL(request.url ?? "/", "http://site");
    const [file, type] = FILES.get(pathname) ?? [];
    if (file) {
        const content = await readFile(new URL(`page/${file}`, import.meta.url));
        response.writeHead(200, { "content-type": `${type}; charset=utf-8` }).end(content);
    } else if (pathname === "/join" && request.method === "POST") {
        const letters = [...(searchParams.get("name") ?? "").replace(/\p{C}/gu, "").trim()];
        const token = await rules.admit(`${letters.slice(0, LONGEST_NAME).join("") || "Guest"}#${++guests}`);
        response.writeHead(200, { "content-type": "text/plain" }).end(token);
    } else {
        response.writeHead(404).end();
    }
}

/** Passes a WebSocket on, byte for byte. The server checks its token. */
function forward(server: URL, request: IncomingMessage, near: Socket): void {
    const far = connect(Number(server.port || 80), server.hostname);
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    far.write(`GET /v1/session HTTP/1.1\r\n${headers.join("")}\r\n`);
    near.setNoDelay().on("error", () => far.destroy());
    far.setNoDelay().on("error", () => near.destroy());
    near.pipe(far).pipe(near);
}

export function createSite(rules: Rules, server: URL): Server {
    return createServer((request, response) => {
        answer(rules, request, response).catch((error) => response.writeHead(500).end(error.message));
    }).on("upgrade", (request, socket) => forward(server, request, socket as Socket));
}
