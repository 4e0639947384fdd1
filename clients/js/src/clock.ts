// Relates a world's ticks to local time, from when its snapshots arrive, and gives each a time to be shown.
//
// A snapshot must be here by the time that the one before it is fully shown, or the picture stands still. So the
// timetable trails by what the latest of the recent snapshots needed. Every slot starts at or after the end of the last,
// which is why the shown time cannot run backwards.

/** The local time over which the picture moves from one snapshot to the next. All times are in milliseconds. */
export interface Slot {
    readonly arrival: number;
    readonly start: number;
    readonly end: number;
    readonly fromTick: number;
    readonly tick: number;
}

interface Sample {
    readonly arrival: number;
    /** The arrival, less the world's time at the snapshot's tick. */
    readonly lag: number;
    /** The same for the tick of the snapshot before. */
    readonly need: number;
}

/** How long a late snapshot is remembered, unless that would leave too few to judge by. */
const MEMORY_MS = 4000;
const FEWEST_SAMPLES = 32;
/** Room for a snapshot that is a little later than any before it. */
const MARGIN_MS = 10;
/** The most that is buffered beyond one beat. A greater upset is no jitter, but a pause, a long step or a stall. */
const DEEPEST_MS = 250;
/** The buffer changes its depth by playing up to this much faster or slower, which the eye does not notice. */
const MOST_STRETCH = 0.1;
/** The time constant of that change. */
const STEERING_MS = 300;
/** A paused world's step is played out in no longer than this. */
const STEP_MS = 100;

export class Clock {
    readonly #tickHz: number;
    readonly #rate: number | undefined;
    #speed = 1;
    #isPaused = false;
    /** The world's time counts from here, so that a high tick costs no precision. */
    #firstTick: number;
    readonly #samples: Sample[] = [];
    #leastLag: number;
    #last: Slot;

    /** Starts from a stream's first snapshot. `rate` is the subscription's. */
    constructor(tickHz: number, rate: number | undefined, tick: number, arrival: number) {
        this.#tickHz = tickHz;
        this.#rate = rate;
        this.#firstTick = tick;
        this.#leastLag = arrival;
        this.#last = { arrival, start: arrival, end: arrival, fromTick: tick, tick };
    }

    get tickMs(): number {
        return 1000 / (this.#tickHz * this.#speed);
    }

    get #beatMs(): number {
        return this.tickMs * (this.#rate ? Math.ceil((this.#tickHz * this.#speed) / this.#rate) : 1);
    }

    /** At another speed, or after a pause, the world's time counts afresh from the last snapshot. */
    setPace(speed: number, isPaused: boolean): void {
        if (speed !== this.#speed || isPaused !== this.#isPaused) {
            this.#speed = speed;
            this.#isPaused = isPaused;
            this.#firstTick = this.#last.tick;
            this.#leastLag = this.#last.arrival;
            this.#samples.length = 0;
        }
    }

    get last(): Slot {
        return this.#last;
    }

    /** The tick that the quickest snapshot would bring if it came now; the last one's if they have stopped. */
    tickAt(now: number): number {
        const { arrival, tick } = this.#last;
        const hasStopped = this.#isPaused || now - arrival > this.#beatMs + DEEPEST_MS;
        return hasStopped ? tick : Math.max(this.#firstTick + (now - this.#leastLag) / this.tickMs, tick);
    }

    schedule(tick: number, arrival: number): Slot {
        const fromTick = this.#last.tick;
        const start = Math.max(this.#last.end, arrival);
        let duration = 0;
        if (this.#isPaused) {
            duration = Math.min(Math.max(tick - fromTick, 0) * this.tickMs, STEP_MS);
        } else if (tick > fromTick) {
            const from = this.#worldTime(fromTick);
            const to = this.#worldTime(tick);
            const need = this.#learn(arrival, arrival - to, arrival - from);
            const shortfall = need + MARGIN_MS - (start - from);
            const stretch = shortfall / Math.max(STEERING_MS, to - from);
            duration = (to - from) * (1 + Math.min(Math.max(stretch, -MOST_STRETCH), MOST_STRETCH));
        }
        const end = Math.min(start + duration, arrival + this.#beatMs + DEEPEST_MS);
        this.#last = { arrival, start, end, fromTick, tick };
        return this.#last;
    }

    #worldTime(tick: number): number {
        return (tick - this.#firstTick) * this.tickMs;
    }

    /** Returns the greatest need in memory. */
    #learn(arrival: number, lag: number, need: number): number {
        const samples = this.#samples;
        const isUpset = Math.abs(lag - this.#leastLag) > DEEPEST_MS;
        if (isUpset) {
            samples.length = 0;
        }
        while (samples.length >= FEWEST_SAMPLES && arrival - (samples[0] as Sample).arrival > MEMORY_MS) {
            samples.shift();
        }
        // A long step says nothing of what later snapshots need.
        samples.push({ arrival, lag, need: Math.min(need, lag + this.#beatMs + (isUpset ? 0 : DEEPEST_MS)) });
        let least = Infinity;
        let most = -Infinity;
        for (const sample of samples) {
            least = Math.min(least, sample.lag);
            most = Math.max(most, sample.need);
        }
        this.#leastLag = least;
        return most;
    }
}
