const FRAME_SECONDS = 0.04;

/** Records frames of 16-bit mono PCM. Make it in a click's handler, or the browser keeps it silent. */
export class Microphone {
  // At the device's own rate: not every browser can join a microphone to another.
  #context = new AudioContext();
  /** @type {MediaStreamTrack[]} */
  #tracks = [];
  #closed = false;

  /**
   * Asks for the microphone, and records until it is closed.
   * @param {number} rate
   * @param {(frame: Int16Array) => void} onFrame
   * @param {() => void} onLost it was unplugged, or the permission was withdrawn
   */
  async open(rate, onFrame, onLost) {
    if (!isSecureContext) throw new Error("A browser gives the microphone only to a page on HTTPS or localhost.");
    await this.#context.audioWorklet.addModule(new URL("capture.js", import.meta.url));
    // Without echo cancellation the assistant would hear itself, and stop.
    const stream = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: true, noiseSuppression: true } });
    this.#tracks = stream.getTracks();
    if (this.#closed) return this.close(); // while the browser was asking
    for (const track of this.#tracks) track.onended = onLost;

    const capture = new AudioWorkletNode(this.#context, "capture", {
      numberOfOutputs: 0,
      channelCount: 1,
      channelCountMode: "explicit",
      processorOptions: { rate, frameLength: rate * FRAME_SECONDS },
    });
    capture.port.onmessage = (message) => onFrame(message.data);
    this.#context.createMediaStreamSource(stream).connect(capture);
    this.#context.resume(); // a page that has the microphone may, even if the click is long past
  }

  /** @param {boolean} muted silence is still recorded, so that the upstream hears a sentence end */
  mute(muted) {
    for (const track of this.#tracks) track.enabled = !muted;
  }

  close() {
    for (const track of this.#tracks) track.stop();
    if (!this.#closed) this.#context.close();
    this.#closed = true;
  }
}
