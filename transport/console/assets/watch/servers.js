// Each MCP server's health, and which of its tools have drifted from their pins.

import { h } from "../dom.js";
import { count } from "../format.js";
import { pill } from "./state.js";

/**
 * @param {import("./operator.js").Server} server
 * @param {(action: "start" | "stop") => void} operate
 */
export function serverRow({ name, state, last_error, sessions, tools, drifted = [] }, operate) {
  const action = state === "stopped" || state === "failed" ? "start" : "stop";
  const label = { stopped: "Start", failed: "Retry" }[state] ?? "Stop";
  return h("div", { class: "row server" },
    h("div", {},
      h("p", {}, h("strong", {}, name), " ", h("span", { class: "hint" }, `${count(tools, "tool")} · ${count(sessions, "session")}`)),
      last_error && h("p", { class: "cause" }, last_error),
      drifted.length > 0 && h("p", { class: "cause warn" }, "Pin drift: ", h("code", {}, drifted.join(", ")))),
    pill(state),
    h("button", { id: `operate-${name}`, class: "small", "aria-label": `${label} ${name}`, onclick: () => operate(action) }, label));
}
