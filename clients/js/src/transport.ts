// Moves whole messages to and from a server, and knows nothing of what is in them.

import { TumbleError } from "./error.js";

export interface Receiver {
    message(bytes: Uint8Array): void;
    closed(reason: TumbleError): void;
}

export interface Transport {
    readonly address: string;
    send(bytes: Uint8Array): void;
    close(): void;
}

/** Opens a connection. What is sent before it is ready waits; a failure to connect is reported as a close. */
export type Dial = (receiver: Receiver) => Transport;

/** `server` is an http, https, ws or wss address, with a path if the server is behind a proxy. */
export async function webSocketDial(server: string | URL): Promise<Dial> {
    const url = sessionUrl(server);
    // Node has had a WebSocket of its own only since version 22.
    const Socket = globalThis.WebSocket ?? ((await import("ws")).default as unknown as typeof WebSocket);

    return (receiver) => {
        const socket = new Socket(url);
        let waiting: Uint8Array[] | undefined = [];
        socket.binaryType = "arraybuffer";
        socket.onopen = () => {
            for (const bytes of waiting ?? []) {
                socket.send(bytes);
            }
            waiting = undefined;
        };
        socket.onmessage = ({ data }) => receiver.message(new Uint8Array(data));
        const closed = (detail: string | undefined) => {
            const what = waiting ? `could not connect to ${url}` : `the connection to ${url} closed`;
            receiver.closed(new TumbleError("disconnected", detail ? `${what}: ${detail}` : what));
        };
        socket.onerror = (event) => closed((event as Partial<ErrorEvent>).message);
        socket.onclose = ({ reason }) => closed(reason);
        return {
            address: url,
            send: (bytes) => (waiting ? waiting.push(bytes) : socket.send(bytes)),
            // Node's would keep the process alive for half a minute if the other end is dead.
            close: () => ("terminate" in socket ? (socket as { terminate(): void }).terminate() : socket.close()),
        };
    };
}

function sessionUrl(server: string | URL): string {
    const parts = /^(?:http|ws)(s?):\/\/([^?#]+?)\/*(?:[?#].*)?$/i.exec(String(server));
    if (!parts) {
        throw new TypeError(`"${server}" is not a server's address, such as http://127.0.0.1:7400`);
    }
    return `ws${parts[1]}://${parts[2]}/v1/session`;
}
