// The controls that the rest of the page is made of.

import { type IconNode, X } from "lucide";
import { type ComponentChildren, h } from "preact";
import { useEffect, useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Action } from "../input/actions.js";
import { popup } from "../session/settings.js";
import { keyName } from "./format.js";

interface Parent {
    children?: ComponentChildren;
}

export function Icon({ of }: { of: IconNode }) {
    return (
        <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
            {of.map(([tag, attributes]) => h(tag, attributes))}
        </svg>
    );
}

export interface ButtonProps extends Parent {
    /** Gives it a label, a key and something to do. */
    action?: Action;
    /** It is a tooltip, unless there are children to show. */
    label?: string;
    icon?: IconNode;
    kind?: string;
    pressed?: boolean;
    expanded?: boolean;
    disabled?: boolean;
    onClick?: () => void;
}

export function Button({ action, label = action?.label, icon, kind = "", children, ...state }: ButtonProps) {
    const onClick = (event: MouseEvent) => {
        // After a click, Space should pause the world and not press this again.
        if (event.detail > 0) {
            (event.currentTarget as HTMLElement).blur();
        }
        (state.onClick ?? action?.run)?.();
    };
    const key = action && keyName(action.key);
    return (
        <button
            type="button"
            class={`button ${kind} ${children ? "" : "square"}`}
            aria-label={label}
            aria-pressed={state.pressed}
            aria-expanded={state.expanded}
            aria-keyshortcuts={action?.key.replace(" ", "Space")}
            data-tip={children ? undefined : [label, key].filter(Boolean).join("  ·  ")}
            disabled={state.disabled || action?.when?.value === false}
            onClick={onClick}
        >
            {icon && <Icon of={icon} />}
            {children}
        </button>
    );
}

/** A row of a menu, which closes it unless it is a switch. */
export function Item({ hint, children, ...props }: ButtonProps & { hint?: string }) {
    const onClick = () => {
        popup.value = props.pressed === undefined || props.kind === "choice" ? undefined : popup.value;
        (props.onClick ?? props.action?.run)?.();
    };
    return (
        <Button {...props} kind={`item ${props.kind ?? ""}`} onClick={onClick}>
            <span class="grow">{children ?? props.label ?? props.action?.label}</span>
            {hint && <small>{hint}</small>}
            {props.action && <kbd>{keyName(props.action.key)}</kbd>}
        </Button>
    );
}

/** A button that opens a panel beside it. Its label must be unique. */
export function Menu({ face, children, ...props }: ButtonProps & { face?: ComponentChildren }) {
    const label = props.label ?? props.action?.label;
    const root = useRef<HTMLDivElement>(null);
    const isOpen = popup.value === label;
    useEffect(() => {
        const leave = ({ target }: Event) => {
            if (popup.value === label && !root.current?.contains(target as Node)) {
                popup.value = undefined;
            }
        };
        const listening = new AbortController();
        for (const type of ["pointerdown", "focusin"]) {
            addEventListener(type, leave, { capture: true, signal: listening.signal });
        }
        // The focus would otherwise be lost with the panel.
        const refocus = ({ key }: KeyboardEvent) => key === "Escape" && root.current?.querySelector("button")?.focus();
        root.current?.addEventListener("keydown", refocus, { signal: listening.signal });
        return () => listening.abort();
    }, [label]);
    return (
        <div class="menu" ref={root}>
            <Button {...props} expanded={isOpen} onClick={() => (popup.value = isOpen ? undefined : label)}>
                {face}
            </Button>
            {isOpen && <div class="popover card">{children}</div>}
        </div>
    );
}

/** A card with a heading, which stays until it is closed. */
export function Panel(props: Parent & { kind: string; label: string; heading?: ComponentChildren; onClose(): void }) {
    return (
        <section class={`panel card ${props.kind}`} aria-label={props.label}>
            <header>
                {props.heading ?? <h2>{props.label}</h2>}
                <Button label="Close" icon={X} onClick={props.onClose} />
            </header>
            {props.children && <div class="scroll">{props.children}</div>}
        </section>
    );
}

/** Modal for as long as it is rendered. Without `onClose` it cannot be dismissed. */
export function Dialog({
    title,
    kind = "",
    children,
    onClose,
}: Parent & { title: string; kind?: string; onClose?(): void }) {
    const dialog = useRef<HTMLDialogElement>(null);
    const heading = useId();
    useLayoutEffect(() => {
        dialog.current?.showModal();
        dialog.current?.querySelector("input")?.focus();
        return () => dialog.current?.close();
    }, []);
    const onClosed = () => (onClose ? onClose() : dialog.current?.isConnected && dialog.current.showModal());
    return (
        <dialog ref={dialog} class={`dialog card ${kind}`} aria-labelledby={heading} onClose={onClosed}>
            <header>
                <h2 id={heading}>{title}</h2>
                {onClose && <Button label="Close" icon={X} onClick={onClose} />}
            </header>
            {children}
        </dialog>
    );
}

/** `share` is from 0 to 1, or else unknown. */
export function Progress({ share, label }: { share: number | undefined; label: string }) {
    return (
        <div
            class={`progress ${share ? "" : "unknown"}`}
            role="progressbar"
            aria-label={label}
            aria-valuenow={share && Math.round(100 * share)}
        >
            <div style={{ width: `${100 * (share || 0.3)}%` }} />
        </div>
    );
}
