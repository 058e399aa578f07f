// What is wrong right now, worst first, each with its cause.

import { h } from "../dom.js";
import { age, count, words } from "../format.js";
import { shortId } from "./state.js";

// Longer than a caller will wait in silence.
const SLOW_MS = 10_000;

/**
 * @param {import("./operator.js").Server[]} servers
 * @param {import("./operator.js").Actor[]} busy
 * @param {import("./operator.js").Summary} summary
 */
export function attention(servers, busy, { points }) {
  const failedTurns = points.reduce((sum, point) => sum + point.failed, 0);
  return [
    ...servers.filter(({ state }) => state === "failed").map(({ name, last_error }) =>
      h("li", { class: "bad" }, h("strong", {}, name), ` has failed: ${last_error}`)),
    ...(failedTurns > 0 ? [h("li", { class: "bad" }, h("strong", {}, count(failedTurns, "turn")), " failed in the last few minutes.")] : []),
    ...busy.filter(({ state_ms }) => state_ms >= SLOW_MS).map(({ id, state, state_ms, pending_tool }) =>
      h("li", { class: "warn" }, h("a", { id: `slow-${id}`, href: `#watch/${id}` }, `Conversation ${shortId(id)}`),
        ` has been ${pending_tool ? `waiting for ${pending_tool}` : words(state)} for ${age(state_ms / 1000)}.`)),
    ...servers.flatMap(({ name, drifted }) => (drifted?.length
      ? [h("li", { class: "warn" }, h("strong", {}, name), ` has changed ${count(drifted.length, "pinned tool")}. Review the change, then run `, h("code", {}, "vocerod pin"), ".")]
      : [])),
  ];
}
