// The examples, each with a picture that is drawn from its scene when it scrolls into sight.

import { useEffect, useRef } from "preact/hooks";
import { EXAMPLES, type Example } from "../gallery/examples.js";
import type { Stage } from "../picture/stage.js";
import { Thumbnails } from "../picture/thumbnails.js";
import { create, job } from "../session/creation.js";
import { theme } from "../session/settings.js";
import { JobCard } from "./uploader.js";
import { Button, Progress } from "./widgets.js";

const [WIDTH, HEIGHT] = [368, 240];

let thumbnails: Thumbnails | undefined;

export function Gallery({ stage }: { stage: Stage }) {
    return (
        <section class="gallery">
            <h2>Examples</h2>
            {job.value?.failure && !job.value.recipe.isFile && <JobCard {...job.value} />}
            <ul>
                {EXAMPLES.map((example) => (
                    <Tile key={example.name} stage={stage} example={example} />
                ))}
            </ul>
        </section>
    );
}

function Tile({ stage, example }: { stage: Stage; example: Example }) {
    const { title, blurb, build } = example;
    const picture = useRef<HTMLCanvasElement>(null);
    useEffect(() => {
        const canvas = picture.current as HTMLCanvasElement;
        const watcher = new IntersectionObserver(async (entries) => {
            if (entries.some(({ isIntersecting }) => isIntersecting)) {
                watcher.disconnect();
                thumbnails ??= new Thumbnails(stage);
                await thumbnails.paint(example, canvas);
                canvas.classList.add("painted");
            }
        });
        watcher.observe(canvas);
        return () => watcher.disconnect();
    }, [theme.value]);
    const running = job.value?.failure === undefined && job.value?.recipe.title === title ? job.value : undefined;
    return (
        <li>
            <Button kind="tile" onClick={() => create({ ...example, read: async () => ({ file: build() }) })}>
                <span class="frame">
                    <canvas ref={picture} width={WIDTH} height={HEIGHT} />
                    {running && <Progress share={running.share} label={`Opening ${title}`} />}
                </span>
                <strong>{title}</strong>
                <small>{blurb}</small>
            </Button>
        </li>
    );
}
