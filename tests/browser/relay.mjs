import { once } from "node:events";
import { connect, createServer } from "node:net";

/** A TCP relay on loopback. Each of its `links` has the `near` socket, to a client, and the `far` one, to the server. */
export async function relay(test, url) {
    const { hostname, port } = new URL(url);
    const links = [];
    const server = createServer((near) => {
        const far = connect(port, hostname);
        for (const socket of [near, far]) {
            socket.on("error", () => {}).setNoDelay();
        }
        near.pipe(far).pipe(near);
        /** Swallows all that either end sends, and tells neither, as a lost route does. */
        const cut = () => {
            near.unpipe().resume();
            far.unpipe().resume();
        };
        links.push({ near, far, cut });
    });
    test.after(() => {
        server.close();
        for (const { near, far } of links) {
            near.destroy();
            far.destroy();
        }
    });
    await once(server.listen(0, hostname), "listening");
    return { url: `http://${hostname}:${server.address().port}`, links };
}
