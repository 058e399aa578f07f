// A voice call on the page: its bar, and its words in the transcript.

import { byId } from "../dom.js";
import { duration, words } from "../format.js";
import { VoiceCall } from "../voice/call.js";

/** @type {Record<import("../voice/call.js").State, string>} */
const STATES = {
  connecting: "Connecting…",
  listening: "Listening",
  hearing: "Hearing you",
  thinking: "Thinking…",
  speaking: "Speaking. Talk to interrupt.",
  ended: "",
};

/** @type {Record<string, string>} */
const MICROPHONE_PROBLEMS = {
  NotAllowedError: "The browser has blocked the microphone. Allow it for this site, and call again.",
  NotFoundError: "The browser found no microphone.",
  NotReadableError: "The microphone is in use by another program.",
};

/** @type {Record<string, string>} */
const ENDINGS = {
  hung_up: "Call ended",
  replaced: "Call ended: another tab took it over",
  refused: "The server refused the call",
};

/**
 * @typedef {object} Hooks
 * @property {(state: import("../voice/call.js").State) => void} onState
 * @property {(approval: import("../voice/call.js").Approval) => void} onApproval
 */

/**
 * @param {import("./conversation.js").Conversation} conversation
 * @param {import("./transcript.js").Transcript} transcript
 * @param {Hooks} hooks
 */
export function placeCall({ id, token }, transcript, { onState, onApproval }) {
  /** @type {Map<string, HTMLElement>} */
  const messages = new Map();
  const mute = byId("mute");
  mute.ariaPressed = "false";

  const call = new VoiceCall({
    url: "v1/realtime",
    conversationId: id,
    token,
    onApproval,
    onState(state) {
      byId("call-bar").hidden = state === "ended";
      byId("call-bar").dataset.state = state;
      byId("call").hidden = state !== "ended";
      byId("call-state").textContent = STATES[state];
      mute.hidden = state === "connecting";
      onState(state);
    },
    onLevel: (level) => byId("meter").style.setProperty("--level", String(Math.sqrt(level))),
    onCaption({ itemId, role, text }) {
      const message = messages.get(itemId) ?? transcript.message(role, "");
      messages.set(itemId, message);
      message.classList.add("spoken");
      message.textContent = text;
    },
    onCut({ itemId, playedMs, receivedMs }) {
      const note = transcript.note(`Interrupted after ${duration(playedMs)} of ${duration(receivedMs)}. The history keeps only what you heard.`);
      messages.get(itemId)?.after(note);
    },
    onTool: (name, running) => transcript.tool(name, running),
    onError({ code, message }) {
      transcript.cutTools();
      transcript.problem(code in MICROPHONE_PROBLEMS ? { code: "", message: MICROPHONE_PROBLEMS[code] } : { code, message });
    },
    onEnd(reason) {
      for (const message of messages.values()) if (!message.textContent) message.remove();
      if (reason !== "not_started") transcript.note(ENDINGS[reason] ?? `Call ended: ${words(reason)}`).classList.add("rule");
    },
  });

  mute.onclick = () => {
    const muted = mute.ariaPressed !== "true";
    mute.ariaPressed = String(muted);
    call.mute(muted);
  };
  byId("hang-up").onclick = () => {
    call.hangUp();
    byId("call").focus();
  };
  return call;
}
