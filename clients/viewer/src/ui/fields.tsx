// Labelled inputs, and the options of collision, which an import and a body's tuning share.

import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { CollisionMode } from "tumble-client";
import { modeName } from "./format.js";

interface FieldProps<Value> {
    label: string;
    value: Value;
    onChange(value: Value): void;
}

function Field({ label, children }: { label: string; children(id: string): ComponentChildren }) {
    const id = useId();
    return (
        <div class="field">
            <label for={id}>{label}</label>
            {children(id)}
        </div>
    );
}

export function Choice({ label, value, onChange, options }: FieldProps<number> & { options: [number, string][] }) {
    return (
        <Field label={label}>
            {(id) => (
                <select id={id} value={value} onChange={({ currentTarget }) => onChange(Number(currentTarget.value))}>
                    {options.map(([option, text]) => (
                        <option key={option} value={option}>
                            {text}
                        </option>
                    ))}
                </select>
            )}
        </Field>
    );
}

/** Left empty, it means the default that `usual` describes. Its first value is all that it takes from `value`. */
export function Quantity(props: FieldProps<number | undefined> & { usual: string; isWhole?: boolean }) {
    return (
        <Field label={props.label}>
            {(id) => (
                <input
                    id={id}
                    type="number"
                    min={0}
                    step={props.isWhole ? 1 : "any"}
                    placeholder={props.usual}
                    defaultValue={props.value ?? ""}
                    onInput={({ currentTarget: { value, valueAsNumber } }) =>
                        props.onChange(value === "" ? undefined : props.isWhole ? valueAsNumber >>> 0 : valueAsNumber)
                    }
                />
            )}
        </Field>
    );
}

export function Check({ label, value, onChange }: FieldProps<boolean>) {
    return (
        <label class="check">
            <input type="checkbox" checked={value} onChange={({ currentTarget }) => onChange(currentTarget.checked)} />
            {label}
        </label>
    );
}

const { AUTO, DECOMPOSE, HULL, BOX, AABB, SPHERE, CAPSULE, TAPERED_CAPSULE, CYLINDER, LEVEL_SET, MESH, NONE } =
    CollisionMode;
const MODES = [AUTO, DECOMPOSE, HULL, BOX, AABB, SPHERE, CAPSULE, TAPERED_CAPSULE, CYLINDER, LEVEL_SET, MESH, NONE];

interface CollisionChoices {
    mode?: CollisionMode;
    tolerance?: number;
    maxParts?: number;
    lod?: number;
}

export function CollisionFields({ value, onChange }: Omit<FieldProps<CollisionChoices>, "label">) {
    return (
        <>
            <Choice
                label="Mode"
                options={MODES.map((mode) => [mode, modeName(mode)])}
                value={value.mode ?? AUTO}
                onChange={(mode) => onChange({ mode })}
            />
            <Quantity
                label="Tolerance, %"
                usual="2"
                value={value.tolerance && Number((100 * value.tolerance).toPrecision(5))}
                onChange={(percent) => onChange({ tolerance: percent && percent / 100 })}
            />
            <Quantity
                label="Most parts"
                usual="Any"
                isWhole
                value={value.maxParts}
                onChange={(maxParts) => onChange({ maxParts })}
            />
            <Quantity
                label="Level of detail"
                usual="0"
                isWhole
                value={value.lod || undefined}
                onChange={(lod) => onChange({ lod })}
            />
        </>
    );
}
