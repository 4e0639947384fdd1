// Plots of the last half minute: step time by stage, awake bodies and bandwidth.

import { MOST_SAMPLES, samples } from "../session/figures.js";
import { showsFigures } from "../session/settings.js";
import { count, milliseconds, rate, words } from "./format.js";
import { Panel } from "./widgets.js";

interface Series {
    name: string;
    color: string;
    values: number[];
}

const HEIGHT = 100;
const COLORS = [
    "#4a8cff",
    "#2ec4a6",
    "#ffc145",
    "#ff6b57",
    "#a774f2",
    "#ff8fb8",
    "#8fd14f",
    "#7186b3",
    "#00c4d6",
    "#c98a4b",
];

export function Figures() {
    const all = samples.value;
    const names = [...new Set(all.flatMap(({ stages }) => [...stages.keys()]))];
    const stages = names.map((name, i) => ({
        name: words(name),
        color: COLORS[i % COLORS.length] as string,
        values: all.map(({ stages }) => stages.get(name) ?? 0),
    }));
    const awake = { name: "awake", color: "#2ec4a6", values: all.map((sample) => sample.awake) };
    const bytes = { name: "bytes", color: "#a774f2", values: all.map((sample) => sample.bytesPerSecond) };
    return (
        <Panel kind="figures" label="Figures" onClose={() => (showsFigures.value = false)}>
            <Plot title="Step time" series={stages} spell={milliseconds} />
            <ul class="legend">
                {stages.map(({ name, color, values }) => (
                    <li key={name}>
                        <i class="swatch" style={{ background: color }} />
                        <span class="grow clip">{name}</span>
                        <small>{milliseconds(values.at(-1) ?? 0)}</small>
                    </li>
                ))}
            </ul>
            <Plot title="Awake bodies" series={[awake]} spell={count} />
            <Plot title="Bandwidth" series={[bytes]} spell={rate} />
        </Panel>
    );
}

/** The series are stacked, with the newest values at the right. */
function Plot({ title, series, spell }: { title: string; series: Series[]; spell(value: number): string }) {
    let totals = series[0]?.values.map(() => 0) ?? [];
    const bands = series.map(({ name, color, values }) => {
        const floor = totals;
        totals = floor.map((sum, i) => sum + (values[i] ?? 0));
        return { name, color, floor, roof: totals };
    });
    const peak = Math.max(0, ...totals);
    const trace = (values: number[]) =>
        values.map((value, i) => `${MOST_SAMPLES - values.length + i},${HEIGHT * (1 - (0.92 * value) / (peak || 1))}`);
    return (
        <figure>
            <figcaption>
                <span class="grow">{title}</span>
                <small>peak {spell(peak)}</small>
                <strong>{spell(totals.at(-1) ?? 0)}</strong>
            </figcaption>
            <svg viewBox={`0 0 ${MOST_SAMPLES - 1} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
                {bands.map(({ name, color, floor, roof }) => (
                    <polygon
                        key={name}
                        points={[...trace(roof), ...trace(floor).reverse()].join(" ")}
                        fill={color}
                        opacity={bands.length > 1 ? 0.9 : 0.22}
                    />
                ))}
                {bands.length === 1 && <polyline points={trace(totals).join(" ")} stroke={bands[0]?.color} />}
            </svg>
        </figure>
    );
}
