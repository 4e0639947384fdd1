// What the page says unasked: a lost connection, and the outcome of something that the user did.

import { CircleAlert, X } from "lucide";
import { linkState, subject } from "../session/link.js";
import { dismiss, notice } from "../session/notices.js";
import { Button, Icon } from "./widgets.js";

export function Banners() {
    return (
        <div class="banners" role="status">
            {linkState.value === "reconnecting" && subject.value && (
                <p class="banner card">
                    <i class="spinner" />
                    <span>
                        <strong>Reconnecting</strong>
                        <small>The picture is the last one received.</small>
                    </span>
                </p>
            )}
        </div>
    );
}

export function Toast() {
    const { text, isError } = notice.value ?? {};
    return (
        <div class="toasts" aria-live="polite">
            {text && (
                <div key={text} class={`toast card ${isError ? "failed" : ""}`}>
                    {isError && <Icon of={CircleAlert} />}
                    <p>{text}</p>
                    <Button label="Dismiss" icon={X} onClick={dismiss} />
                </div>
            )}
        </div>
    );
}
