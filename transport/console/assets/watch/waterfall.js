// A turn as a waterfall: a row for each step, on the turn's own time scale.

import { h } from "../dom.js";
import { count, duration, words } from "../format.js";
import { pill } from "./state.js";

/** @type {Record<string, string>} */
const STEP_NAMES = {
  listen: "Caller speaks",
  list_tools: "List tools",
  model: "Model",
  interrupt: "Interrupt",
  reconnect: "Reconnect",
};

/** @param {import("./operator.js").Turn[]} turns oldest first; they are drawn newest first */
export function waterfalls(turns) {
  return turns.map(waterfall).reverse();
}

/** @param {import("./operator.js").Turn} turn */
function waterfall(turn) {
  const steps = turn.steps ?? [];
  const span = Math.max(turn.duration_ms, ...steps.map((step) => step.start_ms + step.duration_ms), 0.1);
  const saves = steps.filter(({ kind }) => kind === "save");
  const title = turn.surface === "voice" ? "Voice turn" : turn.turn ? `Turn ${turn.turn}` : "Continued turn";
  const facts = [
    turn.first_audio_ms ? `first audio at ${duration(turn.first_audio_ms)}` : turn.first_token_ms && `first token at ${duration(turn.first_token_ms)}`,
    turn.tokens?.input && `${count(turn.tokens.input, "token")} in, ${turn.tokens.output} out`,
    turn.omitted_steps && `${count(turn.omitted_steps, "more step")}`,
  ].filter(Boolean);
  return h("article", { class: "turn", "aria-label": title },
    h("header", {},
      h("strong", {}, title),
      pill(turn.outcome),
      h("time", { class: "hint", datetime: turn.started_at }, new Date(turn.started_at).toLocaleTimeString()),
      h("strong", {}, duration(turn.duration_ms))),
    turn.error && h("p", { class: "problem" }, turn.error),
    h("ol", {}, ...steps.filter(({ kind }) => kind !== "save").map((step) => row(step, span)), saves.length > 0 && saveRow(saves, span)),
    h("footer", { class: "hint" },
      facts.length > 0 && h("span", {}, facts.join(" · ")),
      turn.request_id && h("span", { class: "request", title: "Its id in logs and traces" }, "request ", h("code", {}, turn.request_id))));
}

/**
 * A turn writes often, and never twice at once, so its writes share a row.
 * @param {import("./operator.js").Step[]} saves
 * @param {number} span
 */
function saveRow(saves, span) {
  return h("li", { class: "step" },
    h("span", {}, "Save"),
    h("span", { class: "track" }, ...saves.map((step) => h("i", { title: timing(step), ...place(step, span) }))),
    h("span", { class: "hint" }, duration(saves.reduce((sum, step) => sum + step.duration_ms, 0))));
}

/** @param {import("./operator.js").Step} step */
function timing(step) {
  return `${duration(step.duration_ms)}, from ${duration(step.start_ms)}`;
}

/**
 * @param {import("./operator.js").Step} step
 * @param {number} span
 */
function place(step, span) {
  return { "--from": step.start_ms / span, "--length": step.duration_ms / span };
}

/**
 * @param {import("./operator.js").Step} step
 * @param {number} span
 */
function row(step, span) {
  const tool = step.kind === "tool";
  const refused = tool && step.verdict !== "allowed";
  const remark = refused ? step.verdict : remarkOn(step);
  const failed = !refused && !["ok", "succeeded", "running", "cancelled", "unknown"].includes(step.outcome);
  const side = step.duration_ms > span * 0.6 ? "over" : step.start_ms > span - step.start_ms - step.duration_ms ? "before" : "after";
  return h("li", { class: ["step", tool ? "call" : step.kind, step.stale && "stale", refused && "refused", failed && "failed"].filter(Boolean).join(" ") },
    tool ? h("code", { title: [step.server, step.name].filter(Boolean).join(": ") }, step.name) : h("span", {}, STEP_NAMES[step.kind] ?? words(step.kind)),
    h("span", { class: "track", ...place(step, span) },
      h("i", { title: timing(step) }),
      remark && h("em", { class: side }, words(remark))),
    h("span", { class: "hint" }, refused ? "not run" : duration(step.duration_ms)));
}

/** @param {import("./operator.js").Step} step */
function remarkOn({ kind, name, outcome, stale }) {
  if (kind === "interrupt") return name;
  if (outcome === "unknown") return "outcome unknown";
  if (outcome === "ok" || outcome === "succeeded") return stale && "stale, not spoken";
  return outcome;
}
