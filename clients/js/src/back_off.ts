const FIRST_MS = 200;
const LONGEST_MS = 4000;

/** How long to wait after so many failures. It is partly random, so that a server's clients do not all come back at once. */
export function backOffMs(failures: number): number {
    return Math.min(FIRST_MS * 2 ** failures, LONGEST_MS) * (0.5 + Math.random() / 2);
}
