// What the viewer tells and asks the user in passing.

import { signal } from "@preact/signals";

export interface Notice {
    readonly text: string;
    readonly isError: boolean;
}

export interface Question {
    readonly title: string;
    readonly detail: string;
    /** The name of the button that agrees. */
    readonly verb: string;
}

const NOTICE_MS = 3000;
const ERROR_MS = 9000;

export const notice = signal<Notice | undefined>(undefined);
export const question = signal<(Question & { answer(agrees: boolean): void }) | undefined>(undefined);

let timer: ReturnType<typeof setTimeout> | undefined;

export function tell(text: string, isError = false): void {
    notice.value = { text, isError };
    clearTimeout(timer);
    timer = setTimeout(dismiss, isError ? ERROR_MS : NOTICE_MS);
}

export function dismiss(): void {
    notice.value = undefined;
}

export function messageOf(error: unknown): string {
    return error instanceof Error ? error.message : String(error);
}

/** Tells the user if the work fails. */
export async function attempt<Result>(work: Promise<Result>): Promise<Result | undefined> {
    try {
        return await work;
    } catch (error) {
        tell(messageOf(error), true);
        return undefined;
    }
}

export function confirm(asked: Question): Promise<boolean> {
    return new Promise((resolve) => {
        const answer = (agrees: boolean) => {
            question.value = undefined;
            resolve(agrees);
        };
        question.value = { ...asked, answer };
    });
}
