// Starts a server, the rules, the computer's players and the web site.

import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { networkInterfaces } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { Client } from "tumble-client";
import { addOpponent } from "./opponent.js";
import { Rules } from "./rules.js";
import { createSite } from "./site.js";

const USAGE = `Usage: ./dev game [FLAG...]

  --host ADDRESS    where to listen (default 127.0.0.1); 0.0.0.0 lets other machines join
  --port N          default 7500; 0 picks a free port
  --opponents N     how many players the computer adds (default 3)
  --seconds N       the length of a round (default 150)
  --server URL      use this server, whose token is in TUMBLE_TOKEN, and do not start one`;

const OPPONENTS = ["Bolt", "Gizmo", "Sprocket", "Widget", "Rivet", "Dynamo", "Piston", "Cog"];

function quit(message: string, code = 1): never {
    console.error(`arena: ${message}`);
    process.exit(code);
}

function readFlags() {
    const text = { type: "string" } as const;
    const options = { host: text, port: text, opponents: text, seconds: text, server: text };
    try {
        return parseArgs({ options: { ...options, help: { type: "boolean", short: "h" } } }).values;
    } catch (error) {
        return quit(`${(error as Error).message}\n${USAGE}`, 2);
    }
}

function wholeNumber(flag: string, text: string, least: number, most: number): number {
    const isGood = /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most;
    return isGood ? Number(text) : quit(`--${flag} is "${text}", but must be from ${least} to ${most}`, 2);
}

/** It listens on loopback alone, and ends with this process. */
async function startServer(token: string): Promise<string> {
    const program = process.env.TUMBLE_BIN ?? fileURLToPath(new URL("../tumble", import.meta.url));
    const flags = ["--port", "0", "--game-port", "0", "--log-level", "warning", "--until-input-ends"];
    const server = spawn(program, ["serve", "--host", "127.0.0.1", ...flags], {
        env: { ...process.env, TUMBLE_TOKEN: token },
        stdio: ["pipe", "pipe", "inherit"],
    });
    server.on("error", (error) => quit(error.message)).on("exit", () => quit("the server has stopped"));
    const [line] = await once(createInterface(server.stdout), "line");
    return JSON.parse(line).url;
}

function addressesOf({ address, port }: AddressInfo): string[] {
    const own = Object.values(networkInterfaces()).flatMap((list = []) =>
        list.filter((each) => each.family === "IPv4"),
    );
    const hosts = address === "0.0.0.0" ? own.map((each) => each.address) : [address];
    return hosts.map((host) => `http://${host.includes(":") ? `[${host}]` : host}:${port}/`);
}

async function main(): Promise<void> {
    const flags = readFlags();
    if (flags.help) return console.log(USAGE);
    const port = wholeNumber("port", flags.port ?? "7500", 0, 65535);
    const opponents = wholeNumber("opponents", flags.opponents ?? "3", 0, OPPONENTS.length);
    const seconds = wholeNumber("seconds", flags.seconds ?? "150", 1, 86400);
    const token = flags.server ? process.env.TUMBLE_TOKEN : randomBytes(32).toString("hex");
    if (!token) quit("--server needs that server's token in TUMBLE_TOKEN", 2);

    const server = flags.server ?? (await startServer(token));
    const rules = new Rules(await Client.connect(server, { token, reconnect: false }), seconds);
    rules.client.closed.then((reason) => quit(reason.message));
    await rules.start();
    for (const name of OPPONENTS.slice(0, opponents)) await addOpponent(server, await rules.admit(name));

    const site = createSite(rules, new URL(server)).listen(port, flags.host ?? "127.0.0.1");
    await once(site, "listening");
    for (const address of addressesOf(site.address() as AddressInfo)) console.log(`Play at ${address}`);
}

main().catch((error) => quit(error.message));
