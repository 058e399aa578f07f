// How far ahead an answer's first sound is scheduled, to ride out a late second chunk.
const LEAD_SECONDS = 0.06;

/**
 * @typedef {object} Cut an item that was stopped before its end
 * @property {string} itemId
 * @property {number} playedMs
 * @property {number} receivedMs
 */

/** Plays 16-bit mono PCM without gaps, and knows how much of each item has been heard. */
export class Speaker {
  #context;
  #onChange;
  /** @type {Map<AudioBufferSourceNode, {itemId: string, start: number, end: number}>} */
  #queue = new Map();
  /** @type {Map<string, number>} the seconds received of each item, since the last stop */
  #received = new Map();
  #end = 0;

  /**
   * Make it in a click's handler, or the browser keeps it silent.
   * @param {number} rate
   * @param {() => void} onChange it has started or finished playing
   */
  constructor(rate, onChange) {
    this.#context = new AudioContext({ sampleRate: rate });
    this.#onChange = onChange;
  }

  get playing() {
    return this.#queue.size > 0;
  }

  /**
   * @param {string} itemId
   * @param {Int16Array} pcm
   */
  play(itemId, pcm) {
    if (pcm.length === 0) return;
    const context = this.#context;
    if (context.state === "suspended") context.resume();
    const buffer = context.createBuffer(1, pcm.length, context.sampleRate);
    buffer.copyToChannel(Float32Array.from(pcm, (sample) => sample / 0x8000), 0);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.onended = () => {
      if (this.#queue.delete(source) && !this.playing) this.#onChange();
    };

    const start = this.#end > context.currentTime ? this.#end : context.currentTime + LEAD_SECONDS;
    source.start(start);
    this.#end = start + buffer.duration;
    this.#queue.set(source, { itemId, start, end: this.#end });
    this.#received.set(itemId, (this.#received.get(itemId) ?? 0) + buffer.duration);
    if (this.#queue.size === 1) this.#onChange();
  }

  /** @returns {Cut[]} */
  stop() {
    const now = this.#context.currentTime;
    /** @type {Map<string, number>} */
    const unplayed = new Map();
    for (const [source, { itemId, start, end }] of this.#queue) {
      source.stop();
      if (end > now) unplayed.set(itemId, (unplayed.get(itemId) ?? 0) + end - Math.max(start, now));
    }
    const cuts = Array.from(unplayed, ([itemId, seconds]) => {
      const received = this.#received.get(itemId) ?? 0;
      // Rounded down, since an upstream refuses to keep more than it sent.
      return { itemId, playedMs: Math.max(0, Math.floor((received - seconds) * 1000)), receivedMs: Math.round(received * 1000) };
    });
    this.#queue.clear();
    this.#received.clear();
    this.#end = 0;
    return cuts;
  }

  close() {
    this.#context.close();
  }
}
