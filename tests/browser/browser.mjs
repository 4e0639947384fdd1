// Chromium, from TUMBLE_CHROMIUM or PATH, drawing in software so that every machine sees the same picture.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { requirePackage } from "./support.mjs";

export function launch() {
    const candidates = process.env.PATH.split(delimiter).flatMap((folder) =>
        ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
    );
    const executablePath = process.env.TUMBLE_CHROMIUM ?? candidates.find(existsSync);
    assert.ok(executablePath, "Install chromium, or name a browser in TUMBLE_CHROMIUM.");
    return requirePackage("playwright-core").chromium.launch({
        executablePath,
        args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"],
    });
}

/** Gathers a page's console errors, and its requests to any host but those of `urls`. */
export function watchProblems(page, ...urls) {
    const problems = [];
    const checkHost = (request) => {
        const { host, protocol } = new URL(request.url());
        if (protocol !== "blob:" && !urls.some((url) => new URL(url).host === host)) {
            problems.push(`outside request: ${request.url()}`);
        }
    };
    page.on("request", checkHost);
    page.on("websocket", checkHost);
    page.on("pageerror", (error) => problems.push(error.stack));
    page.on("console", (message) => {
        if (message.type() === "error" || /^THREE|GL_INVALID/.test(message.text())) {
            problems.push(message.text());
        }
    });
    return problems;
}
