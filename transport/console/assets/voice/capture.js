// Runs on the audio thread: turns the microphone's samples, at whatever rate the
// device has, into frames of 16-bit PCM at the rate that the call wants.

class Capture extends AudioWorkletProcessor {
  #step; // input samples for each output sample
  #frame;
  #filled = 0;
  #sum = 0;
  #weight = 0;

  /** @param {{processorOptions: {rate: number, frameLength: number}}} options */
  constructor({ processorOptions: { rate, frameLength } }) {
    super();
    this.#step = sampleRate / rate;
    this.#frame = new Int16Array(frameLength);
  }

  /**
   * Each output sample is the mean of the input that it spans.
   * @param {Float32Array[][]} inputs
   */
  process([[samples = new Float32Array()]]) {
    for (const sample of samples) {
      let left = 1;
      while (this.#weight + left >= this.#step) {
        const share = this.#step - this.#weight;
        this.#put((this.#sum + sample * share) / this.#step);
        left -= share;
        this.#sum = this.#weight = 0;
      }
      this.#sum += sample * left;
      this.#weight += left;
    }
    return true;
  }

  /** @param {number} sample */
  #put(sample) {
    this.#frame[this.#filled++] = Math.max(-1, Math.min(1, sample)) * 0x7fff;
    if (this.#filled === this.#frame.length) {
      this.port.postMessage(this.#frame);
      this.#filled = 0;
    }
  }
}

registerProcessor("capture", Capture);
