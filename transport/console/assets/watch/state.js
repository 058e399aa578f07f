// How a state or an outcome looks. The word is always there: colour only helps.

import { h } from "../dom.js";
import { words } from "../format.js";

const TONES = {
  good: ["ready", "connected", "listening", "answered"],
  busy: ["running", "starting", "dialing", "loading", "listing_tools", "asking_model", "calling_tool", "saving"],
  warn: ["awaiting_approval", "needs_approval", "interrupted", "stopping"],
  plain: ["idle", "stopped", "ending", "ended"],
};

/**
 * @param {string} state any that is not listed above is a failure
 * @param {string} [tone]
 */
export function pill(state, tone = Object.entries(TONES).find(([, states]) => states.includes(state))?.[0] ?? "bad") {
  return h("span", { class: `pill ${tone}` }, words(state));
}

/** @param {string} id of a conversation, which is too long to read */
export function shortId(id) {
  return id.slice(0, 8);
}
