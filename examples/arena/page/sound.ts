// Sounds, each a tone that slides and fades.

const TONES = {
    shot: ["square", 900, 160, 0.11, 0.05],
    hit: ["sine", 1300, 1500, 0.07, 0.15],
    hurt: ["sawtooth", 190, 70, 0.2, 0.15],
    jump: ["sine", 260, 520, 0.13, 0.08],
    toss: ["triangle", 420, 130, 0.2, 0.15],
    blast: ["sawtooth", 110, 18, 0.8, 0.4],
    point: ["triangle", 520, 1560, 0.45, 0.2],
} as const;

export class Sound {
    isOn = true;
    readonly #context = new AudioContext();

    play(name: keyof typeof TONES, metres = 0): void {
        if (!this.isOn) return;
        const [type, fromHz, toHz, seconds, volume] = TONES[name];
        const end = this.#context.currentTime + seconds;
        const tone = new OscillatorNode(this.#context, { type, frequency: fromHz });
        const fader = new GainNode(this.#context, { gain: volume / (1 + metres / 8) });
        tone.frequency.exponentialRampToValueAtTime(toHz, end);
        fader.gain.exponentialRampToValueAtTime(0.001, end);
        tone.connect(fader).connect(this.#context.destination);
        tone.start();
        tone.stop(end);
    }
}
