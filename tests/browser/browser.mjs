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

/** Opens the viewer. `problems` gathers console errors and requests to anywhere else. */
export async function openViewer(browser, url, viewport = { width: 480, height: 400 }) {
    const page = await browser.newPage({ viewport, locale: "en-US" });
    page.setDefaultTimeout(60_000);
    const problems = [];
    const checkHost = (request) => {
        if (new URL(request.url()).host !== new URL(url).host) {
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
    await page.goto(url);
    return { page, problems };
}

/** The area, middle and mean brightness of the reddish and of the greenish pixels on the screen, panels aside. */
export async function patches(page) {
    return page.evaluate(
        async (png) => {
            const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (c) => c.charCodeAt(0))]));
            const { width, height } = image;
            const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
            context.drawImage(image, 0, 0);
            const { data } = context.getImageData(0, 0, width, height);
            const patch = (channel) => {
                let [area, x, y, brightness] = [0, 0, 0, 0];
                for (let pixel = 64 * width; pixel < (height - 56) * width; pixel++) {
                    const value = data[4 * pixel + channel];
                    if (value - Math.max(data[4 * pixel + 1 - channel], data[4 * pixel + 2]) > 20) {
                        area += 1;
                        x += pixel % width;
                        y += pixel / width;
                        brightness += value;
                    }
                }
                return { area, x: x / area, y: y / area, brightness: brightness / area };
            };
            return { red: patch(0), green: patch(1) };
        },
        (await page.screenshot()).toString("base64"),
    );
}
