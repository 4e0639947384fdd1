// The browser's storage, which it may refuse. The viewer then works without a memory.

type Store = "localStorage" | "sessionStorage";

export function recall(store: Store, key: string): string | undefined {
    try {
        return window[store].getItem(`tumble ${key}`) ?? undefined;
    } catch {
        return undefined;
    }
}

export function remember(store: Store, key: string, value: string | undefined): void {
    try {
        if (value === undefined) {
            window[store].removeItem(`tumble ${key}`);
        } else {
            window[store].setItem(`tumble ${key}`, value);
        }
    } catch {
        // It is forgotten with the page.
    }
}
