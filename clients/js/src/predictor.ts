// The C client's predictor, compiled to WebAssembly. wasm/bridge.h is the other side of this.

import { TumbleError } from "./error.js";

interface Bridge {
    memory: WebAssembly.Memory;
    _initialize(): void;
    tb_bridge_reserve(size: number): number;
    tb_bridge_mailbox(): number;
    tb_bridge_mailbox_size(): number;
    tb_bridge_apply(seconds: number): number;
    tb_bridge_command(): number;
    tb_bridge_advance(seconds: number, atTick: number): number;
}

const WASI_BAD_FILE = 8;
const PREDICTION_NUMBERS = 19;
/** The C library's formatting of text brings these along, though nothing calls them. */
const NO_FILES = Object.fromEntries(["fd_close", "fd_seek", "fd_write"].map((name) => [name, () => WASI_BAD_FILE]));

let compiled: Promise<WebAssembly.Module> | undefined;

async function compile(): Promise<WebAssembly.Module> {
    const { default: code } = await import("./wasm.js");
    return WebAssembly.compile(Uint8Array.from(atob(code), (character) => character.charCodeAt(0)));
}

export class Predictor {
    readonly #bridge: Bridge;

    private constructor(bridge: Bridge) {
        this.#bridge = bridge;
        bridge._initialize();
        this.#write(new Uint8Array());
    }

    static async create(): Promise<Predictor> {
        compiled ??= compile().catch((error) => {
            compiled = undefined;
            throw error;
        });
        const instance = await WebAssembly.instantiate(await compiled, { wasi_snapshot_preview1: NO_FILES });
        return new Predictor(instance.exports as unknown as Bridge);
    }

    /** Takes an encoded ServerMessage. */
    apply(message: Uint8Array, seconds: number): void {
        this.#write(message);
        this.#check(this.#bridge.tb_bridge_apply(seconds), "protocol");
    }

    /** Takes an encoded Command. */
    command(command: Uint8Array): void {
        this.#write(command);
        this.#check(this.#bridge.tb_bridge_command(), "invalid");
    }

    /** The numbers of a prediction, and the encoded Inputs to send, if any. Both last until the next call. */
    advance(seconds: number, atTick: number): [numbers: Float64Array, inputs: Uint8Array] {
        const address = this.#bridge.tb_bridge_advance(seconds, atTick) >>> 0;
        return [new Float64Array(this.#bridge.memory.buffer, address, PREDICTION_NUMBERS), this.#read()];
    }

    #write(bytes: Uint8Array): void {
        const address = this.#bridge.tb_bridge_reserve(bytes.length) >>> 0;
        this.#check(address, "unavailable");
        new Uint8Array(this.#bridge.memory.buffer).set(bytes, address);
    }

    #read(): Uint8Array {
        const bridge = this.#bridge;
        return new Uint8Array(bridge.memory.buffer, bridge.tb_bridge_mailbox() >>> 0, bridge.tb_bridge_mailbox_size());
    }

    #check(outcome: number, code: string): void {
        if (!outcome) {
            throw new TumbleError(code, new TextDecoder().decode(this.#read()));
        }
    }
}
