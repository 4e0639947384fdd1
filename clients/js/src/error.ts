/** A failed request or connection. */
export class TumbleError extends Error {
    override readonly name = "TumbleError";

    /**
     * @param code The server's code, such as "not_found", or one of the client's own: "disconnected" when the
     * connection could not be made or has ended, "stream_ended" when a subscription has, and "protocol" when the
     * server sent something unexpected.
     */
    constructor(
        readonly code: string,
        message: string,
    ) {
        super(message);
    }
}

/** A request that was not applied, or a stream that has ended, because its world is at another node now. */
export class MovedError extends TumbleError {
    constructor(
        message: string,
        readonly url: string,
    ) {
        super("moved", message);
    }
}
