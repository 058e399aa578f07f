// A voice call with vocerod. This folder imports nothing from outside itself and
// touches no element, so it can be copied into any page.

import { Captions } from "./captions.js";
import { parseExactly } from "./json.js";
import { Microphone } from "./microphone.js";
import { Speaker } from "./speaker.js";

const RATE = 24_000;
const CONNECT_TIMEOUT_MS = 30_000;
// About four seconds of audio. Any more would reach the upstream too late to matter.
const MAX_UNSENT_BYTES = 256 * 1024;
// What upstreams say to a cancel that came late, or to a truncate that they do not support.
const HARMLESS_ERRORS = ["response_cancel_not_active", "unknown_or_invalid_event"];

/** @typedef {"connecting" | "listening" | "hearing" | "thinking" | "speaking" | "ended"} State */
/** @typedef {{id: string, name: string, arguments: unknown}} Approval */

/**
 * @typedef {object} CallOptions
 * @property {string | URL} url of /v1/realtime; it may be relative to the page
 * @property {string} conversationId
 * @property {string} [token] the conversation's; without it the cookie is the proof
 * @property {(state: State) => void} [onState]
 * @property {(level: number) => void} [onLevel] the microphone's peak, from 0 to 1
 * @property {(caption: import("./captions.js").Caption) => void} [onCaption]
 * @property {(cut: import("./speaker.js").Cut) => void} [onCut] the caller did not hear an item to its end
 * @property {(name: string, running: boolean) => void} [onTool]
 * @property {(approval: Approval) => void} [onApproval] answer it with {@link VoiceCall#decide}
 * @property {(error: {code: string, message: string}) => void} [onError] the call goes on unless its state becomes "ended"
 * @property {(reason: string) => void} [onEnd]
 */

export class VoiceCall {
  #options;
  #microphone = new Microphone();
  #speaker = new Speaker(RATE, () => this.#publish());
  #captions = new Captions();
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Exclude<State, "speaking">} */
  #phase = "connecting";
  /** @type {State | undefined} */
  #published;
  #response = ""; // the id of the latest one
  #silenced = ""; // the id of one whose audio may still be on its way
  #leave = () => this.hangUp(); // while it can still say how much was heard

  /**
   * Starts a call. Do so in a click's handler: browsers allow sound only then.
   * @param {CallOptions} options
   */
  constructor(options) {
    this.#options = options;
    this.#publish();
    addEventListener("pagehide", this.#leave);
    this.#microphone
      .open(RATE, (frame) => this.#record(frame), () => this.hangUp("microphone_lost"))
      .then(() => this.#dial())
      .catch((error) => {
        if (this.#phase !== "ended") options.onError?.({ code: error.name, message: error.message });
        this.hangUp("not_started");
      });
  }

  /** @returns {State} */
  get state() {
    return this.#speaker.playing ? "speaking" : this.#phase;
  }

  /** @param {string} text a typed turn, which is answered aloud */
  say(text) {
    this.#silence();
    this.#send({ type: "conversation.item.create", item: { type: "message", role: "user", content: [{ type: "input_text", text }] } });
    this.#send({ type: "response.create" });
    this.#enter("thinking");
  }

  /** Stops the answer and its tools, as speaking would. */
  interrupt() {
    this.#send({ type: "response.cancel" });
    this.#silence();
    this.#enter("listening");
  }

  /**
   * @param {string} id
   * @param {boolean} approve
   */
  decide(id, approve) {
    this.#send({ type: "vocero.approval.response", id, approve });
    this.#enter("thinking");
  }

  /** @param {boolean} muted */
  mute(muted) {
    this.#microphone.mute(muted);
  }

  /** @param {string} reason for {@link CallOptions.onEnd} */
  hangUp(reason = "hung_up") {
    if (this.#phase === "ended") return;
    this.#silence();
    removeEventListener("pagehide", this.#leave);
    this.#socket?.close(1000);
    this.#microphone.close();
    this.#speaker.close();
    this.#enter("ended");
    this.#options.onEnd?.(reason);
  }

  #dial() {
    if (this.#phase === "ended") return;
    const { conversationId, token } = this.#options;
    const url = new URL(this.#options.url, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    url.searchParams.set("conversation_id", conversationId);
    this.#socket = new WebSocket(url, token ? ["realtime", `openai-insecure-api-key.${token}`] : ["realtime"]);
    this.#socket.onmessage = ({ data }) => typeof data === "string" && this.#receive(parseExactly(data));
    this.#socket.onclose = ({ reason }) => this.hangUp(reason || (this.#phase === "connecting" ? "refused" : "connection_lost"));
    setTimeout(() => this.#phase === "connecting" && this.hangUp("timeout"), CONNECT_TIMEOUT_MS);
  }

  /** @param {Int16Array} frame */
  #record(frame) {
    this.#options.onLevel?.(Math.max(...frame.map(Math.abs)) / 0x7fff);
    if (this.#phase === "connecting" || (this.#socket?.bufferedAmount ?? 0) > MAX_UNSENT_BYTES) return;
    this.#send({ type: "input_audio_buffer.append", audio: btoa(String.fromCharCode(...new Uint8Array(frame.buffer))) });
  }

  /** @param {any} event */
  #receive(event) {
    const type = event.type.replace(/^response\.(audio|text)/, "response.output_$1"); // the beta names
    this.#response = event.response_id ?? event.response?.id ?? this.#response;
    switch (type) {
      case "session.created":
        this.#greet(event.session);
        break;
      case "input_audio_buffer.speech_started":
        this.#silence();
        this.#enter("hearing");
        break;
      case "input_audio_buffer.speech_stopped":
        this.#enter("thinking");
        break;
      case "response.output_audio.delta":
        if (event.response_id !== this.#silenced) this.#speaker.play(event.item_id, decode(event.delta));
        break;
      case "response.done":
        if (event.response.status === "failed") this.#fail(event.response.status_details?.error ?? {});
        else if (event.response.status !== "cancelled") this.#rest();
        break;
      case "vocero.tool.started":
      case "vocero.tool.finished":
        this.#options.onTool?.(event.name, type === "vocero.tool.started");
        if (this.#phase === "listening" && type === "vocero.tool.started") this.#enter("thinking");
        break;
      case "vocero.approval.requested":
        this.#options.onApproval?.(event);
        this.#rest();
        break;
      case "error":
        this.#fail(event.error);
        break;
    }
    for (const caption of this.#captions.read(type, event)) this.#options.onCaption?.(caption);
  }

  /** @param {object} session */
  #greet(session = {}) {
    // A beta upstream has this format already; some others default to 16 kHz.
    if (!("input_audio_format" in session)) {
      const format = { type: "audio/pcm", rate: RATE };
      this.#send({ type: "session.update", session: { type: "realtime", audio: { input: { format }, output: { format } } } });
    }
    this.#enter("listening");
  }

  /** Stops the sound and reports how much was played, so that the history keeps only what was heard. */
  #silence() {
    this.#silenced = this.#response;
    const cuts = this.#speaker.stop();
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    for (const cut of cuts) {
      const item_id = cut.itemId;
      if (cut.playedMs > 0) this.#send({ type: "conversation.item.truncate", item_id, content_index: 0, audio_end_ms: cut.playedMs });
      else this.#send({ type: "conversation.item.delete", item_id }); // a truncate at 0 is an error
      this.#options.onCut?.(cut);
    }
  }

  /** @param {{code?: string, type?: string, message?: string}} error */
  #fail(error) {
    const code = error.code ?? error.type ?? "speech_error";
    if (HARMLESS_ERRORS.includes(code)) return;
    this.#options.onError?.({ code, message: error.message ?? "The speech upstream could not answer." });
    this.#rest();
  }

  #rest() {
    if (this.#phase === "thinking") this.#enter("listening");
  }

  /** @param {Exclude<State, "speaking">} phase */
  #enter(phase) {
    if (this.#phase !== "ended") this.#phase = phase;
    this.#publish();
  }

  #publish() {
    if (this.state === this.#published) return;
    this.#published = this.state;
    this.#options.onState?.(this.state);
  }

  /** @param {object} event */
  #send(event) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(event));
  }
}

/** @param {string} base64 */
function decode(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Int16Array(bytes.buffer, 0, bytes.length >> 1);
}
